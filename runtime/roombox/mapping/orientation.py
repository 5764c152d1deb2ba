"""How the map's axes lie: along the vanishing directions of the pictures' straight lines.

Lines are N x 7 here: the normal of the plane through each and the camera, the ray to its middle, and its weight.
"""

from collections import deque

import numpy as np

from roombox.geometry.poses import rotation_matrix, rotation_vector
from roombox.layout.motion import CROSS

_LINE_SIGMA = 0.02
"""Radians by which a line of weight 1 misses its vanishing point."""
_POOLED_LINES = 48
_YAWS = np.array([rotation_matrix(np.array([0, 0, yaw])) for yaw in np.radians(np.arange(-45, 45, 3.0))])
_WIDE = 0.1**2 * np.eye(3)


def turned(lines: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    return np.column_stack([(lines[:, :6].reshape(-1, 3) @ rotation.T).reshape(-1, 6), lines[:, 6]])


def _misses(lines: np.ndarray, rotations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """... x 3 x N: the angle by which each line, once turned, misses each axis; and the sine of its way to it."""
    reach = np.sqrt(np.maximum(1 - (rotations @ lines[:, 3:6].T) ** 2, 0.04))
    return rotations @ lines[:, :3].T / reach, reach


def agreement(lines: np.ndarray, rotations: np.ndarray, tolerance: float = 0.03) -> np.ndarray:
    """The share of the lines that run along an axis, for each of ... x 3 x 3 rotations. Chance gives about 0.1."""
    misses = np.abs(_misses(lines, rotations)[0]).min(axis=-2)
    return np.maximum(1 - (misses / (2 * tolerance)) ** 2, 0) ** 2 @ lines[:, 6] / (lines[:, 6].sum() + 3)


def fit_rotation(lines: np.ndarray, covariance: np.ndarray, slack: float) -> tuple[np.ndarray, np.ndarray]:
    """The turn that squares lines to the axes, given its prior covariance; and the information that they hold."""
    turn, prior, each = np.zeros(3), np.linalg.inv(covariance), np.arange(len(lines))
    widest = float(np.clip(np.sqrt(np.trace(covariance)), 0.025, 0.12))
    for tolerance in np.geomspace(widest, 0.02, 2 if widest < 0.04 else 5):
        rotation = rotation_matrix(turn)
        misses, reach = _misses(lines, rotation)
        axis = np.abs(misses).argmin(axis=0)
        jacobian = -(CROSS[axis] @ (lines[:, :3] @ rotation.T)[:, :, None])[..., 0] / reach[axis, each, None]
        pull = jacobian.T * (lines[:, 6] / _LINE_SIGMA**2 / (1 + (misses[axis, each] / tolerance) ** 2) ** 2)
        information = pull @ jacobian
        slackened = np.linalg.inv(np.eye(3) + information * slack**2)
        turn = np.linalg.solve(
            slackened @ information + prior, slackened @ (information @ turn - pull @ misses[axis, each])
        )
    return turn, slackened @ information


class LinePool:
    """Recent keyframes' lines in the map's axes. Together they outvote a sofa that stands askew."""

    def __init__(self) -> None:
        self._batches: deque[np.ndarray] = deque(maxlen=20)

    def __len__(self) -> int:
        return len(self._batches)

    def add(self, lines: np.ndarray) -> None:
        self._batches.append(lines[np.argsort(-lines[:, 6], kind="stable")[:_POOLED_LINES]])

    def turn(self, rotation: np.ndarray) -> None:
        for index, lines in enumerate(self._batches):
            self._batches[index] = turned(lines, rotation)

    def clear(self) -> None:
        self._batches.clear()

    def search(self, recent: int, proposals: list[np.ndarray]) -> tuple[np.ndarray, float, float]:
        """The best turn of the map, from any heading or a proposed rotation; its agreement, and that of no turn."""
        lines = np.concatenate(list(self._batches)[-recent:])
        starts = [_YAWS[agreement(lines, _YAWS, 0.04).argmax()], *proposals]
        found = np.array([rotation_matrix(fit_rotation(turned(lines, r), _WIDE, 0.003)[0]) @ r for r in starts])
        scores = agreement(lines, np.concatenate([found, np.eye(3)[None]]))
        return rotation_vector(found[scores[:-1].argmax()]), float(scores[:-1].max()), float(scores[-1])


def quarter_turns(count: int) -> np.ndarray:
    return rotation_matrix(np.array([0, 0, count * np.pi / 2]))


def nearest_quarter_turn(rotation: np.ndarray, other: np.ndarray) -> int:
    """How many quarter turns about z take one room-from-camera rotation nearest to another."""
    turn = other @ rotation.T
    return round(np.arctan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1]) / (np.pi / 2)) % 4
