"""Matching an occasional pair beside the frame loop."""

import copy
import logging
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from statistics import median

import numpy as np

from roombox.errors import InputError
from roombox.layout.box import FLOOR, Boxes
from roombox.stereo.matcher import match
from roombox.stereo.parameters import as_parameters
from roombox.stereo.rectify import rectifier_of
from roombox.stereo.rig import StereoRig
from roombox.stereo.room_scale import metres_per_unit
from roombox.stereo.surfaces import find_surfaces
from roombox.tracking.scale import Scale
from roombox.tracking.sight import Sight
from roombox.tracking.track import Track

_log = logging.getLogger(__name__)
_DELAY = 8
"""Frames from a keyframe to its use. A fixed count, and not whenever it is ready, makes results repeatable."""
_INTERVAL = 20
_EAGER_TRIES = 4
"""Until a new room has a scale, this many keyframes follow each other without a pause."""
_SLOW_SECONDS = 0.4


class Keyframes:
    def __init__(self, rig: StereoRig) -> None:
        self._rig, self._parameters = rig, as_parameters(rig.parameters)
        self._warned = False
        self.forget()
        _load_kernels()

    def forget(self) -> None:
        self._pending: Future[float | None] | None = None
        self._scale: Scale | None = None
        """Of the room that the last keyframe was taken for."""
        self._track: Track | None = None
        self._tries = 0
        self._age: int | None = None
        """Frames since then; None before the first frame."""

    def follow(self, sight: Sight, track: Track | None, seconds: float) -> None:
        """Take the next frame, `seconds` after the last. `track` is given if its box is to be trusted in this frame."""
        # No frame rate is at stake for a first or lone picture, and its room may not live to see a later one.
        unrelated = sight.timestamp is None and track is not None and track is not self._track
        alone = self._age is None or seconds >= _SLOW_SECONDS or unrelated
        self._track = track or self._track
        self._age = _INTERVAL if self._age is None else self._age + 1
        if alone or self._age >= _DELAY:
            self._collect()
        # The floor is the box's ruler: until it is seen, the unit may yet change.
        if track is None or sight.views is None or self._pending or not track.placement.survey.established[FLOOR]:
            return
        if track.placement.scale is not self._scale:
            self._scale, self._tries = track.placement.scale, 0
        if (self._tries < _EAGER_TRIES and not self._scale.by_stereo) or self._age >= _INTERVAL:
            self._tries, self._age = self._tries + 1, 0
            worker = ThreadPoolExecutor(1, "roombox-stereo")
            # Copies, as the caller may fill its buffers again.
            views, box = copy.deepcopy((sight.views, track.belief.box))
            expected = median(self._scale.by_stereo) if self._scale.by_stereo else None
            self._pending = worker.submit(self._measure, views, box, expected)
            worker.shutdown(wait=False)
            if alone:
                self._collect()

    def _measure(self, views: tuple[np.ndarray, np.ndarray], box: Boxes, expected: float | None) -> float | None:
        rectifier = rectifier_of(self._rig, (views[0].shape[1], views[0].shape[0]))
        return metres_per_unit(find_surfaces(rectifier, *views, self._parameters), box, expected)

    def _collect(self) -> None:
        pending, self._pending = self._pending, None
        if pending is None or self._scale is None:
            return
        try:
            reading = pending.result()
        except InputError as error:
            # A bare wall now and then is no news once there is a scale.
            if not (self._warned or self._scale.by_stereo):
                _log.warning("a stereo pair gave no scale: %s", error)
                self._warned = True
            return
        if reading is not None:
            self._scale.by_stereo.append(reading)


@cache
def _load_kernels() -> None:
    """Compiling takes seconds, which would otherwise stall a live stream at its first keyframe."""
    dots = np.random.default_rng(0).integers(0, 256, (48, 68), dtype=np.uint8)
    match(dots[:, :-4], dots[:, 4:], max_disparity=8)
