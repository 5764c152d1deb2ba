"""One piece of furniture, built from primitives in its own frame: x across, y from its back to its front, z up."""

import math

import numpy as np

from .classes import LABELS
from .materials import Material
from .scene import AXES, BOX, CENTRE, CONE, ELLIPSOID, HALF, SHAPE

Triple = tuple[float, float, float]


class Piece:
    """Each part is given by the middle of its underside and its full size, and takes the class now in `name`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: list[list[float]] = []

    def box(self, base: Triple, size: Triple, material: Material, rounding: float = 0.006, lean: float = 0) -> None:
        self._part(BOX, base, size, material, 1, rounding, lean)

    def cone(self, base: Triple, size: Triple, material: Material, taper: float = 1) -> None:
        self._part(CONE, base, size, material, taper, 0, 0)

    def ellipsoid(self, base: Triple, size: Triple, material: Material, lean: float = 0) -> None:
        self._part(ELLIPSOID, base, size, material, 1, 0, lean)

    def legs(self, width: float, depth: float, height: float, thickness: float, material: Material) -> None:
        for x in (thickness - width / 2, width / 2 - thickness):
            for y in (thickness, depth - thickness):
                self.box((x, y, 0), (thickness, thickness, height), material)

    def add(self, other: "Piece", offset: Triple, yaw: float = 0) -> None:
        self.rows += other.placed(offset, yaw).tolist()

    def placed(self, offset: Triple, yaw: float) -> np.ndarray:
        """The rows after turning left by `yaw` and then moving."""
        rows = np.array(self.rows)
        cos, sin = math.cos(yaw), math.sin(yaw)
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        rows[:, CENTRE:HALF] = rows[:, CENTRE:HALF] @ turn + offset
        rows[:, AXES:SHAPE] = (rows[:, AXES:SHAPE].reshape(-1, 3) @ turn).reshape(-1, 9)
        return rows

    def _part(
        self, shape: int, base: Triple, size: Triple, material: Material, taper: float, rounding: float, lean: float
    ) -> None:
        cos, sin = math.cos(lean), math.sin(lean)
        centre = (base[0], base[1], base[2] + size[2] / 2)
        half = (size[0] / 2, size[1] / 2, size[2] / 2)
        axes = (1, 0, 0, 0, cos, sin, 0, -sin, cos)
        look = (*material.colour, *material.second_colour, material.pattern, *material.period)
        geometry = (*centre, *half, *axes, shape, taper, rounding, LABELS[self.name])
        self.rows.append([*geometry, *look, material.mottle, material.gloss, material.glow])


def bounds(rows: np.ndarray) -> np.ndarray:
    """(low, high) x 3: the box along the room's axes that holds these primitives."""
    reach = (np.abs(rows[:, AXES:SHAPE]).reshape(-1, 3, 3) * rows[:, HALF:AXES, None]).sum(axis=1)
    return np.array([(rows[:, CENTRE:HALF] - reach).min(axis=0), (rows[:, CENTRE:HALF] + reach).max(axis=0)])
