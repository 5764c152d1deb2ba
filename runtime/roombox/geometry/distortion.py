"""OpenCV's lens polynomials, made one-to-one.

Far from the axis a fitted polynomial turns back, and would draw a wall beside the camera into the middle of the
picture. Past the radius where it flattens, it is continued in a straight line instead.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

_WIDEST_PINHOLE_RADIUS = 6.0  # 80 degrees off the axis.
_LEAST_SLOPE = 0.03
_TABLE_LENGTH = 2048
_MOST_ROUNDS = 12
_TOLERANCE = 1e-9


class Distortion:
    """Moves ... x 2 points: (x/z, y/z) for a pinhole; for a fisheye, the angle off the axis along its direction."""

    def __init__(
        self, numerator: Sequence[float], denominator: Sequence[float], skew: Sequence[float], widest: float
    ) -> None:
        self._numerator, self._denominator, self._skew = [*numerator[::-1], 1], [*denominator[::-1], 1], skew
        radii = np.linspace(0, widest, _TABLE_LENGTH)
        bent = radii * self._gain(radii**2)
        flat = np.flatnonzero(~(np.diff(bent) > _LEAST_SLOPE * radii[1]))
        count = max(flat[0] + 1, 2) if len(flat) else _TABLE_LENGTH
        self._radii, self._bent = radii[:count], bent[:count]

    @staticmethod
    def pinhole(coefficients: Sequence[float]) -> Distortion:
        k1, k2, p1, p2, k3, k4, k5, k6, *prism = [*coefficients, *[0.0] * (12 - len(coefficients))]
        return Distortion((k1, k2, k3), (k4, k5, k6), (p1, p2, *prism), _WIDEST_PINHOLE_RADIUS)

    @staticmethod
    def fisheye(coefficients: Sequence[float]) -> Distortion:
        return Distortion(coefficients, (), (0.0,) * 6, np.pi)

    def apply(self, points: np.ndarray) -> np.ndarray:
        excess = np.maximum(np.hypot(points[..., 0], points[..., 1]) / self._radii[-1], 1)
        x, y = points[..., 0] / excess, points[..., 1] / excess
        square = x * x + y * y
        p1, p2, s1, s2, s3, s4 = self._skew
        gain = self._gain(square) + 2 * (p1 * y + p2 * x)
        moved = x * gain + square * (p2 + s1 + s2 * square), y * gain + square * (p1 + s3 + s4 * square)
        return np.stack(moved, axis=-1) * excess[..., None]

    def undo(self, points: np.ndarray) -> np.ndarray:
        """Inverts the radial part by table, and feeds what that misses back in."""
        aim = points
        for _ in range(_MOST_ROUNDS):
            radius = np.clip(np.hypot(aim[..., :1], aim[..., 1:]), 1e-12, self._bent[-1])
            guess = aim * (np.interp(radius, self._bent, self._radii) / radius)
            miss = points - self.apply(guess)
            if not (np.abs(miss) > _TOLERANCE).any():
                break
            aim = aim + miss
        return guess

    def _gain(self, square: np.ndarray) -> np.ndarray:
        return np.polyval(self._numerator, square) / np.polyval(self._denominator, square)
