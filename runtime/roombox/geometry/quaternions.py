"""Rotations as unit quaternions, in the order (x, y, z, w)."""

import cv2
import numpy as np


def quaternion_of(rotation: np.ndarray) -> np.ndarray:
    """Of a 3 x 3 rotation; the one of the two whose w is not negative."""
    vector = cv2.Rodrigues(rotation)[0].ravel()
    angle = np.linalg.norm(vector)
    return np.append(vector * np.sinc(angle / (2 * np.pi)) / 2, np.cos(angle / 2))


def rotation_of(quaternion: np.ndarray) -> np.ndarray:
    """The 3 x 3 rotation of a quaternion of any length but 0."""
    x, y, z, w = quaternion / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross)
