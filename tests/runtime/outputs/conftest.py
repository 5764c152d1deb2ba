import cv2
import numpy as np
import pytest

from roombox import Camera, Face, Room
from roombox.geometry.box import OUTWARD, room_from_camera
from roombox.geometry.poses import pose_of
from roombox.room.face import AXES, NAMES, SIDES, label_of


@pytest.fixture(scope="session")
def make_room():
    """A room from x = -1 to 4, y = -1 to 2.5 and z = 0 to 2.6, with the camera 1.4 above its origin."""

    def make(faces=range(6), yaw=0.5, pitch=0.0, roll=0.0, size=(640, 480), scale_source="camera_height", id="a"):
        corners = np.array([(-1, -1, 0), (4, 2.5, 2.6)])
        made = []
        for index in faces:
            origin = OUTWARD[index] * (corners @ OUTWARD[index]).max()
            (left, bottom), (right, top) = np.sort(corners @ AXES[index][:, :2], axis=0)
            polygon = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
            pose = pose_of(AXES[index], origin)
            made.append(Face(f"{id}:{NAMES[index]}", label_of(index), pose, polygon, 0.9, 0.05, SIDES))
        camera = Camera(*size, 0.63 * size[0], 0.63 * size[0], (size[0] - 1) / 2, (size[1] - 1) / 2)
        pose = pose_of(room_from_camera(yaw, pitch, roll), np.array([0, 0, 1.4]))
        return Room(id, tuple(made), pose, camera, False, scale_source)

    return make


@pytest.fixture
def texts(monkeypatch):
    """(text, x, y) of everything that is written on a picture."""
    written, put_text = [], cv2.putText

    def record(canvas, text, start, *style):
        written.append((text, *start))
        put_text(canvas, text, start, *style)

    monkeypatch.setattr(cv2, "putText", record)
    return written
