import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest

from roombox.errors import InputError
from roombox.geometry.box import pixel_grid
from roombox.geometry.camera import Camera
from roombox.geometry.poses import inverse, pose_of
from roombox.sources.bag_depth import is_surely_depth

CAMERA = Camera(128, 96, 120, 120, 63.5, 47.5, (-0.1, 0.02, 0, 0, 0))
WIDE = Camera(212, 120, 100, 100, 104, 61)
CAMERA_FROM_DEPTH = pose_of(cv2.Rodrigues(np.array([0.02, -0.05, 0.01]))[0], (0.06, 0.01, -0.03))
PICTURE = np.zeros((96, 128, 3), np.uint8)
TWO_METRES = np.full((48, 64), 2, np.float32)


def slanted_wall(camera, camera_from_sensor):
    """The z at each pixel of a wall 3 m ahead of the colour camera."""
    normal = np.array([0.6, 0.2, 1])
    rays = camera.rays(pixel_grid(camera.size)[:2].T)
    reach = (3 - normal @ camera_from_sensor[:3, 3]) / (rays @ camera_from_sensor[:3, :3].T @ normal)
    return (reach * rays[:, 2]).reshape(camera.size[::-1]).astype(np.float32)


def assert_is_the_wall(depth):
    truth = cv2.resize(slanted_wall(CAMERA, np.eye(4)), depth.shape[::-1], interpolation=cv2.INTER_AREA)
    assert np.isfinite(depth).mean() > 0.97
    # At its far corner, the wall's depth changes by 1.7% across half a cell.
    assert np.nanmax(np.abs(depth / truth - 1)) < 0.017 and abs(np.nanmedian(depth / truth) - 1) < 0.002


@pytest.mark.parametrize(
    "topic",
    [
        "/zed/zed_node/depth/depth_registered",
        "/camera/aligned_depth_to_color/image_raw/compressedDepth",
        "/camera/depth_registered/sw_registered/image_rect",
        "/depth_to_rgb/image_raw",
        "/depth_camera/image_raw",
        "/spot/depth/frontleft/image",
        "/device_0/sensor_0/Depth_0/image/data",
    ],
)
def test_names_of_depth(topic):
    assert is_surely_depth(topic)


@pytest.mark.parametrize(
    "topic",
    [
        "/zed/confidence/confidence_map/compressedDepth",
        "/zed/depth/confidence",
        "/depth_camera/ir/image_raw",
        "/tof/depth/amplitude",
        "/inverse_depth",
        "/thermal/image_raw",
    ],
)
def test_names_of_other_maps(topic):
    assert not is_surely_depth(topic)


def test_a_confidence_map_is_passed_over_and_depth_can_be_turned_off(record, caplog):
    with record("mcap") as bag:
        bag.image("/rgb/image", 0, PICTURE)
        bag.image("/confidence/map", 0, 25 * TWO_METRES, "32FC1")
        bag.image("/depth/image", 0, TWO_METRES, "32FC1")
    np.testing.assert_array_equal(bag.frames()[0].depth, TWO_METRES)
    assert bag.frames(depth=False)[0].depth is None
    assert bag.frames(depth_topic="/confidence/map")[0].depth.max() == 50
    assert not caplog.messages


@pytest.mark.parametrize(
    ("topic", "depth", "frame", "cause", "refused"),
    [
        ("/stereo/image", TWO_METRES, "camera", "name does not say", False),
        ("/aligned_depth/image", TWO_METRES, "rear", "this camera's", False),
        ("/depth/image", 1000 * TWO_METRES, "camera", "around 2000, so they are not metres", True),
        ("/depth/image", TWO_METRES, "depth", "needs TF", True),
        ("/depth/image", TWO_METRES[:, :48], "camera", "another shape", True),
        ("/depth/image", TWO_METRES[:8, :8], "camera", "too small", True),
    ],
)
def test_doubtful_depth_is_named_and_ends_only_a_run_that_asked(record, caplog, topic, depth, frame, cause, refused):
    with record("db3") as bag:
        bag.image("/rgb/image", 0, PICTURE)
        bag.image(topic, 0, depth, "32FC1", frame)
    assert bag.frames()[0].depth is None
    assert len(caplog.messages) == 1 and topic in caplog.text and cause in caplog.text
    if refused:
        with pytest.raises(InputError, match=cause):
            bag.frames(depth_topic=topic)
    else:
        np.testing.assert_array_equal(bag.frames(depth_topic=topic)[0].depth, depth)


