"""An image message and what came with it, as one Frame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from roombox.camera import Camera
from roombox.errors import InputError
from roombox.ros.images import depth_from_message, image_from_message
from roombox.sources.frame import Frame

DEPTH_TOLERANCE_SECONDS = 0.02


def seconds_from_stamp(stamp: Any) -> float:
    return stamp.sec + 1e-9 * stamp.nanosec if hasattr(stamp, "sec") else stamp.secs + 1e-9 * stamp.nsecs


def closest_in_time(messages: Iterable[Any], seconds: float) -> Any | None:
    """The message taken at that moment, give or take the tolerance for depth."""

    def gap(message: Any) -> float:
        return abs(seconds_from_stamp(message.header.stamp) - seconds)

    return min((message for message in messages if gap(message) <= DEPTH_TOLERANCE_SECONDS), key=gap, default=None)


def frame_from_messages(
    image: Any, camera: Camera | None, depth: Any | None, odom_from_camera: np.ndarray | None
) -> Frame:
    pixels = image_from_message(image)
    return Frame(
        pixels,
        seconds_from_stamp(image.header.stamp),
        camera,
        odom_from_camera,
        # A ROS world has z up (REP 103), so a pose also says which way is down.
        gravity=None if odom_from_camera is None else -odom_from_camera[2, :3],
        depth=None if depth is None else _registered(depth_from_message(depth), pixels),
    )


def _registered(depth: np.ndarray, image: np.ndarray) -> np.ndarray:
    (height, width), (depth_height, depth_width) = image.shape[:2], depth.shape
    if abs(depth_width * height / (depth_height * width) - 1) > 0.01:
        raise InputError(
            f"the depth is {depth_width}x{depth_height} and the image {width}x{height}, so they are not registered: "
            "use the depth topic that is aligned to the image"
        )
    return cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
