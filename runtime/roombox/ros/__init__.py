"""ROS messages in and out, for use inside your own node. See docs/ros.md.

Reading needs no ROS at all. Each function that makes a message imports its ROS 2 package when it is called.
"""

from roombox.ros.markers import markers_message
from roombox.ros.messages import (
    box_message,
    camera_pose_message,
    diagnostics_message,
    image_message,
    room_pose_message,
    transform_message,
)
from roombox.sources.messages.camera_info import camera_from_message
from roombox.sources.messages.frames import seconds_from_stamp
from roombox.sources.messages.images import depth_from_message, image_from_message
from roombox.sources.messages.poses import matrix_from_message

__all__ = [
    "box_message",
    "camera_from_message",
    "camera_pose_message",
    "depth_from_message",
    "diagnostics_message",
    "image_from_message",
    "image_message",
    "markers_message",
    "matrix_from_message",
    "room_pose_message",
    "seconds_from_stamp",
    "transform_message",
]
