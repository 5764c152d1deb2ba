"""Bags from the RealSense SDK's recorder, made to read as a ROS driver's would."""

from __future__ import annotations

import re
from types import SimpleNamespace
from typing import Any

import numpy as np

from roombox.geometry.poses import inverse
from roombox.geometry.quaternions import quaternion_of
from roombox.sources.messages.poses import matrix_from_message

_STREAM = re.compile(r"/(device_\d+/sensor_\d+/[A-Za-z]+_\d+)/")
# As the maker's own ROS driver names them.
_LENS_MODELS = {
    **dict.fromkeys(("None", "Brown Conrady", "Modified Brown Conrady", "Inverse Brown Conrady"), "plumb_bob"),
    "Kannala Brandt4": "equidistant",
}


def stream_of(topic: str) -> str | None:
    """Such as device_0/sensor_1/Color_0. It stands in for the frame, which the recorder leaves the same for all."""
    match = _STREAM.match(topic)
    return match[1] if match else None


def is_depth_units(topic: str, stream: str) -> bool:
    """Older recorders give metres a unit only as an option of the sensor."""
    return topic.replace(" ", "_") == f"/{stream.rpartition('/')[0]}/option/Depth_Units/value"


def as_from_ros(message: Any, stream: str) -> None:
    """Mend an Image or CameraInfo in place."""
    message.header.frame_id = stream
    if hasattr(message, "distortion_model"):
        message.distortion_model = _LENS_MODELS.get(message.distortion_model, message.distortion_model)


def as_static_transform(stream_from_device: Any, stream: str) -> SimpleNamespace:
    """A TransformStamped for a stream's extrinsics."""
    pose = inverse(matrix_from_message(stream_from_device))

    def vector(values: np.ndarray) -> SimpleNamespace:
        return SimpleNamespace(**dict(zip("xyzw", values, strict=False)))

    return SimpleNamespace(
        header=SimpleNamespace(frame_id=stream.partition("/")[0]),
        child_frame_id=stream,
        transform=SimpleNamespace(translation=vector(pose[:3, 3]), rotation=vector(quaternion_of(pose[:3, :3]))),
    )
