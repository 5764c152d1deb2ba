"""The few tf2_ros calls that the node makes, with tf2's signatures. The test's wheels have no tf2.

Transforms travel as single TransformStamped messages on /tf, as there is no TFMessage either.
"""

import time

from geometry_msgs.msg import TransformStamped
from rclpy.time import Time


class TransformException(Exception):
    pass


class Buffer:
    """Knows only the transforms that it was sent, at their exact stamps."""

    def __init__(self):
        self.transforms = {}

    def add(self, transform):
        for moment in (0, Time.from_msg(transform.header.stamp).nanoseconds):
            self.transforms[transform.header.frame_id, transform.child_frame_id, moment] = transform

    def can_transform(self, target_frame, source_frame, moment):
        return (target_frame, source_frame, moment.nanoseconds) in self.transforms

    def lookup_transform(self, target_frame, source_frame, moment, timeout):
        deadline = time.monotonic() + timeout.nanoseconds / 1e9
        while not self.can_transform(target_frame, source_frame, moment):
            if time.monotonic() > deadline:
                raise TransformException
            time.sleep(0.005)
        return self.transforms[target_frame, source_frame, moment.nanoseconds]

    def clear(self):
        self.transforms.clear()


class TransformListener:
    def __init__(self, buffer, node):
        node.create_subscription(TransformStamped, "/tf", buffer.add, 100)


class TransformBroadcaster:
    def __init__(self, node):
        self.sendTransform = node.create_publisher(TransformStamped, "/tf", 100).publish
