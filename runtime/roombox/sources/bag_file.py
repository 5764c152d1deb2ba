"""The messages in a ROS 1 or ROS 2 bag, through `rosbags`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roombox.errors import InputError

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TF = "tf2_msgs/msg/TFMessage"


class BagFile:
    """Uses the standard message definitions, never the bag's own, from which `rosbags` would generate code."""

    def __init__(self, path: Path) -> None:
        try:
            from rosbags import rosbag1, rosbag2, typesys
        except ImportError as error:
            raise InputError(f"{path} is a ROS bag: install roombox's `bags` extra to read it") from error
        self.path = path
        ros1 = path.is_file() and path.suffix.lower() == ".bag"
        store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros1 else typesys.Stores.ROS2_HUMBLE)
        if ros1:
            store.register(typesys.get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
        self._deserialize = store.deserialize_ros1 if ros1 else store.deserialize_cdr
        with self._reading():
            self._reader = rosbag1.Reader(path) if ros1 else rosbag2.Reader(path)
            self._reader.open()
            self._open = True
            self._topics = {name: topic for name, topic in self._reader.topics.items() if topic.msgcount}
            self.duration = self._reader.duration / 1e9 if self._topics else 0.0

    def topics(self, *types: str) -> list[str]:
        """Those with messages of these types."""
        return sorted(name for name in self._topics if self._type(name) in types)

    def count(self, topic: str) -> int:
        return self._topics[topic].msgcount

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """Topic, time of recording and message, in the order of recording."""
        connections = [connection for name in topics for connection in self._topics[name].connections]
        if connections:
            with self._reading():
                for connection, nanoseconds, data in self._reader.messages(connections):
                    yield connection.topic, nanoseconds / 1e9, self._deserialize(data, self._type(connection.topic))

    def first(self, topic: str) -> Any:
        for _, _, message in self.messages([topic]):
            return message
        raise InputError(f"{self.path} lists messages on {topic}, but holds none: reindex it or copy it again")

    def close(self) -> None:
        if self._open:
            self._open = False
            self._reader.close()

    def _type(self, topic: str) -> str:
        name = self._topics[topic].connections[0].msgtype
        return TF if name == "tf/msg/tfMessage" else name

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Damage surfaces in the reader, SQLite, a decompressor or struct alike.
            raise InputError(
                f"{self.path} is damaged or not a bag ({' '.join(str(error).split())[:200]}): "
                "if its recording was cut off, run `rosbag reindex` or `ros2 bag reindex` on it"
            ) from error
