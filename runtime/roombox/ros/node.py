"""A ready ROS 2 node: `python -m roombox.ros.node --ros-args -p image_topic:=/camera/image_raw`."""

from __future__ import annotations

import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

import roombox
from roombox import ros
from roombox.errors import InputError, RoomboxError
from roombox.interrupts import terminate_as_interrupt
from roombox.outputs.overlay import draw_result
from roombox.ros.inbox import Delivery, Inbox
from roombox.ros.settings import Settings
from roombox.sources.messages.camera_info import info_topic_of, is_rectified
from roombox.sources.messages.frames import LATE_DEPTH_SECONDS, doubt_about_axes, frame_from_messages
from roombox.sources.messages.images import TRANSPORT
from roombox.sources.messages.registration import Lenses, registered_depth

if TYPE_CHECKING:
    from roombox.ros.tf import Tf

_SILENCE_SECONDS = 2.0
_REPEAT_SECONDS = 30.0


class RoomboxNode(Node):
    """Its callbacks only store messages. Spin it on one thread, and call `step` in a loop on another."""

    def __init__(self) -> None:
        super().__init__("roombox")
        self._settings = settings = Settings.declared_on(self)
        self._image_topic = self.resolve_topic_name(settings.image_topic)
        self._camera = roombox.Camera.load(settings.camera_file) if settings.camera_file else None
        rig = self._load_rig() if settings.rig_file else None
        self._camera = rig.left if rig else self._camera
        self.tracker = roombox.Tracker(
            model=settings.model,
            backend=settings.backend,
            precision=settings.precision,
            threads=settings.threads or None,
            camera=rig,
            camera_height=settings.camera_height or None,
            room=roombox.Room.load(settings.room_file) if settings.room_file else None,
        )
        waits = (settings.sync_timeout if topic else 0.0 for topic in (settings.depth_topic, settings.right_topic))
        self._inbox = Inbox(self._camera is None, *waits)
        self._depth_topic = settings.depth_topic and self.resolve_topic_name(settings.depth_topic)
        self._depth_info: Any | None = None
        self._last_seconds = 0.0
        self._room_in_odom: str | None = None
        self._warned: dict[str, float] = {}
        self._subscribe()
        self._advertise()

    def step(self) -> None:
        """Track the newest image and publish the result. A bad message is reported, and the next one is tried."""
        delivery = self._inbox.take(_SILENCE_SECONDS)
        if delivery is None:
            remedy = "check image_topic, and that reliability suits its publisher"
            self._report(f"no images on {self._image_topic}: {remedy}", Header(stamp=self.get_clock().now().to_msg()))
            return
        try:
            self._track(delivery)
        except RoomboxError as error:
            self._report(str(error), delivery.image.header)

    def _load_rig(self) -> roombox.StereoRig:
        settings = self._settings
        return roombox.StereoRig.load(
            settings.rig_file,
            settings.second_rig_file or None,
            rectified=bool(settings.second_rig_file) and is_rectified(self._image_topic),
            parameters=settings.stereo_parameters or None,
        )

    def _subscribe(self) -> None:
        settings = self._settings
        qos = QoSProfile(depth=5) if settings.reliability == "reliable" else qos_profile_sensor_data
        for topic, put in (
            (self._image_topic, self._inbox.put_image),
            (settings.depth_topic, self._inbox.put_depth),
            (settings.right_topic, self._inbox.put_right),
        ):
            if topic:
                compressed = self.resolve_topic_name(topic).endswith(("/compressed", "/compressedDepth"))
                self.create_subscription(CompressedImage if compressed else Image, topic, put, qos)
        if self._camera is None:
            topic = settings.camera_info_topic or info_topic_of(self._image_topic)
            self.create_subscription(CameraInfo, topic, self._inbox.put_info, qos)
        if self._depth_topic:
            topic = info_topic_of(TRANSPORT.sub("", self._depth_topic))
            self.create_subscription(CameraInfo, topic, self._put_depth_info, qos)

    def _put_depth_info(self, info: Any) -> None:
        self._depth_info = info

    def _advertise(self) -> None:
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._room_pose = self.create_publisher(PoseStamped, "~/room_pose", 10)
        self._camera_pose = self.create_publisher(PoseStamped, "~/camera_pose", 10)
        self._markers = self.create_publisher(MarkerArray, "~/markers", 1)
        self._overlay = self.create_publisher(Image, "~/overlay", 1) if self._settings.overlay else None
        # Neither is part of the smallest ROS installations, and the rest is of use without them.
        self._box = None
        if self._installed("vision_msgs", "~/box is not published"):
            from vision_msgs.msg import Detection3D

            self._box = self.create_publisher(Detection3D, "~/box", 10)
        self._tf: Tf | None = None
        if self._installed("tf2_ros", "odometry is not used, and no transform is published"):
            from roombox.ros import tf

            self._tf = tf.Tf(self, self._settings.odom_frame, self._settings.sync_timeout, bool(self._depth_topic))

    def _track(self, delivery: Delivery) -> None:
        header = delivery.image.header
        seconds = ros.seconds_from_stamp(header.stamp)
        if seconds < self._last_seconds:
            self._warn("time ran backwards, as when a bag loops: starting a new room")
            self.tracker.reset()
            if self._tf:
                self._tf.forget()
        self._last_seconds = seconds
        camera = self._camera
        if delivery.info is not None:
            camera = ros.camera_from_message(delivery.info, rectified=is_rectified(self._image_topic))
        if camera is None:
            self._warn(
                "the camera has no calibration, so its lens is estimated: publish camera_info or set camera_file"
            )
        pose = self._tf.odom_from_camera(header) if self._tf else None
        if doubt := doubt_about_axes(header.frame_id, pose):
            self._warn(doubt)
        frame = frame_from_messages(delivery.image, camera, pose)
        if self._depth_topic:
            try:
                frame = replace(
                    frame, depth=self._depth(delivery, (frame.image.shape[1], frame.image.shape[0]), camera)
                )
            except InputError as error:
                self._warn(f"{self._depth_topic} is not used: {error}", key=self._depth_topic)
        if delivery.right is not None:
            frame = replace(frame, right=ros.image_from_message(delivery.right))
        elif self._settings.right_topic:
            self._warn("an image came without a right one of the same stamp: check right_topic and the cameras' sync")
        result = self.tracker.take(replace(frame, timestamp=seconds or None))
        result = replace(result, age=time.monotonic() - delivery.arrival, dropped=delivery.dropped)
        self._diagnostics.publish(ros.diagnostics_message(result, header, self.get_name()))
        if self._overlay is not None and self._overlay.get_subscription_count():
            self._overlay.publish(ros.image_message(draw_result(frame.image, result), header))
        self._publish_room(result, header)

    def _depth(self, delivery: Delivery, size: tuple[int, int], camera: roombox.Camera | None) -> np.ndarray:
        if delivery.depth is None:
            raise InputError(f"an image came with no depth stamped within {1000 * LATE_DEPTH_SECONDS:.0f} ms of it")
        header, info = delivery.depth.header, self._depth_info
        depth_camera = (
            None if info is None else ros.camera_from_message(info, rectified=is_rectified(self._depth_topic))
        )
        frame = delivery.image.header.frame_id.lstrip("/")
        pose: np.ndarray | None = np.eye(4)
        if frame != header.frame_id.lstrip("/"):
            pose = self._tf.lookup(frame, header) if self._tf else None
        return registered_depth(delivery.depth, self._depth_topic, size, Lenses(camera, depth_camera, pose))

    def _publish_room(self, result: roombox.Result, header: Any) -> None:
        room, odom_frame, room_frame = result.room, self._settings.odom_frame, self._settings.room_frame
        if room is not None and room.scale_source is None:
            self._warn("the room has no scale, so it is not published: set camera_height or depth_topic, or drive")
            room = None
        coasting = result.reason in (roombox.Reason.FEATURELESS, roombox.Reason.MOTION_LOST)
        if room is not None and room.world_from_room is None and (coasting or room.id == self._room_in_odom):
            # Its place by the camera may be stale; and once it hangs from odom, its parent must not flicker.
            room = None
        if self._markers.get_subscription_count():
            self._markers.publish(ros.markers_message(room, header, odom_frame))
        if room is None:
            return
        self._room_in_odom = None if room.world_from_room is None else room.id
        self._room_pose.publish(ros.room_pose_message(room, header, odom_frame))
        if not coasting:
            self._camera_pose.publish(ros.camera_pose_message(room, header, room_frame))
        if self._box is not None and room.faces:
            self._box.publish(ros.box_message(room, header, odom_frame))
        if self._tf:
            self._tf.send(ros.transform_message(room, header, odom_frame, room_frame))

    def _installed(self, package: str, loss: str) -> bool:
        found = find_spec(package) is not None
        if not found:
            self._warn(f"{loss}: install the ROS package {package}")
        return found

    def _report(self, problem: str, header: Any) -> None:
        self._warn(problem)
        self._diagnostics.publish(ros.diagnostics_message(problem, header, self.get_name()))

    def _warn(self, text: str, key: str | None = None) -> None:
        """rclpy throttles by line of code, which would let one warning hide the others."""
        now = time.monotonic()
        self._warned = {old: when for old, when in self._warned.items() if now - when < _REPEAT_SECONDS}
        if (key or text) not in self._warned:
            self._warned[key or text] = now
            self.get_logger().warning(text)


def main() -> int:
    # rclpy's own handlers would shut ROS down in the middle of a publish.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = RoomboxNode()
    except RoomboxError as error:
        print(f"roombox: {error}", file=sys.stderr)
        rclpy.shutdown()
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    spinner = threading.Thread(target=_spin, args=(executor,), name="roombox-ros")
    spinner.start()
    try:
        with node.tracker, terminate_as_interrupt():
            while spinner.is_alive():
                node.step()
        return 1
    except KeyboardInterrupt:
        return 0
    finally:
        executor.shutdown()
        spinner.join()
        node.destroy_node()
        rclpy.shutdown()


def _spin(executor: SingleThreadedExecutor) -> None:
    with suppress(ExternalShutdownException):
        executor.spin()


if __name__ == "__main__":
    sys.exit(main())
