"""Whether the focal length that was given is the one under which the pictures' lines are square to one another."""

import logging

import numpy as np

from roombox.geometry.poses import rotation_between, rotation_matrix
from roombox.layout.lines import Lines
from roombox.mapping.orientation import agreement, fit_rotation, turned

_log = logging.getLogger(__name__)
_FACTORS = np.array([1, 0.5, 0.7, 1.4, 2])
_LOOKS, _BETTER = 12, 0.02


class LensCheck:
    def __init__(self) -> None:
        self._scores: list[list[float]] = []
        self._done = False

    def look(self, lines: Lines, intrinsics: np.ndarray, rotation: np.ndarray) -> None:
        """Take one of the first few views. After the last, warn if another focal length suits them clearly better."""
        if self._done:
            return
        self._scores.append([_squareness(lines, intrinsics, rotation, factor) for factor in _FACTORS])
        gains = np.array(self._scores) - np.array(self._scores)[:, :1]
        self._done = len(gains) == _LOOKS or (len(gains) >= _LOOKS // 3 and gains.mean(axis=0)[1:].max() < -_BETTER)
        # Now and then a fit settles on the wrong axes, which would drag a mean.
        scores = np.median(gains, axis=0)
        if len(self._scores) == _LOOKS and scores.max() > 2 * _BETTER:
            _log.warning(
                "the picture's lines suit a %s focal length than the camera's: "
                "check that the calibration is this camera's, in this mode",
                "longer" if _FACTORS[scores.argmax()] > 1 else "shorter",
            )


def _squareness(lines: Lines, intrinsics: np.ndarray, rotation: np.ndarray, factor: float) -> float:
    # The vanishing points stay where they are in the picture.
    start = rotation_between(rotation * (1, 1, factor), np.eye(3))
    planes = turned(lines.planes(intrinsics * (factor, factor, 1, 1)), start)
    return float(agreement(planes, rotation_matrix(fit_rotation(planes, 0.1**2 * np.eye(3), 0.003)[0]), 0.015))
