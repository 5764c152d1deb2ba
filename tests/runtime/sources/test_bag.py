import sys
from contextlib import closing

import cv2
import numpy as np
import pytest

import roombox
from roombox.commands.main import main
from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.geometry.poses import pose_of
from roombox.ros import depth_from_message
from roombox.sources.bag_file import BagFile
from roombox.sources.open import open_source

START = 1_700_000_000
CAMERA = Camera(64, 48, 60, 61, 31.5, 23.5, (0,) * 5)
BASE_FROM_CAMERA = pose_of(np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]), (0.2, 0.05, 1.1))
PICTURE = np.full((48, 64, 3), (10, 20, 30), np.uint8)


def turned(yaw, position):
    return pose_of(cv2.Rodrigues(np.array([0, 0, float(yaw)]))[0], position)


def frames_of(path, **options):
    with closing(open_source(path, **options)) as source:
        return list(source)


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_pictures_get_the_calibration_depth_and_pose_of_their_moment(record, kind):
    with record(kind) as bag:
        for seconds in (0, 1, 2):
            bag.tf("/tf", seconds, "map", "odom", turned(0, (9, 9, 0)))
            bag.tf("/tf", seconds, "/odom", "base_link", turned(seconds, (seconds, 0, 0)), late=0.1)
            bag.image("/cam/image_raw", seconds + 0.25, PICTURE)
            bag.image("/a_depth", seconds + 0.25, np.ones((48, 64), np.uint16), "16UC1", frame="elsewhere")
            bag.image("/b_depth", seconds + 0.25, np.ones((48, 48), np.uint16), "16UC1")
            if seconds != 1:
                bag.image("/depth", seconds + 0.255, np.full((24, 32), 1000 + seconds, np.uint16), "16UC1", late=0.2)
        bag.info("/cam/camera_info", 9, CAMERA)
        bag.tf("/tf_static", 9, "base_link", "camera", BASE_FROM_CAMERA)
    first, second, third = frames = frames_of(bag.path)
    assert [frame.timestamp - START for frame in frames] == pytest.approx([0.25, 1.25, 2.25])
    assert {frame.camera for frame in frames} == {CAMERA}
    np.testing.assert_array_equal(first.image, PICTURE)
    np.testing.assert_allclose(second.world_from_camera, turned(1.25, (1.25, 0, 0)) @ BASE_FROM_CAMERA, atol=1e-5)
    np.testing.assert_allclose(first.gravity, (0, 1, 0), atol=1e-9)
    assert third.world_from_camera is None
    assert second.depth is None
    np.testing.assert_allclose(third.depth, np.full((24, 32), 1.002))
    in_map = frames_of(bag.path, odom_frame="map")[0].world_from_camera
    np.testing.assert_allclose(in_map[:3, 3] - first.world_from_camera[:3, 3], (9, 9, 0))


def test_a_walk_gives_its_room_in_the_odom_frame(record, tmp_path, rendered_walk):
    odom_from_scene = turned(0.7, (3, -2, 0))
    with record("mcap") as bag:
        bag.tf("/tf_static", 0, "base_link", "camera", BASE_FROM_CAMERA)
        for number, (image, pose) in enumerate(zip(rendered_walk.images, rendered_walk.room_from_cameras, strict=True)):
            bag.info("/cam/camera_info", number / 10, rendered_walk.camera)
            bag.image("/cam/image_raw", number / 10, image)
            odom_from_base = odom_from_scene @ pose @ np.linalg.inv(BASE_FROM_CAMERA)
            bag.tf("/tf", number / 10, "odom", "base_link", odom_from_base, late=0.03)
    command = ["run", str(bag.path), "--threads=1", "--camera-height=1.4"]
    assert main([*command, f"--save-room={tmp_path}/room.json"]) == 0
    room = roombox.Room.load(tmp_path / "room.json")
    corners = np.concatenate([face.corners for face in room.faces])
    scene_from_room = np.linalg.inv(odom_from_scene) @ room.world_from_room
    corners = corners @ scene_from_room[:3, :3].T + scene_from_room[:3, 3]
    tolerance = 0.12 * rendered_walk.size.max()
    np.testing.assert_allclose(corners.min(axis=0), 0, atol=tolerance)
    np.testing.assert_allclose(corners.max(axis=0), rendered_walk.size, atol=tolerance)
    assert np.abs(scene_from_room[:3, :3]).max(axis=0).min() > np.cos(np.radians(3))
    assert main([*command, f"--room={tmp_path}/room.json", f"--save-room={tmp_path}/again.json"]) == 0
    assert roombox.Room.load(tmp_path / "again.json").id == room.id


