import cv2
import numpy as np

from roombox.engines.maps import MAP_SIZE
from roombox.geometry.box import Boxes, room_from_camera
from roombox.layout.lines import Lines
from roombox.layout.motion import moved
from roombox_export.evaluation import clips


def degrees_between(first, second):
    return np.degrees(np.linalg.norm(cv2.Rodrigues(first.T @ second)[0]))


def test_a_rooms_lines_turn_a_crooked_camera_back():
    clip = clips.walk(167, (256, 192), fov_degrees=90)
    moment = next(clip.moments())
    truth = moment.room_from_camera[:3, :3]
    crooked = truth @ room_from_camera(0, 0, 0).T @ room_from_camera(0.04, -0.03, 0.03)
    box = Boxes(crooked[None], np.ones((1, 6)), clip.camera.intrinsics[None]).resized((256, 192), MAP_SIZE)
    lines = Lines(cv2.cvtColor(moment.image, cv2.COLOR_BGR2GRAY), MAP_SIZE)
    turned = moved(box, lines.equations(box, lens_known=True).balance())
    assert degrees_between(crooked, truth) > 3 and degrees_between(turned.rotation[0], truth) < 0.7


def test_a_picture_with_no_lines_pulls_on_nothing():
    box = Boxes(room_from_camera(0.3, 0, 0)[None], np.ones((1, 6)), np.array([[46.0, 46, 31.5, 23.5]]))
    load = Lines(np.full((192, 256), 90, np.uint8), MAP_SIZE).equations(box, lens_known=False)
    assert not load.force.any() and not load.stiffness.any()
