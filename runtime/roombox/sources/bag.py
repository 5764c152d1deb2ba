"""A bag's pictures, each with its calibration, depth and pose."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.sources.bag_depth import DepthTopic, Picture, choose_depth
from roombox.sources.bag_file import BagFile, Record
from roombox.sources.bag_topics import choose_topics, info_for
from roombox.sources.bag_video import with_video_decoded
from roombox.sources.frame import Frame
from roombox.sources.messages.camera_info import camera_from_message, is_rectified
from roombox.sources.messages.frames import doubt_about_axes, frame_from_messages, seconds_from_stamp
from roombox.sources.messages.images import image_from_message, video_codec_of
from roombox.sources.messages.tf_tree import TransformTree
from roombox.sources.skipping import skip_damaged

# A picture's pose and depth may be recorded after it, so it waits for them.
_LOOK_AHEAD_SECONDS, _MOST_WAITING = 1.0, 30
_FIRST_TF_MESSAGES = 500
# In order of preference: odometry drifts, but unlike a map it never jumps (REP 105).
_FIXED_FRAMES = ("odom", "world", "map")


@dataclass(frozen=True)
class _Shot:
    """An image message and what came before it, not yet decoded."""

    image: Any
    recorded: float
    seconds: float
    camera: Camera | None


class BagSource:
    live = False

    def __init__(
        self, path: Path, topic: str | None, depth_topic: str | None, odom_frame: str | None, depth: bool = True
    ) -> None:
        self._bag, self._odom_frame = BagFile(path), odom_frame
        try:
            self._topics = choose_topics(self._bag, topic)
            self._codec = video_codec_of(self._bag.first(self._topics.image))
            self._first_camera = self._camera_of(self._topics.image, self._topics.info)
            self._depth = self._choose_depth(depth_topic) if depth and (self._topics.maps or depth_topic) else None
        except InputError:
            self.close()
            raise
        count = self._bag.count(self._topics.image)
        self.frame_count: int | None = count
        self.fps = min(max((count - 1) / self._bag.duration, 1), 240) if count > 1 and self._bag.duration else None

    def __iter__(self) -> Iterator[Frame]:
        bag, tree = self._bag, self._static_tree()
        posed = False
        name = f"{self._topics.image} of {bag.path}"
        for frame in skip_damaged(self._read(tree), lambda shot: self._frame(*shot, tree), name):
            posed = posed or frame.world_from_camera is not None
            yield frame
        if self._depth:
            self._depth.report_if_unused()
        if not posed and (bag.moving_tf or self._odom_frame):
            bag.warn_once(
                f"no poses were used: the TF in {bag.path} does not join the camera to "
                f"{self._odom_frame or ' or '.join(_FIXED_FRAMES)}. Name a frame with --odom-frame"
            )

    def close(self) -> None:
        self._bag.close()

    def _static_tree(self) -> TransformTree:
        """Read apart, since latched messages can be recorded long after the first picture that they apply to."""
        tree = TransformTree()
        for transform in self._bag.static_transforms():
            tree.add(transform, static=True)
        return tree

    def _choose_depth(self, wanted: str | None) -> DepthTopic | None:
        picture = self._first_picture()
        if picture is None:
            return None
        rig = self._static_tree()
        # ROS 1 drivers repeat their fixed transforms on /tf.
        for _, _, message in islice(self._bag.messages(self._bag.moving_tf), _FIRST_TF_MESSAGES):
            for transform in message.transforms:
                rig.add(transform, static=True)

        def open_topic(topic: str) -> DepthTopic:
            return DepthTopic(self._bag, topic, self._camera_of(topic, info_for(self._bag, topic)), picture, rig)

        return choose_depth(self._bag, self._topics.maps, wanted, picture, open_topic)

    def _first_picture(self) -> Picture | None:
        for _, _, message in self._messages([self._topics.image]):
            with suppress(InputError):
                return _picture(message, image_from_message(message), self._first_camera)
        return None

    def _messages(self, topics: list[str]) -> Iterator[Record]:
        records = self._bag.messages(topics)
        return with_video_decoded(records, self._topics.image, self._codec) if self._codec else records

    def _read(self, tree: TransformTree) -> Iterator[tuple[_Shot, list[float]]]:
        """Each picture once its pose and depth are in, with the times of the pictures before and after it."""
        topics, depth, moving = self._topics, self._depth, self._bag.moving_tf
        camera = self._first_camera
        waiting: deque[_Shot] = deque()
        before: list[float] = []
        patience = _MOST_WAITING if moving or depth else 0

        def oldest() -> tuple[_Shot, list[float]]:
            shot = waiting.popleft()
            neighbours = [*before, *(after.seconds for after in islice(waiting, 1))]
            before[:] = [shot.seconds]
            return shot, neighbours

        wanted = [*filter(None, (topics.image, topics.info, depth.topic if depth else None)), *moving]
        for topic, recorded, message in self._messages(wanted):
            if topic == topics.image:
                waiting.append(_Shot(message, recorded, _seconds(message, recorded), camera))
            elif topic == topics.info:
                camera = self._camera(topics.image, topic, message)
            elif depth and topic == depth.topic:
                depth.add(_seconds(message, recorded), message)
            else:
                for transform in message.transforms:
                    tree.add(transform, static=False)
            while waiting and (len(waiting) > patience or recorded - waiting[0].recorded > _LOOK_AHEAD_SECONDS):
                yield oldest()
        while waiting:
            yield oldest()

    def _frame(self, shot: _Shot, neighbours: list[float], tree: TransformTree) -> Frame:
        frame_id = shot.image.header.frame_id
        pose = self._pose(tree, frame_id, shot.seconds)
        if doubt := doubt_about_axes(frame_id, pose):
            self._bag.warn_once(doubt)
        frame = replace(frame_from_messages(shot.image, shot.camera, pose), timestamp=shot.seconds)
        if self._depth is None:
            return frame
        picture = _picture(shot.image, frame.image, shot.camera)
        return replace(frame, depth=self._depth.depth_at(shot.seconds, neighbours, picture, tree))

    def _camera_of(self, image_topic: str, info_topic: str | None) -> Camera | None:
        return self._camera(image_topic, info_topic, self._bag.first(info_topic)) if info_topic else None

    def _camera(self, image_topic: str, info_topic: str, info: Any) -> Camera | None:
        try:
            return camera_from_message(info, rectified=is_rectified(image_topic))
        except InputError as error:
            # No error, since the caller may have a calibration that overrides this one.
            remedy = ". --camera FILE replaces it" if image_topic == self._topics.image else ""
            self._bag.warn_once(f"{info_topic} of {self._bag.path} is not used ({error}){remedy}", key=info_topic)
            return None

    def _pose(self, tree: TransformTree, frame: str, seconds: float) -> np.ndarray | None:
        if self._odom_frame is None:
            # A hand-held camera is often pinned to a map only so that RViz shows it, which is no pose.
            above = tree.moves_in(frame)
            # Once chosen it is kept, as poses in two frames cannot be mixed.
            self._odom_frame = next((name for end in _FIXED_FRAMES for name in above if name.endswith(end)), None)
        return tree.lookup(self._odom_frame, frame, seconds) if self._odom_frame else None


def _seconds(message: Any, recorded: float) -> float:
    """Some drivers leave the stamp at zero."""
    return seconds_from_stamp(message.header.stamp) or recorded


def _picture(message: Any, image: np.ndarray, camera: Camera | None) -> Picture:
    return Picture(message.header.frame_id.lstrip("/"), (image.shape[1], image.shape[0]), camera)
