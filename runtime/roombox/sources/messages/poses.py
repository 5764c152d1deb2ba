"""4 x 4 matrices from geometry_msgs."""

from __future__ import annotations

from typing import Any

import numpy as np

from roombox.errors import InputError
from roombox.geometry.poses import pose_of
from roombox.geometry.quaternions import rotation_of

_LARGEST = 1e9


def matrix_from_message(message: Any) -> np.ndarray:
    """From a Transform or Pose, stamped or not. For a tf2 transform, that is parent from child."""
    message = getattr(message, "transform", None) or getattr(message, "pose", message)
    if hasattr(message, "translation"):
        place, turn = message.translation, message.rotation
    else:
        place, turn = message.position, message.orientation
    values = np.array([place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w], dtype=float)
    if not ((np.abs(values) < _LARGEST).all() and np.abs(values[3:]).max() > 1 / _LARGEST):
        raise InputError(f"a pose holds {values.tolist()}: publish a finite position and a unit quaternion")
    return pose_of(rotation_of(values[3:]), values[:3])
