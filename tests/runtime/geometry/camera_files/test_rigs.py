"""Rigs from the formats that name their second camera in ways of their own."""

import cv2
import numpy as np
import pytest

from roombox import Camera, InputError, StereoRig
from roombox.geometry.poses import inverse, pose_of

LEFT = Camera(672, 376, 350, 352, 338, 181, (-0.2, 0.05, 0.001, 0, 0))
RIGHT = Camera(672, 376, 355, 354, 333, 187, (-0.18, 0.04, 0, 0.001, 0))
TURN, SHIFT = np.array([0.02, -0.03, 0.01]), np.array([-0.1, 0.003, 0.002])
POSE = pose_of(cv2.Rodrigues(TURN)[0], SHIFT)
BODY_FROM_LEFT = pose_of(cv2.Rodrigues(np.array([1.0, 0.5, 0]))[0], np.array([0.1, 0.2, 0.3]))
BODY_FROM_RIGHT = BODY_FROM_LEFT @ inverse(POSE)
SIZE = "Camera.width: 672\nCamera.height: 376\n"


def parts(camera, prefix="", between=": "):
    names = "fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3"
    values = *camera.intrinsics, *camera.distortion
    return "".join(f"{prefix}{name}{between}{value}\n" for name, value in zip(names, values, strict=True))


def matrix(name, values):
    return f"{name}: !!opencv-matrix\n   dt: d\n   data:{np.ravel(values).tolist()}\n"


def rectified_sides():
    lenses = [part for camera in (LEFT, RIGHT) for part in (camera.matrix, np.array(camera.distortion))]
    found = cv2.stereoRectify(*lenses, LEFT.size, POSE[:3, :3].copy(), SHIFT[:, None])
    return zip(("left", "right"), lenses[::2], lenses[1::2], found[:2], found[2:4], strict=True)


def ost():
    names, text = ("camera matrix", "distortion", "rectification", "projection"), ""
    for side, *matrices in rectified_sides():
        text += f"[image]\nwidth\n672\nheight\n376\n[narrow_stereo/{side}]\n"
        for name, values in zip(names, matrices, strict=True):
            text += f"{name}\n{' '.join(map(str, values.ravel()))}\n"
    return text


def orb_slam2():
    raw = (
        matrix(f"{side.upper()}.{name}", values)
        for side, *matrices in rectified_sides()
        for name, values in zip("KDRP", matrices, strict=True)
    )
    return SIZE + parts(Camera(672, 376, 300, 300, 330, 180, (0,) * 5), "Camera.") + "".join(raw)


FILES = {
    "ost": ost(),
    "orb-slam2": orb_slam2(),
    "orb-slam3": SIZE + parts(LEFT, "Camera1.") + parts(RIGHT, "Camera2.") + matrix("Stereo.T_c1_c2", inverse(POSE)),
    "early orb-slam3": SIZE + parts(LEFT, "Camera.") + parts(RIGHT, "Camera2.") + matrix("Tlr", inverse(POSE)[:3]),
    "opencv": SIZE
    + "".join(matrix(f"M{i}", each.matrix) + matrix(f"D{i}", each.distortion) for i, each in ((1, LEFT), (2, RIGHT)))
    + matrix("R", TURN)
    + matrix("T", SHIFT)
    + matrix("P1", np.ones((3, 4))),
    "zed": f"[LEFT_CAM_VGA]\n{parts(LEFT, between='=')}[RIGHT_CAM_VGA]\n{parts(RIGHT, between='=')}"
    "[STEREO]\nBaseline=100\nTY=3\nTZ=2\nCV_HD=0.5\nCV_VGA=-0.03\nRX_VGA=0.02\nRZ_VGA=0.01\n",
}


def check(rig):
    assert (rig.left, rig.right) == (LEFT, RIGHT)
    np.testing.assert_allclose(rig.right_from_left, POSE, atol=1e-9)


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_its_rig(tmp_path, name):
    (path := tmp_path / "rig").write_text(FILES[name])
    check(StereoRig.load(path))
    assert (Camera.load(path), Camera.load(path, 1)) == (LEFT, RIGHT)


def test_vins_fusion_names_a_file_for_each_camera(tmp_path):
    for name, camera in (("left.yaml", LEFT), ("right.yaml", RIGHT)):
        (tmp_path / name).write_text(f"model_type: PINHOLE\nprojection_parameters:\n{parts(camera, '   ')}")
    text = 'cam0_calib: "left.yaml"\ncam1_calib: "right.yaml"\nimage_width: 672\nimage_height: 376\n'
    text += matrix("body_T_cam0", BODY_FROM_LEFT) + matrix("body_T_cam1", BODY_FROM_RIGHT)
    (path := tmp_path / "config.yaml").write_text(text)
    check(StereoRig.load(path))
    assert Camera.load(path, 1) == RIGHT
    (tmp_path / "right.yaml").unlink()
    assert Camera.load(tmp_path / "left.yaml", size=LEFT.size) == LEFT
    with pytest.raises(InputError, match=r"cannot read .*right\.yaml"):
        StereoRig.load(path)


def test_euroc_files(tmp_path):
    for name, camera, pose in (("left", LEFT, BODY_FROM_LEFT), ("right", RIGHT, BODY_FROM_RIGHT)):
        (tmp_path / name).write_text(SIZE + parts(camera) + matrix("T_BS", pose))
    check(StereoRig.load(tmp_path / "left", tmp_path / "right"))


@pytest.mark.parametrize("baseline", ["Camera.bf: 35", "Stereo.b: 0.1"])
def test_orb_slams_rectified_pairs(tmp_path, baseline):
    ideal = Camera(672, 376, 350, 350, 330, 180, (0,) * 5)
    (path := tmp_path / "rig").write_text(SIZE + parts(ideal, "Camera.") + baseline)
    rig = StereoRig.load(path)
    assert rig.left == rig.right == ideal
    np.testing.assert_allclose(rig.right_position, (0.1, 0, 0))
    path.write_text(SIZE + parts(LEFT, "Camera.") + baseline)  # An RGB-D camera's imagined baseline.
    with pytest.raises(InputError, match="second camera"):
        StereoRig.load(path)


def test_orb_slam3_ignores_the_second_camera_of_a_rectified_pair(tmp_path):
    text = 'Camera.type: "Rectified"\nStereo.b: 0.1\n' + parts(LEFT, "Camera1.") + parts(RIGHT, "Camera2.")
    (path := tmp_path / "rig").write_text(SIZE + text)
    rig = StereoRig.load(path)
    assert (rig.right.fx, rig.baseline) == (LEFT.fx, 0.1)


@pytest.mark.parametrize("name", FILES)
def test_a_mangled_file_gives_a_rig_or_a_short_error(mangle, name):
    mangle(FILES[name].encode(), StereoRig.load)
