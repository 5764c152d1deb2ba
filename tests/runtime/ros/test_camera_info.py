from types import SimpleNamespace

import pytest

from roombox import ros
from roombox.geometry.camera import Camera
from roombox.sources.messages.camera_info import info_topic_of, is_rectified

LENS = (-0.3, 0.1, 0, 0, 0)


def info(names="kpd", fx=500, binning=0, window=(0, 0, 0, 0), model="plumb_bob"):
    matrices = [fx, 0, 319.5, 0, 500, 239.5, 0, 0, 1], [400, 0, 322, 0, 0, 400, 241, 0, 0, 0, 1, 0], LENS
    roi = SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), window, strict=True)))
    fields = {"binning_x": binning, "binning_y": binning, **dict(zip(names, matrices, strict=True))}
    return SimpleNamespace(width=640, height=480, distortion_model=model, roi=roi, **fields)


@pytest.mark.parametrize("names", ["kpd", "KPD"])
def test_raw_and_rectified_images_have_different_cameras(names):
    assert ros.camera_from_message(info(names)) == Camera(640, 480, 500, 500, 319.5, 239.5, LENS)
    assert ros.camera_from_message(info(names), rectified=True) == Camera(640, 480, 400, 400, 322, 241)


def test_a_binned_window():
    camera = ros.camera_from_message(info(binning=2, window=(120, 40, 400, 400)))
    assert camera == Camera(200, 200, 250, 250, 99.5, 99.5, LENS)


def test_uncalibrated_and_fisheye():
    assert ros.camera_from_message(info(fx=0)) is None
    assert ros.camera_from_message(info(fx=1)) is None
    assert ros.camera_from_message(info(model="equidistant")).model == "fisheye"


@pytest.mark.parametrize(
    ("topic", "rectified", "beside"),
    [
        ("/direct/image_raw", False, "/direct/camera_info"),
        ("/left/image_rect_color/compressed", True, "/left/camera_info"),
        ("image", False, "camera_info"),
    ],
)
def test_topic_conventions(topic, rectified, beside):
    assert (is_rectified(topic), info_topic_of(topic)) == (rectified, beside)
