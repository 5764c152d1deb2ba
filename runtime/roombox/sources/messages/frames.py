"""An image message and what came with it, as one Frame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from roombox.geometry.camera import Camera
from roombox.sources.frame import Frame
from roombox.sources.messages.images import image_from_message

DEPTH_TOLERANCE_SECONDS = 0.02
LATE_DEPTH_SECONDS = 0.05
"""Will do where there is none closer: depth gives only the scale, which a small turn hardly changes."""
_STEEPEST_VIEW = np.radians(60)


def seconds_from_stamp(stamp: Any) -> float:
    return stamp.sec + 1e-9 * stamp.nanosec if hasattr(stamp, "sec") else stamp.secs + 1e-9 * stamp.nsecs


def closest_in_time(messages: Iterable[Any], seconds: float, tolerance: float = DEPTH_TOLERANCE_SECONDS) -> Any | None:
    """The message taken at that moment, give or take the tolerance."""

    def gap(message: Any) -> float:
        return abs(seconds_from_stamp(message.header.stamp) - seconds)

    return min((message for message in messages if gap(message) <= tolerance), key=gap, default=None)


def doubt_about_axes(frame_id: str, odom_from_camera: np.ndarray | None) -> str | None:
    """A warning where the pose looks like that of a body frame, whose z is up, and not of an optical one."""
    if odom_from_camera is None or odom_from_camera[2, 2] < np.sin(_STEEPEST_VIEW):
        return None
    return (
        f"TF says that the camera looks straight up. If it does not, {frame_id!r} is no optical frame (REP 103) and "
        "the room will be wrong: set the images' frame_id to one with z forward and y down"
    )


def frame_from_messages(image: Any, camera: Camera | None, odom_from_camera: np.ndarray | None) -> Frame:
    return Frame(
        image_from_message(image),
        seconds_from_stamp(image.header.stamp),
        camera,
        odom_from_camera,
        # A ROS world has z up (REP 103), so a pose also says which way is down.
        gravity=None if odom_from_camera is None else -odom_from_camera[2, :3],
    )
