from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from roombox import Camera
from roombox.geometry.poses import pose_of
from roombox_export.evaluation.slide import slides, summarise

CAMERA, DISTANCE = Camera(160, 120, 100, 100, 79.5, 59.5), 2.0
LOOKING_ALONG_X = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


def room(pixels_passed, id="a"):
    """A wall ahead of a camera that has stepped right."""
    eye = np.array([0, -pixels_passed * DISTANCE / CAMERA.fx, 1.5])

    def raycast(pixel):
        ray = LOOKING_ALONG_X @ CAMERA.rays(pixel[None])[0]
        return SimpleNamespace(face=SimpleNamespace(id="w", label="wall"), point=eye + ray * DISTANCE / ray[0])

    return SimpleNamespace(id=id, camera=CAMERA, room_from_camera=pose_of(LOOKING_ALONG_X, eye), raycast=raycast)


@pytest.fixture(scope="module")
def images():
    """The wall passes at 2 px a frame, and furniture below the camera at 4."""
    texture = cv2.resize(np.random.default_rng(0).integers(0, 255, (20, 40, 3), np.uint8), (240, 120))
    return [np.vstack([texture[:60, 2 * n :][:, :160], texture[60:, 4 * n :][:, :160]]) for n in range(12)]


@pytest.mark.parametrize(("pace", "slide"), [(2, 0), (1.5, 5), (0, 20)])
def test_the_slide_is_what_the_pose_misses_of_the_walls_motion(images, pace, slide):
    assert slides(images, [room(pace * n) for n in range(12)]) == pytest.approx([slide] * 2, abs=0.2)


def test_a_room_that_goes_is_an_endless_slide(images):
    assert slides(images, [*(room(2 * n) for n in range(10)), None, room(22, "b")]) == [np.inf] * 2


def test_nothing_is_measured_without_a_room_or_without_texture(images):
    assert np.isnan(slides(images, [None] * 12)).all()
    assert np.isnan(slides([np.zeros_like(images[0])] * 12, [room(0)] * 12)).all()


def test_the_summary_says_how_much_it_measured():
    assert list(summarise([[1, 1, np.inf], [7, np.nan], [np.nan] * 3, []]).values()) == [4, 2, 50, 25, 4, 7]
