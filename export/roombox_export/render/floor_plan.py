"""Finds places in a room where pieces fit."""

import math

import cv2
import numpy as np

from .outlines import Footprint, overlapping
from .piece import Piece, bounds

_TRIES = 8
# Pieces may sink this far into a wall.
_SLACK = 0.07
_GRID_STEP = 0.05
# Half the width of the way that is kept between a room's doorways.
_WALKING_RADIUS = 0.3
HEADROOM = 1.95
"""What hangs above this is in nobody's way."""


def upright(rectangles: np.ndarray, top: float) -> np.ndarray:
    """... x (low, high) x (x, y) rectangles as boxes that stand on the floor."""
    return np.concatenate([rectangles, np.broadcast_to([[0], [top]], (*rectangles.shape[:-1], 1))], axis=-1)


class FloorPlan:
    """A room that spans 0 to `size`, less what `footprint` cuts out of it."""

    def __init__(self, rng: np.random.Generator, size: np.ndarray, footprint: Footprint | None = None) -> None:
        self.rng = rng
        self.size = size
        self.footprint = footprint or Footprint.box(size[0], size[1])
        self.walls = self.footprint.walls
        self.rows: list[np.ndarray] = []
        self.obstacles = np.empty((0, 2, 3))
        self.reserved = np.empty((0, 2, 3))
        """Boxes that no piece may enter."""
        self._gaps: list[tuple[int, float, float, float]] = []
        self._wall_lines = [wall.slab(wall.low, wall.high, 0, 0) for wall in self.walls]
        self._entrances: list[np.ndarray] = []

    def wall_length(self, wall: int) -> float:
        return self.walls[wall].high - self.walls[wall].low

    def along(self, wall: int, coordinate: float) -> float:
        """An x or y on a wall, as a distance anticlockwise from the wall's middle."""
        face, _, low, high = self.walls[wall]
        return (coordinate - (low + high) / 2) * (1 if face in (0, 3) else -1)

    def cut_doorway(self, wall: int, low: float, high: float, top: float, is_open: bool) -> None:
        """Keep trim and furniture out of it, and keep a way from it to the room's other open doorways."""
        self.cut_trim(wall, low, high, top)
        clear = self.walls[wall].slab(low - 0.1, high + 0.1, 1.0 if is_open else 0.5, 0)
        self.reserved = np.concatenate([self.reserved, upright(clear, self.size[2])[None]])
        if is_open:
            self._entrances.append(self.walls[wall].slab(low, high, 1.0, 0).mean(axis=0))

    def cut_trim(self, wall: int, low: float, high: float, top: float) -> None:
        self._gaps.append((wall, low, high, top))

    def solid_spans(self, wall: int, height: float = 0) -> list[tuple[float, float]]:
        """The stretches of a wall that no doorway cuts at this height."""
        cuts = sorted(end for side, *ends, top in self._gaps if side == wall and height < top for end in ends)
        ends = [self.walls[wall].low, *cuts, self.walls[wall].high]
        return list(zip(ends[::2], ends[1::2], strict=True))

    def on_wall(self, piece: Piece, wall: int, along: float = 0, gap: float = 0) -> np.ndarray:
        """The piece's rows with its back to a wall, `along` from that wall's middle."""
        side = self.walls[wall]
        yaw = (side.face + 1) * math.pi / 2
        cos, sin = math.cos(yaw), math.sin(yaw)
        along -= self.along(wall, self.size[1 - side.axis] / 2)
        back = side.outward * (side.position - self.size[side.axis] / 2) - gap
        x, y = self.size[0] / 2 + along * cos + back * sin, self.size[1] / 2 + along * sin - back * cos
        return piece.placed((x, y, 0), yaw)

    def against_wall(self, piece: Piece, wall: int | None = None, cornered: float = 0.3) -> np.ndarray | None:
        """Place it, at the end of a wall with a chance of `cornered`. Returns its bounds, or None if it cannot fit."""
        low, high = bounds(np.array(piece.rows))
        for _ in range(_TRIES):
            side = int(self.rng.integers(len(self.walls))) if wall is None else wall
            first, last = -self.wall_length(side) / 2 - low[0], self.wall_length(side) / 2 - high[0]
            if first > last:
                continue
            share = float(self.rng.integers(2)) if self.rng.random() < cornered else self.rng.random()
            # Pieces that are built round their own middle stand clear of the wall.
            rows = self.on_wall(piece, side, first + share * (last - first), -low[1] if low[1] < -0.06 else 0)
            if self.claim(rows):
                return self.obstacles[-1]
        return None

    def in_the_open(self, piece: Piece, askew: float = 0.03) -> None:
        for _ in range(_TRIES):
            x, y = self.rng.uniform(0.2, 0.8, 2) * self.size[:2]
            yaw = self.rng.integers(4) * math.pi / 2 + self.rng.normal(0, askew)
            if self.claim(piece.placed((x, y, 0), yaw)):
                return

    def add(self, rows: np.ndarray) -> None:
        """Put an obstacle here, whatever is in its way."""
        self.rows.append(rows)
        self.obstacles = np.concatenate([self.obstacles, bounds(rows)[None]])

    def holds(self, extent: np.ndarray) -> bool:
        """Whether a box is within the walls."""
        inner = extent[:, :2] + [[_SLACK], [-_SLACK]] * np.minimum(1, np.diff(extent[:, :2], axis=0) / _SLACK / 2.01)
        inside = (extent[0] >= -_SLACK).all() and (extent[1] <= self.size + _SLACK).all()
        return bool(inside) and not overlapping(self.footprint.rectangles(filled=False), inner).any()

    def claim(self, rows: np.ndarray) -> bool:
        """Put an obstacle here if it fits."""
        extent = bounds(rows)
        if overlapping(self.obstacles, extent).any() or overlapping(self.reserved, extent).any():
            return False
        if not self.holds(extent):
            return False
        # Leave room for a camera to stand.
        standing = np.concatenate([self.obstacles, extent[None]])
        footprints = np.prod(standing[:, 1, :2] - standing[:, 0, :2], axis=1)
        if footprints[standing[:, 0, 2] < 0.5].sum() > 0.6 * self.footprint.area or not self.passable(extent):
            return False
        self.rows.append(rows)
        self.obstacles = standing
        return True

    def passable(self, extent: np.ndarray) -> bool:
        """Whether, with one more obstacle, one could still walk between the open doorways and over most of the room."""
        if not self._entrances or extent[0, 2] >= HEADROOM:
            return True
        standing = [*self.obstacles[self.obstacles[:, 0, 2] < HEADROOM, :, :2], extent[:, :2]]
        solid = np.array([*standing, *self.footprint.rectangles(filled=False), *self._wall_lines])
        free = np.ones(np.ceil(self.size[:2] / _GRID_STEP).astype(int) + 1, np.uint8)
        grown = np.ceil((solid + np.array([[-1], [1]]) * _WALKING_RADIUS) / _GRID_STEP).astype(int).clip(min=0)
        for (left, near), (right, far) in grown.tolist():
            free[left:right, near:far] = 0
        regions = cv2.connectedComponents(free, connectivity=4)[1]
        first, *others = regions[tuple(np.rint(np.array(self._entrances).T / _GRID_STEP).astype(int))]
        joined = first > 0 and all(other == first for other in others)
        return bool(joined and np.count_nonzero(regions == first) > 0.75 * np.count_nonzero(free))
