"""Which room a frame belongs to: go on with the track, coast, or start again."""

import time
from typing import TYPE_CHECKING

from roombox.engines.maps import MAP_SIZE, PictureKind
from roombox.errors import InputError
from roombox.layout.box import Boxes
from roombox.result import Reason, Result, State
from roombox.room.face import Changes, Face
from roombox.room.room import Room
from roombox.solver.confidence import odd_kind
from roombox.tracking.placement import Placement
from roombox.tracking.sight import Sight
from roombox.tracking.surfaces import SurfaceHistory
from roombox.tracking.timing import timed
from roombox.tracking.track import Track

if TYPE_CHECKING:
    from roombox.stereo.keyframes import Keyframes

_USUAL_INTERVAL = 1 / 30
COAST_SECONDS = 2.0
_SECOND_OPINION_SECONDS = 0.3
_POSE_WAIT_SECONDS = 1.0
_BETTER, _CLEARLY_BETTER = 30.0, 120.0
"""Energy by which a cold solve must beat the tracked box to be shown in its place, and to count against it."""
_STRIKES = 4
_KIND_REASONS = {
    PictureKind.NO_ROOM: Reason.NOT_A_ROOM,
    PictureKind.PANORAMA: Reason.PANORAMA,
    PictureKind.SIDE_BY_SIDE: Reason.SIDE_BY_SIDE,
    PictureKind.FISHEYE: Reason.FISHEYE,
    PictureKind.CEILING_LEFT: Reason.NOT_UPRIGHT,
    PictureKind.CEILING_BELOW: Reason.NOT_UPRIGHT,
    PictureKind.CEILING_RIGHT: Reason.NOT_UPRIGHT,
}


