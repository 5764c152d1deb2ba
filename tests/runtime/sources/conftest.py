from contextlib import closing
from functools import partial

import cv2
import numpy as np
import pytest

from roombox.sources.open import open_source

START = 1_700_000_000


class Recorder:
    """Writes a bag as a robot would: odom -> base_link -> camera."""

    def __init__(self, folder, kind):
        from rosbags import rosbag1, rosbag2, typesys

        self.ros1, self.path, self.connections = kind == "bag", folder / f"walk.{kind}", {}
        self.store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if self.ros1 else typesys.Stores.ROS2_HUMBLE)
        if self.ros1:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(typesys.get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
            self.writer = rosbag1.Writer(self.path)
        else:
            plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
            self.writer = rosbag2.Writer(self.path, version=8, storage_plugin=plugin)
        self.writer.open()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.writer.close()

    def frames(self, **options):
        with closing(open_source(self.path, **options)) as source:
            return list(source)

    def make(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, seconds, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(START * 10**9 + round(seconds * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def write(self, topic, seconds, message, edit=bytes):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        data = (self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr)(message, kind)
        self.writer.write(self.connections[topic], START * 10**9 + round(seconds * 1e9), edit(data))

    def image(self, topic, seconds, pixels, encoding="bgr8", frame="camera", late=0.0, edit=bytes):
        fields = *pixels.shape[:2], encoding, 0, pixels[0].nbytes, np.frombuffer(pixels.tobytes(), np.uint8)
        self.write(topic, seconds + late, self.make("sensor_msgs/Image", self.header(seconds, frame), *fields), edit)

    def info(self, topic, seconds, camera, model="plumb_bob", frame="camera"):
        matrices = (
            np.array(camera.distortion or (0,) * 5, float),
            camera.matrix.ravel(),
            np.eye(3).ravel(),
            (camera.matrix @ np.eye(3, 4)).ravel(),
        )
        roi = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        fields = self.header(seconds, frame), camera.height, camera.width, model, *matrices, 0, 0, roi
        self.write(topic, seconds, self.make("sensor_msgs/CameraInfo", *fields))

    def transform(self, pose):
        turn = cv2.Rodrigues(pose[:3, :3])[0].ravel()
        angle = np.linalg.norm(turn) or 1e-12
        rotation = self.make("geometry_msgs/Quaternion", *(turn / angle * np.sin(angle / 2)), np.cos(angle / 2))
        return self.make("geometry_msgs/Transform", self.make("geometry_msgs/Vector3", *pose[:3, 3]), rotation)

    def tf(self, topic, seconds, parent, child, pose, late=0.0):
        stamped = self.make("geometry_msgs/TransformStamped", self.header(seconds, parent), child, self.transform(pose))
        self.write(topic, seconds + late, self.make("tf2_msgs/TFMessage", [stamped]))


@pytest.fixture
def record(tmp_path):
    """`with record("mcap") as bag:`, or "bag" or "db3"."""
    return partial(Recorder, tmp_path)
