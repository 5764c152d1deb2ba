import cv2
import numpy as np
import pytest

from roombox.errors import InputError
from roombox.geometry.camera import Camera

BASE = {"width": 640, "height": 480, "fx": 440, "fy": 430, "cx": 310, "cy": 245}
RAYS = np.column_stack([np.random.default_rng(0).uniform(-0.6, 0.6, (200, 2)), np.ones(200)])
LENSES = [
    ("pinhole", ()),
    ("pinhole", (-0.28, 0.07, 2e-3, -1e-3)),
    ("pinhole", (0.5, -0.1, 1e-3, 2e-3, 0.02, 0.8, 0.03, 0.01)),
    ("pinhole", (-0.1, 0.02, 1e-3, 2e-3, 0, 0, 0, 0, 3e-3, -1e-3, 2e-3, 1e-3)),
    ("fisheye", (0.03, -0.01, 2e-3, -2e-4)),
]


@pytest.mark.parametrize(("model", "distortion"), LENSES)
def test_the_lens_is_opencvs_in_both_directions(model, distortion):
    camera = Camera(**BASE, distortion=distortion, model=model)
    project = cv2.fisheye.projectPoints if model == "fisheye" else cv2.projectPoints
    coefficients = np.array(distortion or (0.0,) * 4, dtype=float)
    expected = project(RAYS[None], np.zeros(3), np.zeros(3), camera.matrix, coefficients)[0].reshape(-1, 2)
    np.testing.assert_allclose(camera.pixels(3 * RAYS), expected, atol=1e-6)
    np.testing.assert_allclose(camera.rays(expected), RAYS / np.linalg.norm(RAYS, axis=1, keepdims=True), atol=1e-6)


def test_rays_far_outside_the_view_do_not_fold_back_into_it():
    camera = Camera(**BASE, distortion=(-0.2, 0, 0, 0))
    rays = np.array([[x, 0, 1] for x in np.linspace(0, 20, 300)])
    assert (np.diff(camera.pixels(rays)[:, 0]) > 0).all()
    assert np.isnan(camera.pixels([[0, 0, -1]])).all()


def test_a_fisheye_sees_behind_its_own_plane():
    camera = Camera(512, 512, 140, 140, 255.5, 255.5, model="fisheye")
    pixel = [[255.5 + 140 * np.radians(100), 255.5]]
    ray = [[np.sin(np.radians(100)), 0, np.cos(np.radians(100))]]
    np.testing.assert_allclose(camera.rays(pixel), ray, atol=1e-9)
    np.testing.assert_allclose(camera.pixels(ray), pixel)


def test_resizing_keeps_each_ray_in_its_place():
    camera = Camera(**BASE, distortion=LENSES[1][1])
    np.testing.assert_allclose(camera.resized((320, 240)).pixels(RAYS), (camera.pixels(RAYS) + 0.5) / 2 - 0.5)


@pytest.mark.parametrize("size", [(854, 480), (426, 240), (3840, 2160), (1366, 768)])
def test_rounded_sizes_have_the_same_shape(size):
    assert Camera(1920, 1080, 1000, 1000, 960, 540).resized(size).size == size


@pytest.mark.parametrize("size", [(640, 480), (1080, 1920), (1920, 1088), (848, 480), (160, 120), (64, 48)])
def test_another_shape_is_refused(size):
    with pytest.raises(InputError, match=f"{size[0]}x{size[1]}.*1920x1080"):
        Camera(1920, 1080, 1000, 1000, 960, 540).resized(size)


@pytest.mark.parametrize(
    "bad",
    [{"fx": 0}, {"fy": -1}, {"cx": np.nan}, {"width": 1.5}, {"height": None}, {"model": "omni"}, {"distortion": [1]}],
)
def test_a_bad_value_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Camera(**BASE | bad)


def test_equal_cameras_hash_alike():
    assert len({Camera(**BASE, distortion=np.zeros((1, 5))), Camera(**BASE, distortion=[0] * 5)}) == 1
