import cv2
import numpy as np
import pytest
import yaml

from roombox import Camera, InputError, StereoRig
from roombox.geometry.camera_files import write_camera
from roombox.geometry.poses import pose_of
from roombox.stereo.rectify import Rectifier
from roombox.stereo.rows import align_rows

LEFT = Camera(320, 240, 250, 252, 158, 121, (-0.2, 0.05, 0.001, 0, 0))
RIGHT = Camera(320, 240, 255, 254, 163, 117, (-0.18, 0.04, 0, 0.001, 0))
ROTATION, SHIFT = cv2.Rodrigues(np.array([0.02, -0.03, 0.01]))[0], np.array([[-0.1], [0.003], [0.002]])
POSE = pose_of(ROTATION, SHIFT.ravel())


def write_opencv(path, **matrices):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, matrix in matrices.items():
        storage.write(name, np.array(matrix))
    storage.release()
    return path


@pytest.fixture
def ros_files(tmp_path):
    lenses = [part for camera in (LEFT, RIGHT) for part in (camera.matrix, np.array(camera.distortion))]
    found = cv2.stereoRectify(*lenses, LEFT.size, ROTATION, SHIFT)
    paths = tmp_path / "left.yaml", tmp_path / "right.yaml"
    for path, camera, turn, projection in zip(paths, (LEFT, RIGHT), found[:2], found[2:4], strict=True):
        write_camera(camera, path, "camera")
        document = yaml.safe_load(path.read_text())
        document["rectification_matrix"]["data"] = turn.ravel().tolist()
        document["projection_matrix"]["data"] = projection.ravel().tolist()
        path.write_text(yaml.safe_dump(document))
    return paths


def test_ros_files(ros_files):
    rig = StereoRig.load(*ros_files)
    assert (rig.left, rig.right) == (LEFT, RIGHT)
    np.testing.assert_allclose(rig.right_from_left, POSE, atol=1e-9)
    rectified = StereoRig.load(*ros_files, rectified=True)
    assert not rectified.left.distorted
    np.testing.assert_allclose(rectified.right_from_left, pose_of(np.eye(3), (-rig.baseline, 0, 0)), atol=1e-9)
    with pytest.raises(InputError, match="left file first"):
        StereoRig.load(*ros_files[::-1])
    with pytest.raises(InputError, match="second camera"):
        StereoRig.load(ros_files[0])


def test_opencv_files(tmp_path):
    lenses = {"M1": LEFT.matrix, "D1": [LEFT.distortion], "M2": RIGHT.matrix, "D2": [RIGHT.distortion]}
    inner, outer = write_opencv(tmp_path / "in.yml", **lenses), write_opencv(tmp_path / "ex.yml", R=ROTATION, T=SHIFT)
    rig = StereoRig.load(inner, outer, size=LEFT.size)
    assert (rig.left, rig.right) == (LEFT, RIGHT)
    np.testing.assert_allclose(rig.right_from_left, POSE)
    with pytest.raises(InputError, match="in metres"):
        StereoRig.load(write_opencv(tmp_path / "mm.xml", **lenses, R=ROTATION, T=1000 * SHIFT), size=LEFT.size)


def test_kalibr_chains(tmp_path, shared_data):
    entry = {"camera_model": "pinhole", "distortion_model": "none", "intrinsics": [9, 9, 5, 5], "resolution": [32, 24]}
    (tmp_path / "chain.yaml").write_text(yaml.safe_dump({"cam0": entry, "cam1": entry | {"T_cn_cnm1": POSE.tolist()}}))
    np.testing.assert_allclose(StereoRig.load(tmp_path / "chain.yaml").right_from_left, POSE)
    fisheye = StereoRig.load(shared_data / "cameras/kalibr/tum_vi_kalibr_imucam_chain.yaml")
    assert fisheye.right_position[0] == pytest.approx(0.101, abs=0.001)


def test_real_pairs_line_up_once_rectified(shared_data):
    folders = [shared_data / "stereo/euroc" / name for name in ("cam0", "cam1")]
    rig = StereoRig.load(*(folder / "sensor.yaml" for folder in folders))
    chain = StereoRig.load(shared_data / "cameras/kalibr/euroc_mav_kalibr_imucam_chain.yaml")
    np.testing.assert_allclose(rig.right_from_left, chain.right_from_left, atol=1e-6)
    views = [cv2.imread(str(min(folder.glob("*.jpg")))) for folder in folders]
    assert 0 < align_rows(*Rectifier(rig, rig.left.size).views(*views))[1] < 0.25


@pytest.mark.parametrize("shift", [(-0.1, 0.003, 0.002), (0, -0.1, 0)], ids=["level", "stacked"])
def test_a_point_lands_on_one_row_at_the_disparity_of_its_depth(shift):
    rig, point = StereoRig(LEFT, RIGHT, pose_of(ROTATION, shift)), np.array([0.4, -0.3, 1.5])
    y, x = np.indices((240, 320))
    spots = LEFT.pixels(point), RIGHT.pixels(rig.right_from_left[:3] @ (*point, 1))
    views = [(255 * np.exp(-((x - u) ** 2 + (y - v) ** 2) / 8)).astype(np.uint8) for u, v in spots]
    rectifier = Rectifier(rig, LEFT.size)
    left, right = (np.array([m["m10"], m["m01"]]) / m["m00"] for m in map(cv2.moments, rectifier.views(*views)))
    depth = point @ rectifier.left_from_rectified[:, 2]
    np.testing.assert_allclose(left - right, (rectifier.camera.fx * rig.baseline / depth, 0), atol=0.1)
