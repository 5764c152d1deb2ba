"""Finds places in a room where pieces fit."""

import math

import numpy as np

from .piece import Piece, bounds

_TRIES = 8


class FloorPlan:
    def __init__(self, rng: np.random.Generator, size: np.ndarray) -> None:
        self.rng = rng
        self.size = size
        self.rows: list[np.ndarray] = []
        self.obstacles = np.empty((0, 2, 3))

    def wall_length(self, wall: int) -> float:
        return float(self.size[1 - wall % 2])

    def on_wall(self, piece: Piece, wall: int, along: float = 0, gap: float = 0) -> np.ndarray:
        """The piece's rows with its back to a wall, `along` from that wall's middle."""
        yaw = (wall + 1) * math.pi / 2
        cos, sin = math.cos(yaw), math.sin(yaw)
        back = self.size[wall % 2] / 2 - gap
        x, y = self.size[0] / 2 + along * cos + back * sin, self.size[1] / 2 + along * sin - back * cos
        return piece.placed((x, y, 0), yaw)

    def against_wall(self, piece: Piece, wall: int | None = None, cornered: float = 0.3) -> np.ndarray | None:
        """Place it, at the end of a wall with a chance of `cornered`. Returns its bounds, or None if it cannot fit."""
        low, high = bounds(np.array(piece.rows))
        for _ in range(_TRIES):
            side = int(self.rng.integers(4)) if wall is None else wall
            first, last = -self.wall_length(side) / 2 - low[0], self.wall_length(side) / 2 - high[0]
            if first > last:
                continue
            share = float(self.rng.integers(2)) if self.rng.random() < cornered else self.rng.random()
            # Pieces that are built round their own middle stand clear of the wall.
            rows = self.on_wall(piece, side, first + share * (last - first), -low[1] if low[1] < -0.06 else 0)
            if self._claim(rows):
                return self.obstacles[-1]
        return None

    def in_the_open(self, piece: Piece, askew: float = 0.03) -> None:
        for _ in range(_TRIES):
            x, y = self.rng.uniform(0.2, 0.8, 2) * self.size[:2]
            yaw = self.rng.integers(4) * math.pi / 2 + self.rng.normal(0, askew)
            if self._claim(piece.placed((x, y, 0), yaw)):
                return

    def _claim(self, rows: np.ndarray) -> bool:
        low, high = extent = bounds(rows)
        if (low < -0.07).any() or (high > self.size + 0.07).any():
            return False
        if ((low < self.obstacles[:, 1]) & (high > self.obstacles[:, 0])).all(axis=1).any():
            return False
        # Leave room for a camera to stand.
        standing = np.concatenate([self.obstacles, extent[None]])
        footprints = np.prod(standing[:, 1, :2] - standing[:, 0, :2], axis=1)
        if footprints[standing[:, 0, 2] < 0.5].sum() > 0.6 * self.size[0] * self.size[1]:
            return False
        self.rows.append(rows)
        self.obstacles = standing
        return True
