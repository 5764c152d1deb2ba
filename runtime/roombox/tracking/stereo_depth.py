"""Stereo as a source of depth: an occasional keyframe's pair is matched beside the frame loop."""

import copy
import logging
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

import numpy as np

from roombox.errors import InputError
from roombox.geometry.box import Boxes
from roombox.mapping.observations import Observation, Sensor, observe_points
from roombox.mapping.room_map import RoomMap
from roombox.mapping.stereo_check import metres_per_unit
from roombox.perception.inputs import Maps, PreparedFrame
from roombox.stereo.matcher import match
from roombox.stereo.parameters import as_parameters
from roombox.stereo.rectify import rectifier_of
from roombox.stereo.rig import StereoRig
from roombox.stereo.surfaces import find_surfaces
from roombox.tracking.track import Track

_log = logging.getLogger(__name__)
_DELAY = 8
"""Frames from a pair to its use. A fixed count, and not whenever it is ready, makes results repeatable."""
_INTERVAL = 20
_EAGER_TRIES = 4
"""Until a new room has a scale, this many pairs follow each other without a pause."""
_SLOW_SECONDS = 0.4
_POINTS, _SIGMA = 1500, 0.02


class StereoDepth:
    def __init__(self, rig: StereoRig) -> None:
        self._rig, self._parameters = rig, as_parameters(rig.parameters)
        self._warned = False
        self.forget()
        _load_kernels()

    def forget(self) -> None:
        self._pending: Future[list[Observation]] | None = None
        self._map: RoomMap | None = None
        """The one that the last pair was taken for."""
        self._keyframe = self._tries = 0
        self._measured = False
        self._age: int | None = None
        """Frames since then; None before the first frame."""

    def wants(self, frame: PreparedFrame, track: Track | None) -> bool:
        """Whether this frame's pair is to be matched, for which it must be a keyframe."""
        if track is None or track.map.id is None or frame.views is None or frame.featureless or self._pending:
            return False
        eager = track.map is not self._map or (self._tries < _EAGER_TRIES and not self._measured)
        return eager or (self._age or 0) >= _INTERVAL

    def follow(self, frame: PreparedFrame, track: Track | None, seconds: float) -> None:
        """Take a frame, `seconds` after the last, once its track has."""
        # No frame rate is at stake for a first or lone picture, and its room may not live to see a later one.
        unrelated = (
            frame.timestamp is None and track is not None and track.keyframes == 1 and track.map is not self._map
        )
        alone = self._age is None or seconds >= _SLOW_SECONDS or unrelated
        if track and frame.views and "map" in frame.timings and self.wants(frame, track):
            if track.map is not self._map:
                self._map, self._tries, self._measured = track.map, 0, False
            self._tries, self._age, self._keyframe = self._tries + 1, 0, track.keyframe
            worker = ThreadPoolExecutor(1, "roombox-stereo")
            # A copy, as the caller may fill its buffers again.
            views, expected = copy.deepcopy(frame.views), 1.0 if track.map.planes.unit == "stereo" else None
            box = Boxes(
                track.map.pose[None, :3, :3], track.picture_box.box.inverse_distance, track.picture_box.box.intrinsics
            )
            self._pending = worker.submit(self._measure, views, track.maps, box, expected)
            worker.shutdown(wait=False)
        else:
            self._age = (self._age or 0) + 1
        if alone or self._age >= _DELAY:
            self._collect(track)

    def _measure(
        self, views: tuple[np.ndarray, np.ndarray], maps: Maps, box: Boxes, expected: float | None
    ) -> list[Observation]:
        rectifier = rectifier_of(self._rig, (views[0].shape[1], views[0].shape[0]))
        surfaces = find_surfaces(rectifier, *views, self._parameters)
        if metres_per_unit(surfaces, box, expected) is None:
            return []
        points, planes = (rows[:: 1 + len(rows) // _POINTS] for rows in (surfaces.points, surfaces.planes))
        places = points[:, :2] / points[:, 2:] * box.intrinsics[0, :2] + box.intrinsics[0, 2:]
        normals = planes / np.linalg.norm(planes, axis=1, keepdims=True)
        return observe_points(
            maps, box.rotation[0], places, points, normals, np.full(len(points), _SIGMA), Sensor.STEREO
        )

    def _collect(self, track: Track | None) -> None:
        pending, self._pending = self._pending, None
        if pending is None:
            return
        try:
            rows = pending.result()
        except InputError as error:
            # A bare wall now and then is no news once there is a scale.
            if not (self._warned or self._measured):
                _log.warning("a stereo pair gave no scale: %s", error)
                self._warned = True
            return
        if rows and track and track.map is self._map:
            self._measured = True
            track.map.observe(self._keyframe, rows)
            track.refit()


@cache
def _load_kernels() -> None:
    """Compiling takes seconds, which would otherwise stall a live stream at its first keyframe."""
    dots = np.random.default_rng(0).integers(0, 256, (48, 68), dtype=np.uint8)
    match(dots[:, :-4], dots[:, 4:], max_disparity=8)
