"""A floor of a building, and the truth about it. The floor is at z = 0, and every wall runs along x or y."""

from dataclasses import dataclass

import numpy as np

from .cells import Cells
from .scene import Scene


@dataclass(frozen=True, eq=False)
class Room:
    kind: str
    outline: np.ndarray
    """N x 2, anticlockwise, along the inner faces of its walls."""
    ceiling: float
    scene: Scene
    """What it holds, measured from `origin`."""
    origin: np.ndarray
    obstacles: np.ndarray
    """N x (low, high) x 3 in the floor's frame: its furniture, door leaves and solid stretches of wall."""
    shine: float
    """The share of light that its floor mirrors, seen from straight above."""


@dataclass(frozen=True, eq=False)
class Opening:
    kind: str
    """One of "door", "window" or "passage"."""
    corners: np.ndarray
    """4 x 3, on the wall of its first room: the two lower corners, then the upper ones, in order round it."""
    rooms: tuple[int, ...]
    """The two that it joins; or one, for a window or a door that leads off the floor."""
    is_open: bool
    """Whether one can see and walk through it."""


@dataclass(frozen=True, eq=False)
class Floor:
    rooms: tuple[Room, ...]
    openings: tuple[Opening, ...]
    wall_thickness: float
    cells: Cells

    def room_at(self, point: np.ndarray) -> int | None:
        """The room that holds an (x, y, z). A doorway counts as its first room."""
        cell = self.cells.at(point)
        return None if cell is None else int(self.cells.rooms[cell])
