"""A bag's pictures, each with its calibration, depth and pose."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from roombox.camera import Camera
from roombox.errors import InputError
from roombox.ros.camera_info import camera_from_message, is_rectified
from roombox.ros.frames import closest_in_time, doubt_about_axes, frame_from_messages, seconds_from_stamp
from roombox.ros.tf_tree import TransformTree
from roombox.sources.bag_file import TF, BagFile
from roombox.sources.bag_topics import choose_topics
from roombox.sources.frame import Frame
from roombox.sources.skipping import skip_damaged

_log = logging.getLogger(__name__)
# A picture's pose and depth may be recorded after it, so it waits for them.
_LOOK_AHEAD_SECONDS, _MOST_WAITING = 1.0, 30
# In order of preference: odometry drifts, but unlike a map it never jumps (REP 105).
_FIXED_FRAMES = ("odom", "world", "map")


@dataclass(frozen=True)
class _Shot:
    """An image message and what belongs with it, not yet decoded."""

    image: Any
    seconds: float
    camera: Camera | None
    depth: Any | None
    pose: np.ndarray | None

    def frame(self) -> Frame:
        return replace(frame_from_messages(self.image, self.camera, self.depth, self.pose), timestamp=self.seconds)


class BagSource:
    live = False

    def __init__(self, path: Path, topic: str | None, depth_topic: str | None, odom_frame: str | None) -> None:
        self._bag, self._odom_frame = BagFile(path), odom_frame
        self._warned: set[str] = set()
        try:
            self.topics = choose_topics(self._bag, topic, depth_topic)
        except InputError:
            self.close()
            raise
        count = self._bag.count(self.topics.image)
        self.frame_count: int | None = count
        self.fps = min(max((count - 1) / self._bag.duration, 1), 240) if count > 1 and self._bag.duration else None

    def __iter__(self) -> Iterator[Frame]:
        bag, topics = self._bag, self.topics
        tree = TransformTree()
        # Latched messages can be recorded long after the first picture that they apply to.
        static = [topic for topic in bag.topics(TF) if topic.endswith("tf_static")]
        for _, _, message in bag.messages(static):
            for transform in message.transforms:
                tree.add(transform, static=True)
        moving = [topic for topic in bag.topics(TF) if topic not in static]
        posed = False
        for frame in skip_damaged(self._read(tree, moving), _Shot.frame, f"{topics.image} of {bag.path}"):
            posed = posed or frame.world_from_camera is not None
            yield frame
        if not posed and (moving or self._odom_frame):
            _log.warning(
                "no poses were used: the TF in %s does not join the camera to %s. Name a frame with --odom-frame",
                *(bag.path, self._odom_frame or " or ".join(_FIXED_FRAMES)),
            )

    def close(self) -> None:
        self._bag.close()

    def _read(self, tree: TransformTree, moving: list[str]) -> Iterator[_Shot]:
        topics = self.topics
        camera = self._camera(self._bag.first(topics.info)) if topics.info else None
        waiting: deque[tuple[float, Any, Camera | None]] = deque()
        depths: deque[Any] = deque(maxlen=3 * _MOST_WAITING)
        patience = _MOST_WAITING if moving or topics.depth else 0

        def oldest() -> _Shot:
            recorded, image, camera = waiting.popleft()
            # Some drivers leave the stamp at zero.
            seconds = seconds_from_stamp(image.header.stamp) or recorded
            pose = self._pose(tree, image.header.frame_id, seconds)
            if doubt := doubt_about_axes(image.header.frame_id, pose):
                self._warn_once(doubt)
            return _Shot(image, seconds, camera, closest_in_time(depths, seconds), pose)

        wanted = [*filter(None, (topics.image, topics.info, topics.depth)), *moving]
        for topic, recorded, message in self._bag.messages(wanted):
            if topic == topics.image:
                waiting.append((recorded, message, camera))
            elif topic == topics.info:
                camera = self._camera(message)
            elif topic == topics.depth:
                depths.append(message)
            else:
                for transform in message.transforms:
                    tree.add(transform, static=False)
            while waiting and (len(waiting) > patience or recorded - waiting[0][0] > _LOOK_AHEAD_SECONDS):
                yield oldest()
        while waiting:
            yield oldest()

    def _camera(self, info: Any) -> Camera | None:
        try:
            return camera_from_message(info, rectified=is_rectified(self.topics.image))
        except InputError as error:
            # No error, since the caller may have a calibration that overrides this one.
            self._warn_once(f"{self.topics.info} of {self._bag.path} is not used ({error}). --camera FILE replaces it")
            return None

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            _log.warning("%s", text)

    def _pose(self, tree: TransformTree, frame: str, seconds: float) -> np.ndarray | None:
        if self._odom_frame is None:
            # A hand-held camera is often pinned to a map only so that RViz shows it, which is no pose.
            above = tree.moves_in(frame)
            # Once chosen it is kept, as poses in two frames cannot be mixed.
            self._odom_frame = next((name for end in _FIXED_FRAMES for name in above if name.endswith(end)), None)
        return tree.lookup(self._odom_frame, frame, seconds) if self._odom_frame else None
