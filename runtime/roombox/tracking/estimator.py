"""Which room a frame belongs to: go on with the track, look for the last room, or begin another."""

import time
from collections import deque
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np

from roombox.engines.maps import MAP_SIZE, PictureKind
from roombox.errors import InputError
from roombox.geometry.poses import inverse
from roombox.mapping.room_map import RoomMap
from roombox.odometry.features import Picture
from roombox.odometry.host import Host
from roombox.perception.inputs import PreparedFrame
from roombox.perception.surfaces import SurfaceHistory
from roombox.perception.timing import timed
from roombox.result import Reason, Result, State
from roombox.room.face import Changes
from roombox.room.room import Room
from roombox.settings import Settings
from roombox.tracking.track import Track

if TYPE_CHECKING:
    from roombox.tracking.stereo_depth import StereoDepth

_USUAL_INTERVAL = 1 / 30
_POSE_WAIT_SECONDS = 1.0
_CUT_SECONDS = 0.07
_RETRY_FRAMES = 15
_SAME_POSE = 0.4
"""Metres, or thirds of a radian."""
_FOUND_SIGMA, _HOSTED_SIGMA = 0.015, 0.005
_KIND_REASONS = {
    PictureKind.NO_ROOM: Reason.NOT_A_ROOM,
    PictureKind.PANORAMA: Reason.PANORAMA,
    PictureKind.SIDE_BY_SIDE: Reason.SIDE_BY_SIDE,
    PictureKind.FISHEYE: Reason.FISHEYE,
    PictureKind.CEILING_LEFT: Reason.NOT_UPRIGHT,
    PictureKind.CEILING_BELOW: Reason.NOT_UPRIGHT,
    PictureKind.CEILING_RIGHT: Reason.NOT_UPRIGHT,
}


class Phase(Enum):
    """docs/architecture.md has the diagram."""

    STARTING = auto()
    """There is no room yet."""
    MAPPING = auto()
    RELOCALISING = auto()
    """The room is kept, but the camera's pose in it is not known."""