def test_depth_that_goes_bad_costs_no_picture(record, caplog):
    with record("bag") as bag:
        for seconds, scale, end in ((0, 1, 99), (1, 1, None), (2, 1000, None), (3, 2000, None), (4, 1, None)):
            bag.image("/rgb/image", seconds, PICTURE)
            bag.image("/depth/image", seconds, scale * TWO_METRES, "32FC1", edit=lambda data, end=end: data[:end])
    assert [frame.depth is not None for frame in bag.frames()] == [False, True, False, False, True]
    assert len(caplog.messages) == 2


@pytest.mark.parametrize("tf", ["/tf_static", "/tf"])
@pytest.mark.parametrize("asked", [None, "/depth/image_rect_raw"])
def test_unaligned_depth_is_registered(record, tf, asked):
    with record("mcap") as bag:
        bag.image("/rgb/image", 0, PICTURE)
        bag.info("/rgb/camera_info", 0, CAMERA)
        bag.image("/depth/image_rect_raw", 0, slanted_wall(WIDE, CAMERA_FROM_DEPTH), "32FC1", "depth")
        bag.info("/depth/camera_info", 0, WIDE, frame="depth")
        bag.tf(tf, 0.5, "depth", "camera", inverse(CAMERA_FROM_DEPTH))
    assert_is_the_wall(bag.frames(depth_topic=asked)[0].depth)


def test_depth_in_the_same_frame_but_through_another_lens_is_registered(record):
    lens = replace(WIDE, width=160, cx=80)
    with record("mcap") as bag:
        bag.image("/rgb/image", 0, PICTURE)
        bag.info("/rgb/camera_info", 0, CAMERA)
        bag.image("/depth/image", 0, slanted_wall(lens, np.eye(4)), "32FC1")
        bag.info("/depth/camera_info", 0, lens)
    assert_is_the_wall(bag.frames()[0].depth)


@pytest.mark.parametrize(
    ("period", "lag", "used"),
    [(0.1, 0.03, [1, 2, 3, 4]), (0.1, -0.04, [1, 2, 3, 4]), (1 / 30, 0, [1, 0, 3, 0]), (0.5, 0.12, [0, 0, 0, 0])],
)
def test_late_depth_goes_to_the_nearest_picture_or_is_named(record, caplog, period, lag, used):
    with record("db3") as bag:
        for number in range(4):
            bag.image("/rgb/image", number * period, PICTURE)
            if lag or number % 2 == 0:
                bag.image("/depth/image", number * period + lag, TWO_METRES + number - 1, "32FC1")
    assert [0 if frame.depth is None else frame.depth.max() for frame in bag.frames()] == used
    assert ("stamps are 120 ms or more from" in caplog.text) != any(used)


@pytest.mark.parametrize("units_in_images", [True, False])
def test_a_bag_from_the_realsense_recorder(record, caplog, units_in_images):
    colour, depth = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"
    raw = (slanted_wall(WIDE, CAMERA_FROM_DEPTH) / 0.00025).clip(0, 65535).astype(np.uint16)

    def with_units(units):
        return lambda data: bytes(data) + struct.pack("<f", units) * units_in_images

    with record("bag") as bag:
        option = bag.make("std_msgs/Float32", 0.001 if units_in_images else 0.00025)
        bag.write("/device_0/sensor_0/option/Depth Units/value", 0, option)
        bag.info(f"{colour}/info/camera_info", 0, CAMERA, "Inverse Brown Conrady", frame="")
        bag.info(f"{depth}/info/camera_info", 0, WIDE, "Brown Conrady", frame="")
        bag.write(f"{colour}/tf/0", 0, bag.transform(CAMERA_FROM_DEPTH))
        bag.write(f"{depth}/tf/0", 0, bag.transform(np.eye(4)))
        for seconds in (0, 1):
            bag.image(f"{colour}/image/data", seconds, PICTURE + np.uint8([9, 0, 0]), "rgb8", "0", edit=with_units(0))
            bag.image(f"{depth}/image/data", seconds, raw, "mono16", "0", edit=with_units(0.00025))
    _, frame = bag.frames()
    assert (frame.image[0, 0].tolist(), frame.camera, caplog.messages) == ([0, 0, 9], CAMERA, [])
    assert_is_the_wall(frame.depth)
