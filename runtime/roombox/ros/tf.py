"""The node's calls to tf2."""

from __future__ import annotations

from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time
from tf2_ros import Buffer, TransformBroadcaster, TransformException, TransformListener

from roombox.sources.messages.poses import matrix_from_message


class Tf:
    """The node must be spinning on another thread than the one that looks poses up."""

    def __init__(self, node: Node, odom_frame: str, timeout: float, for_depth: bool) -> None:
        self._odom_frame, self._timeout = odom_frame, Duration(seconds=timeout)
        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, node) if odom_frame or for_depth else None
        self._broadcaster = TransformBroadcaster(node)

    def odom_from_camera(self, header: Any) -> np.ndarray | None:
        """At the image's stamp, or None."""
        return self.lookup(self._odom_frame, header)

    def lookup(self, target: str, header: Any) -> np.ndarray | None:
        """The target frame from the header's, at its stamp, or None."""
        frame = header.frame_id.lstrip("/")
        # Asked of the latest time first, so that a robot without odometry never waits for it.
        if not (target and frame and self._buffer.can_transform(target, frame, Time())):
            return None
        try:
            found = self._buffer.lookup_transform(target, frame, Time.from_msg(header.stamp), self._timeout)
        except TransformException:
            return None
        return matrix_from_message(found)

    def send(self, transform: Any) -> None:
        self._broadcaster.sendTransform(transform)

    def forget(self) -> None:
        """After a jump back in time, tf2 would refuse every new transform as too old."""
        self._buffer.clear()