class Estimator:
    def __init__(
        self,
        camera_height: float | None = None,
        saved: Room | None = None,
        stereo: "StereoDepth | None" = None,
        settings: Settings | None = None,
    ) -> None:
        self._camera_height, self._stereo, self._settings = camera_height, stereo, settings or Settings()
        self._room: Room | None = None
        self._surfaces = SurfaceHistory()
        self.forget()
        self._saved = RoomMap.of(saved, camera_height, self._settings) if saved else None

    def forget(self) -> None:
        """The next result removes every face."""
        self._track: Track | None = None
        self._lost: Track | None = None
        """The last room's track, while that room is looked for. A new track runs meanwhile, and is not reported."""
        self._earlier: deque[RoomMap] = deque(maxlen=self._settings.most_rooms)
        self._saved = None
        self._host = Host()
        self._timestamp: float | None = None
        self._lost_seconds = self._poseless_seconds = 0.0
        self._last_seen: Room | None = None
        self._frames = 0
        if self._stereo:
            self._stereo.forget()

    @property
    def phase(self) -> Phase:
        return (
            Phase.RELOCALISING
            if self._lost
            else Phase.MAPPING
            if self._track and self._track.map.id
            else Phase.STARTING
        )

    def update(self, frame: PreparedFrame) -> Result:
        started, earlier = time.perf_counter(), sum(frame.timings.values())
        if frame.views and not self._stereo:
            raise InputError("a right view needs the calibration of both cameras: give camera=StereoRig.load(path)")
        seconds = self._advance_clock(frame)
        self._require_pose(frame, seconds)
        self._host.take(frame.world_from_camera)
        self._advance(frame, seconds)
        track, before = self._track, self._room.faces if self._room else ()
        if self._stereo:
            self._stereo.follow(frame, track, seconds)
        if self._lost:
            # Frames with no clock may be unrelated photos: keep the room, but do not report it for this one.
            self._room = self._last_seen if frame.timestamp is not None or frame.featureless else None
        else:
            self._room = self._last_seen = track.room(frame) if track else None
        layout = None
        if track and (self._room or not frame.featureless):
            confidence = 0.0 if frame.featureless else track.picture_box.confidence
            layout = frame.view.layout(track.picture_box.box, MAP_SIZE, confidence)
        reason = self._reason(frame, layout is not None)
        state: State = "tracking" if reason is None else "limited" if layout or self._room else "lost"
        maps = frame.consulted.channels if frame.consulted else None
        surfaces = self._surfaces.take(frame.guide, frame.view.size, frame.grey, maps, frame.view.to_source)
        changes = Changes.between(before, self._room.faces if self._room else ())
        timings = dict(frame.timings)
        timings["room"] = earlier + 1e3 * (time.perf_counter() - started) - sum(timings.values())
        age = sum(timings.values()) / 1e3
        return Result(state, reason, layout, self._room, changes, frame.timestamp, age, 0, timings, surfaces)

    def _reason(self, frame: PreparedFrame, has_edges: bool) -> Reason | None:
        track = self._track
        if self.phase is Phase.MAPPING and track and track.sure:
            return None
        if frame.featureless or track is None:
            return Reason.FEATURELESS
        if self._lost and self._room:
            return Reason.MOTION_LOST
        if has_edges and track.picture_box.confident and self._room is None:
            return None
        return _KIND_REASONS.get(track.picture_box.kind, Reason.LOW_CONFIDENCE if has_edges else Reason.NO_EDGES)

    def _advance_clock(self, frame: PreparedFrame) -> float:
        """Seconds since the last frame. A clock that is missing, stands still or runs back tells nothing."""
        now, before, self._timestamp = frame.timestamp, self._timestamp, frame.timestamp
        self._frames += 1
        return now - before if now is not None and before is not None and now > before else _USUAL_INTERVAL

    def _require_pose(self, frame: PreparedFrame, seconds: float) -> None:
        """A recording often starts with pictures, just before its first pose."""
        self._poseless_seconds = self._poseless_seconds + seconds if frame.world_from_camera is None else 0
        patience = 0 if frame.timestamp is None else _POSE_WAIT_SECONDS
        if self._saved and not self._saved.places.kept and self._poseless_seconds > patience:
            raise InputError(
                "a box looks the same from several places, and this saved room holds no views, so it needs each "
                "frame's world_from_camera, in the world frame that it was saved in"
            )

    def _advance(self, frame: PreparedFrame, seconds: float) -> None:
        self._lost_seconds += seconds
        if self._lost and self._lost.lens.same_as(frame.lens) and self._lost.follow(frame, seconds):
            self._track, self._lost = self._lost, None
            return
        track = self._track
        made = track.keyframes if track else 0
        wanted = bool(self._stereo and self._stereo.wants(frame, track))
        if track and track.lens.same_as(frame.lens) and track.follow(frame, seconds, wanted):
            if track.left and not frame.featureless:
                self._earlier.append(track.map)
                self._start(frame)
            elif track.upended and not frame.featureless:
                track.upright_votes, fresh = 0, self._start(frame)
                self._track = fresh if fresh and fresh.maps.roll != track.maps.roll else track
            elif made == 1 == track.keyframes and not track.map.id and self._frames % _RETRY_FRAMES == 0:
                # Before a still camera, whatever spoilt the first picture may have gone.
                fresh = self._start(frame)
                self._track = fresh if fresh and fresh.map.id else track
        else:
            self._surfaces.forget()
            fresh = self._start(frame)
            if track and track.map.id and not self._lost:
                # No camera moves from one clear view to a quite unlike one so soon: that is a cut.
                cut = fresh and fresh.picture_box.confident and seconds < _CUT_SECONDS and track.odometry.likeness < 0.5
                self._lost, self._lost_seconds = track, self._settings.lost_seconds if cut else 0.0
        if self._track and not frame.featureless:
            self._relocalise(self._track, frame, self._track is not track or self._track.keyframes > made)

    def _start(self, frame: PreparedFrame) -> Track | None:
        self._track = None if frame.featureless else Track(frame, self._host, self._camera_height, self._settings)
        return self._track

    def _relocalise(self, track: Track, frame: PreparedFrame, keyframe: bool) -> None:
        """Take up a room that is known already, if the camera is in it. Otherwise, in time, give up the lost one."""
        lost = self._lost.map if self._lost else None
        # Matching pictures is dear, so the earlier rooms take turns.
        turn = (
            self._earlier[track.keyframes // 2 % len(self._earlier)] if self._earlier and track.keyframes % 2 else None
        )
        for room_map in filter(None, [lost, self._saved, *self._earlier]):
            by_sight = keyframe and room_map in (lost, self._saved, turn)
            found = (
                self._find(room_map, track, frame, by_sight)
                if room_map.id != track.map.id or room_map is self._saved
                else None
            )
            if found and room_map.contains(found[0][:3, 3]):
                self._give_up_lost(room_map)
                self._earlier = deque((m for m in self._earlier if m is not room_map), self._settings.most_rooms)
                self._saved = None if room_map is self._saved else self._saved
                track.enter(room_map, found[0], frame, found[1])
                return
        if track.map.id and (frame.timestamp is None or self._lost_seconds >= self._settings.lost_seconds):
            self._give_up_lost(track.map)

    def _find(
        self, room_map: RoomMap, track: Track, frame: PreparedFrame, by_sight: bool
    ) -> tuple[np.ndarray, float] | None:
        """The camera's pose in a map, and its sigma. The host's world may be new since a room was saved."""
        host, hosted = None if self._host.rejected else frame.world_from_camera, None
        if host is not None and room_map.world_from_map is not None:
            hosted = inverse(room_map.world_from_map) @ host
            if room_map is not self._saved:
                return hosted, _HOSTED_SIGMA
        seen = None
        if by_sight:
            with timed(frame.timings, "relocalise"):
                seen = room_map.places.find(Picture(frame.grey), track.odometry)
        if seen is not None and (hosted is None or np.abs((seen - hosted) * (3, 3, 3, 1)).max() > _SAME_POSE):
            return seen, _FOUND_SIGMA
        if hosted is None or (
            seen is None and (track.contradicts(room_map, hosted) or (room_map.places.kept and not track.sure))
        ):
            return None
        return hosted, _HOSTED_SIGMA

    def _give_up_lost(self, taken: RoomMap) -> None:
        if self._lost and self._lost.map is not taken:
            self._earlier.append(self._lost.map)
        self._lost = None
