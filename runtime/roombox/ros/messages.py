"""A result as ROS 2 messages.

Each takes the header of the image that the result came from, and copies its stamp. Geometry is given in `odom_frame`
where the tracker had poses, and otherwise in the image's own frame. A room without metres raises ScaleError.
"""

from __future__ import annotations

import array
from typing import TYPE_CHECKING, Any

import numpy as np

from roombox.errors import InputError
from roombox.geometry.poses import inverse, pose_of
from roombox.geometry.quaternions import quaternion_of
from roombox.outputs.overlay import caption
from roombox.sources.pictures import as_image

if TYPE_CHECKING:
    from roombox.result import Result
    from roombox.room.room import Room


def room_pose_message(room: Room, header: Any, odom_frame: str = "odom") -> Any:
    """geometry_msgs/PoseStamped: the room's origin and axes."""
    return _stamped(*_placed(room, header, odom_frame), header)


def camera_pose_message(room: Room, header: Any, room_frame: str = "room") -> Any:
    """geometry_msgs/PoseStamped: the camera's optical frame, in the room."""
    room.require_metres("ROS geometry")
    return _stamped(room_frame, room.room_from_camera, header)


def transform_message(room: Room, header: Any, odom_frame: str = "odom", room_frame: str = "room") -> Any:
    """geometry_msgs/TransformStamped. The room is always the child, so the camera keeps its one parent (REP 105)."""
    from geometry_msgs.msg import Transform, TransformStamped, Vector3

    if room_frame in (header.frame_id.lstrip("/"), odom_frame):
        raise InputError(f"the frame {room_frame!r} is taken, and would get a second parent: choose another room_frame")
    placed = room_pose_message(room, header, odom_frame)
    place = placed.pose.position
    transform = Transform(translation=Vector3(x=place.x, y=place.y, z=place.z), rotation=placed.pose.orientation)
    return TransformStamped(header=placed.header, child_frame_id=room_frame, transform=transform)


def box_message(room: Room, header: Any, odom_frame: str = "odom") -> Any:
    """vision_msgs/Detection3D round the faces seen so far. Its class is "partial_room" until that is all six."""
    from vision_msgs.msg import Detection3D, ObjectHypothesisWithPose

    frame, frame_from_room = _placed(room, header, odom_frame)
    if not room.faces:
        raise InputError("the room has no faces yet: wait for one before asking for its box")
    corners = np.concatenate([face.corners for face in room.faces])
    low, high = corners.min(axis=0), corners.max(axis=0)
    centre = _stamped(frame, frame_from_room @ pose_of(np.eye(3), (low + high) / 2), header)
    guess = ObjectHypothesisWithPose()
    guess.hypothesis.class_id = "room" if np.isfinite(room.size).all() else "partial_room"
    guess.hypothesis.score = float(min(face.confidence for face in room.faces))
    message = Detection3D(header=centre.header, results=[guess])
    message.bbox.center = centre.pose
    message.bbox.size.x, message.bbox.size.y, message.bbox.size.z = (high - low).tolist()
    return message


def diagnostics_message(result: Result | str, header: Any, name: str = "roombox") -> Any:
    """diagnostic_msgs/DiagnosticArray: OK while tracking, WARN when limited, ERROR when lost or given a text."""
    from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

    status = DiagnosticStatus(name=name, hardware_id=header.frame_id, level=DiagnosticStatus.ERROR)
    if isinstance(result, str):
        status.message = result
    else:
        levels = {"tracking": DiagnosticStatus.OK, "limited": DiagnosticStatus.WARN}
        status.level, status.message = levels.get(result.state, status.level), caption(result)
        values = {
            "state": result.state,
            "reason": result.reason or "",
            "confidence": f"{result.layout.confidence:.3f}" if result.layout else "",
            "scale_source": (result.room and result.room.scale_source) or "",
            "age": f"{result.age:.4f}",
            "dropped": result.dropped,
        }
        status.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticArray(header=header, status=[status])


def image_message(image: np.ndarray, header: Any) -> Any:
    """sensor_msgs/Image, bgr8."""
    from sensor_msgs.msg import Image

    image = as_image(image)
    height, width = image.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    # Given anything but an array.array, rclpy checks the bytes one by one.
    pixels = array.array("B")
    pixels.frombytes(image.data)
    message.data = pixels
    return message


def _placed(room: Room, header: Any, odom_frame: str) -> tuple[str, np.ndarray]:
    """The frame that the room hangs from, and that frame from the room."""
    room.require_metres("ROS geometry")
    if room.world_from_room is not None:
        return odom_frame, room.world_from_room
    if not header.frame_id:
        raise InputError("the image's header has no frame_id to place the room in: set it in the camera's driver")
    return header.frame_id.lstrip("/"), inverse(room.room_from_camera)


def _stamped(frame: str, frame_from_thing: np.ndarray, header: Any) -> Any:
    from geometry_msgs.msg import PoseStamped

    message = PoseStamped()
    message.header.stamp, message.header.frame_id = header.stamp, frame
    place, turn = message.pose.position, message.pose.orientation
    place.x, place.y, place.z = frame_from_thing[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = quaternion_of(frame_from_thing[:3, :3]).tolist()
    return message
