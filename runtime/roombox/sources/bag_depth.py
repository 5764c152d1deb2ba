"""A bag's depth: which topic to take, and each picture's map from it."""

from __future__ import annotations

import logging
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.sources.bag_file import BagFile
from roombox.sources.bag_topics import named_topic
from roombox.sources.messages.frames import DEPTH_TOLERANCE_SECONDS, LATE_DEPTH_SECONDS
from roombox.sources.messages.registration import Lenses, registered_depth, says_aligned
from roombox.sources.messages.tf_tree import TransformTree

_log = logging.getLogger(__name__)
_KEPT_MESSAGES, _TRIED_MESSAGES = 90, 10
_ONE_HOUSING_METRES, _ONE_HOUSING_TURN = 0.2, np.radians(15)
# What drivers put after "depth". Any other word may mean another map of the same encoding, such as confidence.
_DEPTH_NAME = re.compile(
    r"depth([\W_]*(image|img|map|raw|rect|rectified|undistorted|registered|aligned|filtered|hw|sw|to|color|rgb|camera"
    r"|cam|sensor|front|back|rear|left|right|data|compressed|\d))*$"
)
_NOT_METRES = re.compile(r"confidence|disparity|inverse|inv_|relative|normali[sz]ed|uncertain|variance")


@dataclass(frozen=True)
class Picture:
    """What depth is registered to."""

    frame_id: str
    size: tuple[int, int]
    camera: Camera | None


def is_surely_depth(topic: str) -> bool:
    name = topic.removesuffix("/compressedDepth").lower()
    return bool(_DEPTH_NAME.search(name[-200:])) and not _NOT_METRES.search(name)


class DepthTopic:
    def __init__(self, bag: BagFile, topic: str, camera: Camera | None, picture: Picture, rig: TransformTree) -> None:
        """An InputError says why the topic cannot be used. `rig` holds the robot's frames as they are at the start."""
        self._bag, self.topic, self._camera = bag, topic, camera
        self._recent: deque[tuple[float, Any]] = deque(maxlen=_KEPT_MESSAGES)
        self._least_gap = np.inf
        self._paired = False
        self.frame_id = bag.frame_of(topic)
        self.camera_from_depth = rig.lookup(picture.frame_id, self.frame_id, 0.0)
        # The first messages may be damaged, or empty while the sensor starts.
        failure, usable = None, False
        for _, _, message in islice(bag.messages([topic]), _TRIED_MESSAGES):
            try:
                if np.isfinite(self._registered(message, picture, self.camera_from_depth)).any():
                    return
                usable = True
            except InputError as error:
                failure = failure or error
        if failure and not usable:
            raise failure

    def add(self, seconds: float, message: Any) -> None:
        self._recent.append((seconds, message))

    def depth_at(self, seconds: float, others: list[float], picture: Picture, tree: TransformTree) -> np.ndarray | None:
        """For the picture of that moment. Late depth goes only to the picture nearest to it, of this and `others`."""
        taken, message = min(self._recent, key=lambda recent: abs(recent[0] - seconds), default=(np.inf, None))
        gap = abs(taken - seconds)
        self._least_gap = min(self._least_gap, gap)
        if gap > LATE_DEPTH_SECONDS or (gap > DEPTH_TOLERANCE_SECONDS and any(abs(taken - t) < gap for t in others)):
            return None
        self._paired = True
        pose = tree.lookup(picture.frame_id, self.frame_id, seconds)
        try:
            return self._registered(message, picture, self.camera_from_depth if pose is None else pose)
        except InputError as error:
            self._bag.warn_once(f"some of {self.topic} is not used: {error}", key=self.topic)
            return None

    def report_if_unused(self) -> None:
        if not self._paired:
            apart = f"{1000 * self._least_gap:.0f} ms or more" if np.isfinite(self._least_gap) else "far"
            _log.warning(
                "%s was not used: its stamps are %s from the pictures', and must be within %.0f ms",
                *(self.topic, apart, 1000 * LATE_DEPTH_SECONDS),
            )

    def _registered(self, message: Any, picture: Picture, pose: np.ndarray | None) -> np.ndarray:
        return registered_depth(message, self.topic, picture.size, Lenses(picture.camera, self._camera, pose))


def choose_depth(
    bag: BagFile, maps: list[str], wanted: str | None, picture: Picture, open_topic: Callable[[str], DepthTopic]
) -> DepthTopic | None:
    """Depth that was asked for must be usable. Any other is taken only if it is surely this camera's, or else named."""
    if wanted:
        topic = named_topic(wanted, maps, "depth", bag)
        try:
            return open_topic(topic)
        except InputError as error:
            raise InputError(f"{topic} of {bag.path} cannot be used as depth: {error}") from error
    usable, reasons = [], []
    for topic in sorted(maps, key=lambda topic: not is_surely_depth(topic)):
        try:
            if not is_surely_depth(topic):
                raise InputError("its name does not say that it is depth. If it is, give it as --depth-topic")
            depth = open_topic(topic)
            if not _in_one_housing(depth, picture):
                raise InputError("nothing shows that it is this camera's. If it is, give it as --depth-topic")
            usable.append(depth)
        except InputError as error:
            reasons.append(f"{topic} is not used: {error}")
    if reasons and not usable:
        _log.warning("%s. --no-depth silences this", reasons[0])
    return min(
        usable, key=lambda depth: (depth.frame_id != picture.frame_id, not says_aligned(depth.topic)), default=None
    )


def _in_one_housing(depth: DepthTopic, picture: Picture) -> bool:
    pose = depth.camera_from_depth
    if pose is None or not (picture.frame_id or says_aligned(depth.topic)):
        return False
    return bool(np.linalg.norm(pose[:3, 3]) < _ONE_HOUSING_METRES and pose[2, 2] > np.cos(_ONE_HOUSING_TURN))