def test_several_colour_topics_are_listed(record):
    with record("db3") as bag:
        bag.image("/left/image", 0, PICTURE)
        bag.image("/right/image", 0, PICTURE + 1)
    with pytest.raises(InputError, match=r"--topic.*/left/image, /right/image"):
        open_source(bag.path)
    with pytest.raises(InputError, match=r"no picture topic /rear\. Choose from: /left/image"):
        open_source(bag.path, topic="/rear")
    assert frames_of(bag.path, topic="right/image")[0].image.max() == 31


def test_poses_that_never_reach_the_camera_are_reported(record, caplog):
    with record("db3") as bag:
        bag.image("/image", 0, PICTURE)
        bag.tf("/tf", 0, "odom", "base_link", np.eye(4))
    assert frames_of(bag.path)[0].world_from_camera is None
    assert "does not join the camera" in caplog.text


def test_a_static_transform_is_a_pose_only_when_its_frame_is_named(record):
    with record("db3") as bag:
        bag.tf("/tf_static", 0, "map", "camera", BASE_FROM_CAMERA)
        bag.image("/image", 0, PICTURE)
    assert frames_of(bag.path)[0].world_from_camera is None
    np.testing.assert_allclose(frames_of(bag.path, odom_frame="map")[0].world_from_camera, BASE_FROM_CAMERA, atol=1e-9)


@pytest.mark.parametrize(("pose", "warnings"), [(np.eye(4), 1), (BASE_FROM_CAMERA, 0)], ids=["body", "optical"])
def test_a_frame_that_is_not_optical_is_reported_once(record, caplog, pose, warnings):
    with record("db3") as bag:
        for seconds in (0, 1):
            bag.tf("/tf", seconds, "odom", "camera", pose)
            bag.image("/image", seconds, PICTURE)
    frames_of(bag.path)
    assert caplog.text.count("no optical frame") == warnings


def test_a_calibration_that_cannot_be_used_does_not_end_the_run(record, caplog):
    with record("db3") as bag:
        for seconds in (0, 1):
            bag.info("/camera_info", seconds, CAMERA, "double_sphere")
            bag.image("/image", seconds, PICTURE)
    assert [frame.camera for frame in frames_of(bag.path)] == [None, None]
    assert caplog.text.count("sphere' is not supported") == 1


@pytest.mark.parametrize(
    "name",
    ["ros1_ctu/compressed.bag", "ros2_ctu_converted_mcap", "ros2_ctu_converted_mcap/ros2_ctu_converted_mcap.mcap"],
)
def test_real_bags_hold_the_same_colour_picture(shared_data, name):
    bags = shared_data / "cameras/bags"
    (raw,), (other,) = frames_of(bags / "ros1_ctu/raw.bag"), frames_of(bags / name)
    assert raw.image.shape == (480, 640, 3)
    assert raw.image[0, 0].tolist() == [92, 95, 93]
    assert cv2.absdiff(cv2.blur(raw.image, (8, 8)), cv2.blur(other.image, (8, 8))).mean() < 2
    assert (other.timestamp, other.camera, other.depth) == (raw.timestamp, None, None)


def test_real_depth_reads_alike_raw_and_compressed(shared_data):
    depths = []
    for name, ending in (("raw", ""), ("compressed", "/compressed"), ("compressedDepth", "/compressedDepth")):
        with closing(BagFile(shared_data / f"cameras/bags/ros1_ctu/{name}.bag")) as bag:
            depths.append(depth_from_message(bag.first(f"/spot/depth/frontleft/image{ending}")))
    assert 0.3 < np.nanmedian(depths[0]) < 5
    np.testing.assert_array_equal(depths[1:], [depths[0]] * 2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ros1_ctu/compressedDepth.bag", "no colour or grey picture, only depth"),
        ("ros2_ait_images", "no usable picture.*2x2"),
        ("ros2_ait_images/images.bag_0.db3", "no usable picture.*2x2"),
    ],
)
def test_real_bags_without_a_usable_picture_say_so(shared_data, name, message):
    with pytest.raises(InputError, match=message):
        frames_of(shared_data / "cameras/bags" / name)


def test_metadata_that_stands_for_a_huge_tree_is_refused(record):
    with record("db3") as bag:
        bag.image("/image", 0, PICTURE)
    metadata = bag.path / "metadata.yaml"
    chain = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(12))
    metadata.write_text(chain + metadata.read_text())
    with pytest.raises(InputError, match="aliases"):
        bag.frames()


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    (tmp_path / "a.bag").write_bytes(b"#ROSBAG")
    with pytest.raises(InputError, match="`bags` extra"):
        open_source(tmp_path / "a.bag")
