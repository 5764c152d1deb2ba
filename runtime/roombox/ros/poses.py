"""4 x 4 matrices from geometry_msgs."""

from __future__ import annotations

from typing import Any

import numpy as np

from roombox.errors import InputError
from roombox.poses import pose_of


def matrix_from_message(message: Any) -> np.ndarray:
    """From a Transform or Pose, stamped or not. For a tf2 transform, that is parent from child."""
    message = getattr(message, "transform", None) or getattr(message, "pose", message)
    if hasattr(message, "translation"):
        place, turn = message.translation, message.rotation
    else:
        place, turn = message.position, message.orientation
    values = np.array([place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w], dtype=float)
    length = np.linalg.norm(values[3:])
    if not (np.isfinite(values).all() and length > 0):
        raise InputError(f"a pose holds {values.tolist()}: publish a finite position and a unit quaternion")
    x, y, z, w = values[3:] / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return pose_of(np.eye(3) + 2 * (w * cross + cross @ cross), values[:3])