class Follower:
    def __init__(
        self, camera_height: float | None, saved: Room | None = None, stereo: "Keyframes | None" = None
    ) -> None:
        self._camera_height, self._saved, self._stereo = camera_height, saved, stereo
        self._track: Track | None = None
        self._timestamp: float | None = None
        self._unseen = 0.0
        """Seconds since the track last took a frame."""
        self._doubted = 0.0
        self._strikes = 0
        self._patience = _POSE_WAIT_SECONDS
        self._room: Room | None = None
        self._faces: tuple[Face, ...] = ()
        self._surfaces = SurfaceHistory()
        self._kind = PictureKind.ROOM
        """Of the last frame that the network saw."""

    def forget(self) -> None:
        """The next result removes every face."""
        self._track = self._saved = self._room = self._timestamp = None
        if self._stereo:
            self._stereo.forget()

    def follow(self, sight: Sight) -> Result:
        started = time.perf_counter()
        earlier, timings = sum(sight.timings.values()), dict[str, float]()
        if sight.views and not self._stereo:
            raise InputError("a right view needs the calibration of both cameras: give camera=StereoRig.load(path)")
        self._resume_saved(sight)
        seconds = self._advance_clock(sight)
        box, confidence, reason = self._bare(sight) if sight.featureless else self._solve(sight, seconds, timings)
        maps = sight.network() if sight.consulted else None
        surfaces = self._surfaces.take(sight.guide, sight.view.size, sight.grey, maps, sight.view.to_source)
        layout = sight.view.layout(box, MAP_SIZE, confidence) if box else None
        if layout is None and reason is not Reason.FEATURELESS:
            reason = Reason.NO_EDGES
        if sight.consulted:
            self._kind = odd_kind(sight.solver().evidence)
        if reason not in (None, Reason.FEATURELESS):
            reason = _KIND_REASONS.get(self._kind, reason)
        if self._stereo:
            self._stereo.follow(sight, self._track if reason is None else None, seconds)
        if self._track is None:
            self._room = None
        elif not self._unseen and (self._track.confident or self._track.placement.id):
            self._room = self._track.placement.room(self._track.belief, sight)
        before, self._faces = self._faces, self._room.faces if self._room else ()
        state: State = "tracking" if reason is None else "limited" if layout or self._room else "lost"
        spent = 1e3 * (time.perf_counter() - started)
        timings = sight.timings | timings
        timings["room"] = earlier + spent - sum(timings.values())
        changes = Changes.between(before, self._faces)
        age = sum(timings.values()) / 1e3
        return Result(state, reason, layout, self._room, changes, sight.timestamp, age, 0, timings, surfaces)

    def _interval(self, sight: Sight) -> float:
        """Seconds since the last frame. A clock that is missing, stands still or runs back tells nothing."""
        now, before = sight.timestamp, self._timestamp
        return now - before if now is not None and before is not None and now > before else _USUAL_INTERVAL

    def _advance_clock(self, sight: Sight) -> float:
        seconds, self._timestamp = self._interval(sight), sight.timestamp
        self._unseen += seconds
        if self._track:
            lens, other = sight.lens, self._track.flow.reference.lens
            if lens.known != other.known or abs(lens.intrinsics - other.intrinsics).max() > 0.5:
                self._track = None
        return seconds

    def _resume_saved(self, sight: Sight) -> None:
        if self._saved is None:
            return
        if sight.world_from_camera is None:
            # A recording often starts with pictures, just before its first pose.
            self._patience -= self._interval(sight)
            if sight.timestamp is not None and self._patience > 0:
                return
            raise InputError(
                "a box looks the same from several places, so going on with a saved room needs each frame's "
                "world_from_camera, in the world frame that it was saved in"
            )
        self._patience = _POSE_WAIT_SECONDS
        resumed = None if sight.featureless else Placement.resume(self._saved, sight)
        if resumed:
            self._start(Track(sight, resumed[1], resumed[0], level=False))
            self._saved = None

    def _bare(self, sight: Sight) -> tuple[Boxes | None, float, Reason]:
        """A frame that shows nothing: go by the host's pose, or by the last motion for a while."""
        track = self._track
        self._surfaces.forget()
        if track and sight.world_from_camera is not None and track.carry(sight, self._unseen):
            self._unseen = 0
        if track and not self._may_return(track):
            track = self._track = None
        if track is None or track.placement.id is None:
            return None, 0.0, Reason.FEATURELESS
        return track.predicted(self._unseen), 0.0, Reason.FEATURELESS

    def _solve(self, sight: Sight, seconds: float, timings: dict[str, float]) -> tuple[Boxes, float, Reason | None]:
        track = self._track
        if track and track.follow(sight, self._unseen, timings):
            self._unseen = 0
            self._doubted = _SECOND_OPINION_SECONDS if track.confident else self._doubted + seconds
            self._strikes *= not track.confident
            if self._doubted > _SECOND_OPINION_SECONDS:
                self._doubted = 0
                fresh = self._cold(sight, timings)
                new, old = (sight.solver().evidence.fit(t.belief.box).energy[0] for t in (fresh, track))
                if track.moving and new < old - _BETTER:
                    track.guess = fresh.belief.box
                established = track.placement.id is not None
                better = (fresh.confident or not established) and new < old - _CLEARLY_BETTER
                self._strikes = self._strikes + 1 if better else 0
                if self._strikes >= (_STRIKES if established else 1):
                    track = self._start(fresh)
        else:
            self._surfaces.forget()
            fresh = self._cold(sight, timings)
            if track and track.placement.id and self._may_return(track) and not fresh.confident:
                if sight.timestamp is None:
                    # Frames with no clock may be unrelated photos: keep the room, but do not report it for this one.
                    self._room = None
                    return fresh.belief.box, fresh.confidence, Reason.LOW_CONFIDENCE
                return fresh.belief.box, fresh.confidence, Reason.MOTION_LOST
            track = self._start(fresh)
        return (
            track.guess or track.belief.box,
            float(track.confidence),
            None if track.confident else Reason.LOW_CONFIDENCE,
        )

    def _may_return(self, track: Track) -> bool:
        return not track.left and self._unseen <= COAST_SECONDS

    def _cold(self, sight: Sight, timings: dict[str, float]) -> Track:
        sight.solver()  # Timed apart.
        with timed(timings, "cold"):
            return Track.cold(sight, self._camera_height)

    def _start(self, track: Track) -> Track:
        self._track, self._unseen, self._doubted, self._strikes = track, 0.0, 0.0, 0
        return track
