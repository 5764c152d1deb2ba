"""Rigid transforms as 4 x 4 matrices, named `a_from_b`."""

import numpy as np

from roombox.errors import InputError


def pose_of(rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position
    return pose


def inverse(pose: np.ndarray) -> np.ndarray:
    return pose_of(pose[:3, :3].T, -pose[:3, 3] @ pose[:3, :3])


def as_pose(value: object, name: str) -> np.ndarray:
    """A checked copy of a caller's pose."""
    try:
        pose = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a 4x4 matrix of numbers: {error}") from error
    if pose.shape != (4, 4):
        raise InputError(f"{name} must be a 4x4 matrix, not one of shape {pose.shape}")
    if not np.isfinite(pose).all():
        raise InputError(f"{name} holds NaN or infinity: pass None for a frame that has no pose")
    if np.abs(pose[3] - (0, 0, 0, 1)).max() > 1e-4:
        raise InputError(f"{name} must end in the row 0 0 0 1, not {pose[3]}: transpose a column-major matrix")
    rotation = pose[:3, :3]
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 1e-2 or np.linalg.det(rotation) < 0:
        raise InputError(f"{name} scales or mirrors: give a right-handed rotation and a translation in metres")
    return pose
