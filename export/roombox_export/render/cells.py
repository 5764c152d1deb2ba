"""The empty space of a building as boxes that open into one another. A ray visits only those that it crosses."""

from typing import NamedTuple

import numpy as np

from roombox.geometry.box import CEILING, FLOOR

TOUCHING = 1e-7


class Cells(NamedTuple):
    boxes: np.ndarray
    """N x (low, high) x 3."""
    rooms: np.ndarray
    faces: np.ndarray
    """N x 6: the id, in a face map, of each side."""
    first_portal: np.ndarray
    """N + 1: where each cell's rows of `portals` start."""
    portals: np.ndarray
    """M x (side, the cell beyond it)."""

    def at(self, point: np.ndarray) -> int | None:
        inside = ((self.boxes[:, 0] - TOUCHING <= point) & (point <= self.boxes[:, 1] + TOUCHING)).all(axis=1)
        return int(inside.argmax()) if inside.any() else None


def join_cells(boxes: np.ndarray, rooms: list[int], lintel_sides: dict[int, int]) -> Cells:
    """Open boxes into those that they touch. `lintel_sides` gives each doorway's cell the side toward its room."""
    planes: list[dict[tuple[int, float], int]] = [{}, {}]
    faces = np.tile(np.array([0, 0, 0, 0, FLOOR, CEILING], np.int16), (len(boxes), 1))
    portals, first_portal = [], [0]
    for cell, box in enumerate(boxes):
        for side in range(4):
            axis, end = side % 2, int(side < 2)
            number = planes[axis].setdefault((side, round(box[end, axis], 5)), len(planes[axis]))
            faces[cell, side] = 2 * number + axis + (2 if number > 1 else 0)
            shared = np.minimum(boxes[:, 1, 1 - axis], box[1, 1 - axis]) - np.maximum(
                boxes[:, 0, 1 - axis], box[0, 1 - axis]
            )
            touching = (np.abs(boxes[:, 1 - end, axis] - box[end, axis]) < TOUCHING) & (shared > TOUCHING)
            portals += [(side, other) for other in np.flatnonzero(touching)]
        first_portal.append(len(portals))
    # The underside of a lintel belongs to the wall above it.
    for cell, side in lintel_sides.items():
        beyond = next(other for way, other in portals[first_portal[cell] : first_portal[cell + 1]] if way == side)
        faces[cell, CEILING] = faces[beyond, (side + 2) % 4]
    return Cells(boxes, np.array(rooms), faces, np.array(first_portal), np.array(portals, int).reshape(-1, 2))


def single_cell(size: np.ndarray) -> Cells:
    faces = np.arange(6, dtype=np.int16)[None]
    return Cells(np.array([[np.zeros(3), size]]), np.zeros(1, int), faces, np.zeros(2, int), np.empty((0, 2), int))
