"""From a tracked room's frame to the true level frame."""

from collections.abc import Sequence

import numpy as np

from roombox import Room
from roombox.geometry.poses import inverse

_QUARTER_TURNS = np.array([np.linalg.matrix_power([[0, -1, 0], [1, 0, 0], [0, 0, 1]], n) for n in range(4)])


def true_from_room(room: Room, true_pose: np.ndarray) -> np.ndarray:
    return true_pose @ inverse(room.room_from_camera)


def transformed(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ pose[:3, :3].T + pose[:3, 3]


def degrees_of(rotations: np.ndarray) -> np.ndarray:
    """The angles of ... x 3 x 3 rotations. The sine keeps small ones right where a matrix was stored rounded."""
    sines = np.linalg.norm(rotations - rotations.swapaxes(-1, -2), axis=(-1, -2)) / np.sqrt(8)
    return np.degrees(np.arctan2(sines, (np.trace(rotations, axis1=-1, axis2=-2) - 1) / 2))


def rotation_errors(sightings: Sequence[tuple[Room, np.ndarray]]) -> np.ndarray:
    """Degrees, for each room and true pose. Each room id gets the one quarter turn that suits most of its frames."""
    turns = np.reshape([true_from_room(*sighting)[:3, :3] for sighting in sightings], (-1, 1, 3, 3))
    choices = degrees_of(_QUARTER_TURNS @ turns)
    ids, errors = np.array([room.id for room, _ in sightings]), np.zeros(len(sightings))
    for own in (ids == id for id in set(ids)):
        errors[own] = choices[own, np.bincount(choices[own].argmin(axis=1)).argmax()]
    return errors
