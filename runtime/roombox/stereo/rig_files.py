"""Stereo calibrations as Kalibr, EuRoC, ROS and OpenCV write them."""

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from roombox.camera import Camera
from roombox.camera_files import camera_from_document, camera_from_matrix, numbers_in, read_document, reading
from roombox.errors import InputError
from roombox.poses import inverse, pose_of

Document = dict[str, Any]
Parts = tuple[Camera, Camera, np.ndarray]
"""The left and right cameras, and right_from_left."""

_FORMATS = "give a Kalibr chain, the left and the right ROS or EuRoC file, or OpenCV's M1, D1, M2, D2, R and T"


def read_rig(
    path: str | os.PathLike[str], second: str | os.PathLike[str] | None, size: tuple[int, int] | None, rectified: bool
) -> Parts:
    documents = []
    for name in (path,) if second is None else (path, second):
        with reading(name, _FORMATS):
            documents.append(read_document(Path(name)))
    with reading(path if second is None else f"{path} with {second}", _FORMATS):
        if second is not None and all("projection_matrix" in each or "p" in each for each in documents):
            return _from_ros(documents, size, rectified)
        if rectified:
            raise InputError("only a pair of ROS files describes rectified pictures: give the raw pictures")
        if second is not None and all("t_bs" in each for each in documents):
            return _from_euroc(documents)
        merged = {key: value for each in documents for key, value in each.items()}
        if "cam0" not in merged and "t" not in merged:
            raise InputError(f"it does not say where the second camera is: {_FORMATS}")
        left, right = (camera_from_document(merged, index, size) for index in range(2))
        return left, right, _kalibr_pose(merged["cam0"], merged["cam1"]) if "cam0" in merged else _opencv_pose(merged)


def _kalibr_pose(left: Document, right: Document) -> np.ndarray:
    if "T_cn_cnm1" in right:
        return np.array(right["T_cn_cnm1"], dtype=float)
    left_from_imu, right_from_imu = (
        inverse(np.array(each["T_imu_cam"], dtype=float)) if "T_imu_cam" in each else np.array(each["T_cam_imu"], float)
        for each in (left, right)
    )
    return right_from_imu @ inverse(left_from_imu)


def _opencv_pose(document: Document) -> np.ndarray:
    turn = np.array(numbers_in(document["r"]))
    rotation = cv2.Rodrigues(turn)[0] if len(turn) == 3 else turn.reshape(3, 3)
    return pose_of(rotation, np.reshape(numbers_in(document["t"]), 3))


def _from_euroc(documents: list[Document]) -> Parts:
    """Each file is one camera of a Kalibr chain, under slightly other names."""
    cameras = []
    for each in documents:
        model = each["distortion_model"].replace("radial-tangential", "radtan")
        entry = each | {"distortion_model": model, "distortion_coeffs": each["distortion_coefficients"]}
        cameras.append(camera_from_document({"cam0": entry}, 0, None))
    body_from_left, body_from_right = (np.reshape(numbers_in(each["t_bs"]), (4, 4)) for each in documents)
    return cameras[0], cameras[1], inverse(body_from_right) @ body_from_left


def _from_ros(documents: list[Document], size: tuple[int, int] | None, rectified: bool) -> Parts:
    cameras = [camera_from_document(each, 0, size) for each in documents]
    projections = [np.reshape(numbers_in(each.get("p") or each["projection_matrix"]), (3, 4)) for each in documents]
    if projections[0][:, 3].any() or not projections[1][:, 3].any():
        raise InputError(
            "the baseline belongs in the last column of the second file's projection matrix: "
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
        pose_of(np.reshape(numbers_in(each.get("r") or each["rectification_matrix"]), (3, 3)), np.zeros(3))
        for each in documents
    )
    return cameras[0], cameras[1], inverse(rectified_from_right) @ shift @ rectified_from_left
