"""Rigid transforms as 4 x 4 matrices, named `a_from_b`."""

import cv2
import numpy as np

from roombox.errors import InputError


def pose_of(rotation: np.ndarray, position: np.ndarray) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position
    return pose


def inverse(pose: np.ndarray) -> np.ndarray:
    return pose_of(pose[:3, :3].T, -pose[:3, 3] @ pose[:3, :3])


def rigid(pose: np.ndarray) -> np.ndarray:
    """A nearly rigid pose made so. `inverse` transposes, so rounding errors would otherwise multiply."""
    rotation = pose[:3, :3]
    return pose_of(1.5 * rotation - 0.5 * rotation @ rotation.T @ rotation, pose[:3, 3])


def rotation_matrix(turn: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(turn)[0]


def rotation_vector(rotation: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(rotation)[0][:, 0]


def rotation_between(rays: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The rotation that best takes N x 3 directions to others."""
    rays, others = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (rays, others))
    left, _, right = np.linalg.svd(others.T @ rays)
    return left * (1, 1, np.linalg.det(left @ right)) @ right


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
