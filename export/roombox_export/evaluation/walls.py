"""A tracked wall against the true walls, and against the space that a depth sensor saw to be empty.

A tracked wall is its 4 x 3 corners in the true level frame, anticlockwise from its bottom left as seen from inside.
"""

from dataclasses import dataclass

import numpy as np

SAME_WALL = 0.5
"""Metres within which a tracked wall stands for a true one."""
_LEAST_OVERLAP = 0.3
_MOST_SKEW_DEGREES = 20
_ON_THE_WALL = 0.1
_LEAST_READINGS = 50


@dataclass(frozen=True, eq=False)
class TrueWall:
    inward: np.ndarray
    """A unit vector along x or y."""
    at: float
    """Its coordinate on that axis."""
    stretch: tuple[float, float]
    """Where it was seen, on the other axis. It may go on."""

    @property
    def axis(self) -> int:
        return int(np.abs(self.inward).argmax())

    @property
    def ends(self) -> np.ndarray:
        """2 x (x, y)."""
        return np.roll([[self.at, along] for along in self.stretch], self.axis, axis=1)

    def inside_by(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points[..., self.axis] - self.at) * self.inward[self.axis])

    def offset_of(self, corners: np.ndarray) -> float:
        """How far inside this wall a tracked one is, midway along their overlap. Infinite if it is another wall."""
        if _axes(corners)[2] @ self.inward < np.cos(np.radians(_MOST_SKEW_DEGREES)):
            return np.inf
        ends = (corners[:2] + corners[:1:-1]) / 2
        ends = ends[ends[:, 1 - self.axis].argsort()]
        along = ends[:, 1 - self.axis]
        low, high = max(along[0], self.stretch[0]), min(along[1], self.stretch[1])
        if high - low < _LEAST_OVERLAP:
            return np.inf
        return float(np.interp((low + high) / 2, along, self.inside_by(ends)))


@dataclass(frozen=True, eq=False)
class SightLines:
    """N depth readings, each from the camera to what it met."""

    starts: np.ndarray
    ends: np.ndarray
    frames: np.ndarray
    """When each was taken, counted in the recording's captures, in order."""

    def first_seen(self, wall: TrueWall) -> float:
        """The frame by which the wall had been seen well; infinite if it never was."""
        along = self.ends[:, 1 - wall.axis]
        on = (abs(wall.inside_by(self.ends)) < _ON_THE_WALL) & (wall.stretch[0] < along) & (along < wall.stretch[1])
        frames = np.sort(self.frames[on & (self.ends[:, 2] > _ON_THE_WALL)])
        return float(frames[_LEAST_READINGS - 1]) if len(frames) >= _LEAST_READINGS else np.inf

    def see_through(self, corners: np.ndarray) -> bool:
        """Whether most readings that reach a wall go well beyond it. Those through its doorway are the fewer."""
        axes = _axes(corners)
        starts, ends = ((points - corners[0]) @ axes.T for points in (self.starts, self.ends))
        beyond = -ends[:, 2] * np.sign(starts[:, 2])
        reach = (beyond > -SAME_WALL) & (beyond > -abs(starts[:, 2]))
        starts, ends, beyond = starts[reach], ends[reach], beyond[reach]
        crossings = (starts + (ends - starts) * starts[:, 2:] / (starts[:, 2:] - ends[:, 2:]))[:, :2]
        within = ((crossings > 0) & (crossings < axes[:2] @ (corners[2] - corners[0]))).all(axis=1)
        through = int((beyond[within] > SAME_WALL).sum())
        return through >= _LEAST_READINGS and 2 * through > within.sum()


def _axes(corners: np.ndarray) -> np.ndarray:
    """Rows of right, up and inward. They are zero for a wall with no area."""
    sides = corners[[1, 3]] - corners[0]
    right, up = sides / np.maximum(np.linalg.norm(sides, axis=1, keepdims=True), 1e-9)
    return np.array([right, up, np.cross(right, up)])
