"""The node's counterpart: `robot.py SCENE.npz [odometry [unaligned]]`.

It publishes a camera, and prints the replies as JSON.
"""

import array
import json
import sys
import time

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from roombox import ros

scene, odometry = np.load(sys.argv[1]), "odometry" in sys.argv
height, width = scene["depth"].shape
rclpy.init()
node = rclpy.create_node("robot")
heard = {"transforms": [], "diagnostics": []}


def header_of(message):
    return {"frame": message.header.frame_id, "stamp": [message.header.stamp.sec, message.header.stamp.nanosec]}


def placed(message):
    return header_of(message) | {"matrix": ros.matrix_from_message(message).tolist()}


def on_transform(message):
    if (message.header.frame_id, message.child_frame_id) not in (("odom", "lens"), ("lens", "depth_lens")):
        heard["transforms"].append(placed(message) | {"child": message.child_frame_id})


def on_diagnostics(message):
    (status,) = message.status
    values = {pair.key: pair.value for pair in status.values}
    heard["diagnostics"].append(header_of(message) | values | {"level": status.level[0], "message": status.message})


def on_markers(message):
    if drawn := [marker for marker in message.markers if marker.points]:
        heard["markers"] = placed(drawn[0]) | {"points": [[p.x, p.y, p.z] for marker in drawn for p in marker.points]}


for kind, topic, callback in (
    (TransformStamped, "/tf", on_transform),
    (DiagnosticArray, "/diagnostics", on_diagnostics),
    (MarkerArray, "/roombox/markers", on_markers),
    (PoseStamped, "/roombox/room_pose", lambda message: heard.update(room_pose=placed(message))),
    (PoseStamped, "/roombox/camera_pose", lambda message: heard.update(camera_pose=placed(message))),
    (
        Image,
        "/roombox/overlay",
        lambda m: heard.update(overlay=header_of(m) | {"shape": ros.image_from_message(m).shape}),
    ),
):
    node.create_subscription(kind, topic, callback, 100)
# Best effort, as camera drivers publish, reaches only a node that asks for the same.
qos = 5 if odometry else qos_profile_sensor_data
images, depths = (node.create_publisher(Image, topic, qos) for topic in ("/cam/image_raw", "/cam/depth/image"))
infos, depth_infos = (node.create_publisher(CameraInfo, f"/cam/{name}camera_info", qos) for name in ("", "depth/"))
poses = node.create_publisher(TransformStamped, "/tf", 100)


def publish(number, broken):
    header = Header(frame_id="lens", stamp=Time(sec=1000 + number, nanosec=123456789))
    infos.publish(CameraInfo(header=header, width=width, height=height, k=scene["matrix"].ravel().tolist()))
    image = ros.image_message(scene["image"], header)
    image.encoding = "h264" if broken else image.encoding
    images.publish(image)
    if odometry:
        # Unaligned depth has a frame of its own, and lacks the top of the picture.
        top, frame = (40, "depth_lens") if "unaligned" in sys.argv else (0, "lens")
        shape = {"header": Header(frame_id=frame, stamp=header.stamp), "width": width, "height": height - top}
        matrix = scene["matrix"] - np.outer((0, top, 0), (0, 0, 1))
        depth_infos.publish(CameraInfo(**shape, k=matrix.ravel().tolist()))
        if top:
            poses.publish(TransformStamped(header=header, child_frame_id=frame))
        depth = Image(**shape, encoding="32FC1", step=4 * width)
        depth.data = array.array("B", scene["depth"][top:].tobytes())
        depths.publish(depth)
        pose = TransformStamped(header=Header(frame_id="odom", stamp=header.stamp), child_frame_id="lens")
        place, turn = pose.transform.translation, pose.transform.rotation
        place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = scene["pose"].tolist()
        poses.publish(pose)


for number in range(600):
    # Broken images come first, until the node has complained of them.
    publish(number, broken=not any("H.264" in report["message"] for report in heard["diagnostics"]))
    pause_ends = time.monotonic() + 0.1
    while (left := pause_ends - time.monotonic()) > 0:
        rclpy.spin_once(node, timeout_sec=left)
    if len(heard) == 6 and sum("state" in report for report in heard["diagnostics"]) >= 15:
        break
print(json.dumps(heard))
node.destroy_node()
rclpy.shutdown()
