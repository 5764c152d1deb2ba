"""The shapes of rooms, seen from above: rectangles that tile them, and the walls round them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from . import materials as m


def overlapping(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Whether each of N x (low, high) x axes boxes reaches into another."""
    return ((box[0] < boxes[:, 1]) & (box[1] > boxes[:, 0])).all(axis=1)


class Wall(NamedTuple):
    face: int
    """The face of a box that looks the same way: 0 to 3, outward along +x, +y, -x and -y."""
    position: float
    """Along its normal."""
    low: float
    high: float

    @property
    def axis(self) -> int:
        return self.face % 2

    @property
    def outward(self) -> int:
        return 1 if self.face < 2 else -1

    def slab(self, low: float, high: float, inside: float, outside: float) -> np.ndarray:
        """(low, high) x (x, y): a stretch of the wall, from `inside` metres before it to `outside` behind it."""
        across = sorted((self.position - self.outward * inside, self.position + self.outward * outside))
        return np.array([across, (low, high)][:: -1 if self.axis else 1]).T


@dataclass(frozen=True, eq=False)
class Footprint:
    """The `filled` cells of a grid whose lines are at `xs` and `ys`. They are in one piece, with no holes."""

    xs: np.ndarray
    ys: np.ndarray
    filled: np.ndarray

    @staticmethod
    def box(length: float, width: float) -> "Footprint":
        return Footprint(np.array([0, length]), np.array([0, width]), np.ones((1, 1), bool))

    @property
    def origin(self) -> np.ndarray:
        return np.array([self.xs[0], self.ys[0]])

    @property
    def size(self) -> np.ndarray:
        return np.array([self.xs[-1], self.ys[-1]]) - self.origin

    @property
    def area(self) -> float:
        return float(np.diff(self.xs) @ self.filled @ np.diff(self.ys))

    def moved(self, offset: np.ndarray) -> "Footprint":
        return Footprint(self.xs + offset[0], self.ys + offset[1], self.filled)

    def rectangles(self, filled: bool = True) -> np.ndarray:
        """N x (low, high) x (x, y): the room's cells, or those cut out of the box round it."""
        i, j = np.nonzero(self.filled == filled)
        return np.array([[self.xs[i], self.ys[j]], [self.xs[i + 1], self.ys[j + 1]]]).transpose(2, 0, 1)

    @cached_property
    def outline(self) -> np.ndarray:
        """N x 2, anticlockwise. Its first edge is the wall that is farthest along x."""
        edges = set()
        for i, j in np.argwhere(self.filled).tolist():
            ring = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)]
            edges |= set(pairwise(ring))
        following = {start: stop for start, stop in edges if (stop, start) not in edges}
        path = [max(following, key=lambda node: (node[0], -node[1]))]
        while len(path) < len(following):
            path.append(following[path[-1]])
        nodes = np.array(path)
        corners = nodes[(np.roll(nodes, 1, axis=0) != np.roll(nodes, -1, axis=0)).all(axis=1)]
        return np.column_stack([self.xs[corners[:, 0]], self.ys[corners[:, 1]]])

    @cached_property
    def walls(self) -> list[Wall]:
        """One for each edge of the outline."""
        walls = []
        for start, stop in zip(self.outline.tolist(), np.roll(self.outline, -1, axis=0).tolist(), strict=True):
            axis = int(start[0] != stop[0])
            face = (0 if stop[1] > start[1] else 2) if axis == 0 else (1 if stop[0] < start[0] else 3)
            walls.append(Wall(face, start[axis], *sorted((start[1 - axis], stop[1 - axis]))))
        return walls


def _turned(rng: Generator, columns: list[float], lines: list[float], *rows: str) -> Footprint:
    """The cells marked # in `rows`, with these widths and depths, flipped and turned at random."""
    spans = [np.round(columns, 2), np.round(lines, 2)]
    filled = np.array([[mark == "#" for mark in row] for row in rows]).T
    for axis in range(2):
        if rng.random() < 0.5:
            spans[axis], filled = spans[axis][::-1], np.flip(filled, axis)
    if rng.random() < 0.5:
        spans, filled = spans[::-1], filled.T
    return Footprint(np.cumsum([0, *spans[0]]), np.cumsum([0, *spans[1]]), filled)


def room_footprint(rng: Generator, length: float, width: float) -> Footprint:
    """A box, or an L, T or U cut from a slightly larger one. No arm is narrower than 1.3 m."""
    shapes = "box", *(["L", "L"] if min(length, width) > 2.9 else []), *(["T", "U"] if length > 4.6 else [])
    shape = m.pick(rng, shapes) if rng.random() < 0.65 else "box"
    if shape == "box":
        return _turned(rng, [length], [width], "#")
    lines = [max(2.2, width * rng.uniform(0.6, 0.85)), max(0.7, width * rng.uniform(0.25, 0.6))]
    if shape == "L":
        share = rng.uniform(0.4, 0.75)
        return _turned(rng, [1.15 * length * share, 1.15 * length * (1 - share)], lines, "##", "#.")
    columns = list(length * rng.uniform(0.3, 0.45, 3))
    return _turned(rng, columns, lines, "###", ".#." if shape == "T" else "#.#")


def corridor_footprint(rng: Generator, longest: float, widest: float) -> Footprint:
    """Straight, or with bends or a junction."""
    main, side = rng.uniform(1.2, widest) * np.array([1, rng.uniform(1, 1.15)])
    a, b, c, d = rng.triangular(0.12, 0.45, 1, 4) * longest / 1.6 + 0.8
    options: tuple[tuple[Any, ...], ...] = (
        ([a + b], [main], "#"),
        ([a + b], [main], "#"),
        ([a + b / 2, side], [main, c], "##", ".#"),
        ([a, side, b], [main, c], "###", ".#."),
        ([a, side, b], [d / 2, main, c], ".#.", "###", ".#."),
        ([a, side, b], [main, c / 2, main], "##.", ".#.", ".##"),
        ([side, a + 2, side], [main, c], "###", "#.#"),
    )
    return _turned(rng, *m.pick(rng, options))
