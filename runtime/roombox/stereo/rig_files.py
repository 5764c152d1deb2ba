"""Stereo calibrations: the two cameras that `camera_files` finds, and where each tool says the second one is."""

import os

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.geometry.camera_files.fields import Fields, Sections, cameras_in
from roombox.geometry.camera_files.intrinsics import camera_from_fields, camera_from_matrix
from roombox.geometry.camera_files.lens import stated_model
from roombox.geometry.camera_files.reader import blaming, cameras_at, read_sections
from roombox.geometry.poses import as_pose, inverse, pose_of

Parts = tuple[Camera, Camera, np.ndarray]
"""The left and right cameras, and right_from_left."""

_PROJECTION, _RECTIFICATION = ("projectionmatrix", "projection", "p"), ("rectificationmatrix", "rectification", "r")
_NO_SECOND_CAMERA = (
    "it does not say where the second camera is: give a calibration of both cameras together, "
    "such as a Kalibr chain, the left and the right ROS or EuRoC file, or OpenCV's M1, D1, M2, D2, R and T"
)


def read_rig(
    path: str | os.PathLike[str], second: str | os.PathLike[str] | None, size: tuple[int, int] | None, rectified: bool
) -> Parts:
    files = [read_sections(name) for name in (path, second) if name is not None]
    with blaming(path if second is None else f"{path} with {second}"):
        found = _cameras(files, size)
        if len(found) == 1 or stated_model(found[0]) == "rectified":
            return _from_baseline(found[0], camera_from_fields(found[0], size))
        left, right = (camera_from_fields(each, size) for each in found)
        if all(each.find(_PROJECTION) for each in found):
            return _from_ros(found, (left, right), rectified)
        if rectified:
            raise InputError("it has no projection matrices to describe rectified pictures: give the raw pictures")
        return left, right, as_pose(_right_from_left(*found), "the second camera's pose")


def _cameras(files: list[Sections], size: tuple[int, int] | None) -> list[Fields]:
    """One from each file, or the first two of all, since OpenCV's sample puts R and T in a file of their own."""
    if len(files) == 2 and all(len(cameras_in(each)) == 1 for each in files):
        return [cameras_at(each, size)[0] for each in files]
    first, last = files[0], files[-1]
    return cameras_at({place: first.get(place, {}) | last.get(place, {}) for place in first | last}, size)[:2]


def _right_from_left(left: Fields, right: Fields) -> np.ndarray:
    if "tcncnm1" in right.entries:  # Kalibr's T_cn_cnm1.
        return _pose(right, "tcncnm1")
    if key := right.find(("tc1c2", "tlr")):  # ORB-SLAM3's Stereo.T_c1_c2 and Tlr.
        return inverse(_pose(right, key))
    if mode := right.zed_mode:
        baseline, ty, tz, *turn = (
            right.number((name + mode, name)) if name == "baseline" or right.find((name + mode, name)) else 0.0
            for name in ("baseline", "ty", "tz", "rx", "cv", "rz")
        )
        return pose_of(cv2.Rodrigues(np.array(turn))[0], np.array([-baseline, ty, tz]) / 1000)
    if "t" in right.entries:
        turn = right.numbers("r", 9, 3)
        rotation = cv2.Rodrigues(np.array(turn))[0] if len(turn) == 3 else np.reshape(turn, (3, 3))
        return pose_of(rotation, np.array(right.numbers("t", 3)))
    return inverse(_body_from_camera(right)) @ _body_from_camera(left)


def _body_from_camera(fields: Fields) -> np.ndarray:
    """EuRoC's T_BS, Kalibr's T_imu_cam or T_cam_imu, or VINS-Fusion's body_T_cam0."""
    key = fields.find(("tbs", "timucam", "tcamimu", f"bodyt{fields.name}"))
    if key is None:
        raise InputError(_NO_SECOND_CAMERA)
    return inverse(_pose(fields, key)) if key == "tcamimu" else _pose(fields, key)


def _pose(fields: Fields, key: str) -> np.ndarray:
    rows = np.reshape(fields.numbers(key, 16, 12), (-1, 4))
    return as_pose(rows if len(rows) == 4 else pose_of(rows[:, :3], rows[:, 3]), key)


def _from_baseline(fields: Fields, camera: Camera) -> Parts:
    """ORB-SLAM describes rectified pictures by one camera, and Stereo.b in metres or Camera.bf in metres x fx."""
    key = fields.find(("b", "bf"))
    if key is None or camera.distorted:
        raise InputError(_NO_SECOND_CAMERA)
    baseline = fields.number((key,)) / (camera.fx if key == "bf" else 1)
    return camera, camera, pose_of(np.eye(3), np.array([-baseline, 0, 0]))


def _from_ros(found: list[Fields], cameras: tuple[Camera, Camera], rectified: bool) -> Parts:
    projections = [np.reshape(each.numbers(each.need(_PROJECTION), 12), (3, 4)) for each in found]
    if projections[0][:, 3].any() or not projections[1][:, 3].any():
        raise InputError(
            "the baseline belongs in the last column of the second camera's projection matrix: "
            "give the left file first, from a calibration of both cameras together"
        )
    shift = pose_of(np.eye(3), np.linalg.solve(projections[1][:, :3], projections[1][:, 3]))
    if rectified:
        left, right = (
            camera_from_matrix(camera.size, projection[:, :3].ravel().tolist(), (), "none")
            for camera, projection in zip(cameras, projections, strict=True)
        )
        return left, right, shift
    rectified_from_left, rectified_from_right = (
        pose_of(np.reshape(each.numbers(each.need(_RECTIFICATION), 9), (3, 3)), np.zeros(3)) for each in found
    )
    return *cameras, as_pose(inverse(rectified_from_right) @ shift @ rectified_from_left, "the second camera's pose")
