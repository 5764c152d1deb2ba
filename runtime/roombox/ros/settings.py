"""The node's parameters."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from roombox.errors import InputError


@dataclass(frozen=True)
class Settings:
    """ROS parameters cannot be None, so an empty string or 0 means "not given". docs/ros.md describes each."""

    image_topic: str = "image_raw"
    camera_info_topic: str = ""
    depth_topic: str = ""
    right_topic: str = ""
    reliability: str = "best_effort"
    camera_file: str = ""
    rig_file: str = ""
    second_rig_file: str = ""
    stereo_parameters: str = ""
    camera_height: float = 0.0
    room_file: str = ""
    odom_frame: str = "odom"
    room_frame: str = "room"
    sync_timeout: float = 0.1
    overlay: bool = False
    model: str = "fast"
    backend: str = "auto"
    precision: str = "auto"
    threads: int = 0

    def __post_init__(self) -> None:
        if self.reliability not in ("best_effort", "reliable"):
            raise InputError(f"the parameter reliability is {self.reliability!r}: use best_effort or reliable")
        if not 0 <= self.sync_timeout <= 10:
            raise InputError(f"the parameter sync_timeout is {self.sync_timeout}: give 0 to 10 seconds")
        if bool(self.right_topic) != bool(self.rig_file) or (self.rig_file and self.camera_file):
            raise InputError("stereo needs both of the parameters right_topic and rig_file, and no camera_file")
        for name in ("image_topic", "room_frame"):
            if not getattr(self, name):
                raise InputError(f"the parameter {name} is empty: give a name")

    @staticmethod
    def declared_on(node: Node) -> Settings:
        values = {}
        for name, default in asdict(Settings()).items():
            # Typed dynamically, or `camera_height:=1` would be refused for not being 1.0.
            descriptor = ParameterDescriptor(read_only=True, dynamic_typing=True)
            value, kind = node.declare_parameter(name, default, descriptor).value, type(default)
            if type(value) is not kind and (type(value), kind) != (int, float):
                raise InputError(f"the parameter {name} is {value!r}: give a {kind.__name__}")
            values[name] = kind(value)
        return Settings(**values)
