"""The messages in a ROS 1 or ROS 2 bag, through `rosbags`."""

from __future__ import annotations

import logging
import re
import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from roombox.errors import InputError
from roombox.redaction import redact
from roombox.small_files import excerpt, read_small_file
from roombox.sources import realsense

_log = logging.getLogger(__name__)
_IMAGE = "sensor_msgs/msg/Image"
_FOXGLOVE_VIDEO = "foxglove_msgs/msg/CompressedVideo"
_VIDEO_DEFINITIONS = {
    _FOXGLOVE_VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "std_msgs/Header header, int32 width, int32 height, "
    "string encoding, uint64 pts, uint8 flags, bool is_bigendian, uint8[] data",
}
IMAGES = (_IMAGE, "sensor_msgs/msg/CompressedImage", *_VIDEO_DEFINITIONS)
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_TF = "tf2_msgs/msg/TFMessage"
_MOST_METADATA_BYTES, _MOST_ALIASES = 4 << 20, 8

Record = tuple[str, float, Any]
"""Topic, time of recording and message."""


class BagFile:
    """Uses the standard message definitions, never the bag's own, from which `rosbags` would generate code."""

    def __init__(self, path: Path) -> None:
        try:
            from rosbags import rosbag1, rosbag2, typesys
        except ImportError as error:
            raise InputError(f"{path} is a ROS bag: install roombox's `bags` extra to read it") from error
        self.path = path
        if path.is_dir():
            _check_metadata(path / "metadata.yaml")
        ros1 = path.is_file() and path.suffix.lower() == ".bag"
        store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros1 else typesys.Stores.ROS2_HUMBLE)
        missing = _VIDEO_DEFINITIONS | ({_TF: "geometry_msgs/TransformStamped[] transforms"} if ros1 else {})
        for name, fields in missing.items():
            store.register(typesys.get_types_from_msg(fields.replace(", ", "\n"), name))
        self._deserialize = store.deserialize_ros1 if ros1 else store.deserialize_cdr
        self._warned: set[str] = set()
        self._firsts: dict[str, Any] = {}
        with self._reading():
            self._reader = rosbag1.Reader(path) if ros1 else rosbag2.Reader(path)
            self._reader.open()
            self._open = True
            self._topics = {name: topic for name, topic in self._reader.topics.items() if topic.msgcount}
            self.duration = self._reader.duration / 1e9 if self._topics else 0.0
            self.moving_tf = [topic for topic in self.topics(_TF) if not topic.endswith("tf_static")]

    def topics(self, *types: str) -> list[str]:
        """Those with messages of these types."""
        return sorted(name for name in self._topics if self._type(name) in types)

    def count(self, topic: str) -> int:
        return self._topics[topic].msgcount

    def messages(self, topics: Collection[str]) -> Iterator[Record]:
        """In the order of recording. One that cannot be parsed is skipped, with a warning."""
        for topic, nanoseconds, data in self._serialized(topics):
            try:
                message = self._parse(topic, data)
            except Exception:  # As in `_reading`.
                text = f"{topic} of {self.path} has messages that are damaged, or no standard {self._type(topic)}"
                self.warn_once(f"{text}: they are skipped")
            else:
                yield topic, nanoseconds / 1e9, message

    def first(self, topic: str) -> Any | None:
        """None where the topic has no message that can be read."""
        if topic not in self._firsts:
            self._firsts[topic] = next((message for _, _, message in self.messages([topic])), None)
        return self._firsts[topic]

    def frame_of(self, topic: str) -> str:
        first = self.first(topic)
        return first.header.frame_id.lstrip("/") if first else ""

    def static_transforms(self) -> Iterator[Any]:
        for _, _, message in self.messages([topic for topic in self.topics(_TF) if topic not in self.moving_tf]):
            yield from message.transforms
        for topic in self.topics("geometry_msgs/msg/Transform"):
            stream = realsense.stream_of(topic)
            if stream and topic.startswith(f"/{stream}/tf") and self.first(topic):
                with suppress(InputError):
                    yield realsense.as_static_transform(self.first(topic), stream)

    def warn_once(self, text: str, key: str | None = None) -> None:
        """Once for each text, or for each `key` where the text varies."""
        if (key or text) not in self._warned:
            self._warned.add(key or text)
            _log.warning("%s", redact(text))

    def close(self) -> None:
        if self._open:
            self._open = False
            self._reader.close()

    def _serialized(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        connections = [connection for name in topics for connection in self._topics[name].connections]
        if connections:
            with self._reading():
                for connection, nanoseconds, data in self._reader.messages(connections):
                    yield connection.topic, nanoseconds, data

    def _parse(self, topic: str, data: bytes) -> Any:
        kind, stream = self._type(topic), realsense.stream_of(topic)
        message: Any = (
            self._realsense_image(data, stream) if stream and kind == _IMAGE else self._deserialize(data, kind)
        )
        if stream and kind in (_IMAGE, CAMERA_INFO):
            realsense.as_from_ros(message, stream)
        if kind == _FOXGLOVE_VIDEO:
            message.header = SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id)
        return message

    def _realsense_image(self, data: bytes, stream: str) -> Any:
        """Newer recorders add a float32 of metres a unit to each Image, and still call it by the standard's name."""
        try:
            message: Any = self._deserialize(data, _IMAGE)
            units = 0.0
        except Exception:
            message, (units,) = self._deserialize(data[:-4], _IMAGE), struct.unpack("<f", data[-4:])
        if not units and "Depth" in stream:
            options = (self.first(topic) for topic in self._topics if realsense.is_depth_units(topic, stream))
            units = next((option.data for option in options if option), 0.0)
        message.depth_units = units
        return message

    def _type(self, topic: str) -> str:
        name = self._topics[topic].connections[0].msgtype
        return _TF if name == "tf/msg/tfMessage" else name

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Damage surfaces in the reader, SQLite, a decompressor or struct alike.
            raise InputError(
                f"{self.path} is damaged or not a bag ({excerpt(' '.join(str(error).split()), 200)}): "
                "if its recording was cut off, run `rosbag reindex` or `ros2 bag reindex` on it"
            ) from error


def _check_metadata(path: Path) -> None:
    """Recorders write no YAML aliases, and a few dozen can stand for gigabytes."""
    text = read_small_file(path, "bag's metadata", _MOST_METADATA_BYTES)
    if len(re.findall(rb"[\s\[{,:?]\*\S", text)) > _MOST_ALIASES:
        raise InputError(f"{path} has over {_MOST_ALIASES} YAML aliases: run `ros2 bag reindex` to write it again")
