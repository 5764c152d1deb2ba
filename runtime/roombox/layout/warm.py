"""PIO warm-started from the last frame's box, moved with the camera, and from the box that the map predicts."""

from dataclasses import replace

import numpy as np

from roombox.geometry.box import FLOOR, OUTWARD, Boxes
from roombox.layout.motion import FARTHEST, INVERSE_DISTANCE, TURN, moved
from roombox.layout.pio import Solver
from roombox.layout.starts import neighbours

_SPACINGS = (1.8, 1.0)
_ENTERING_SHARES = (0.02, 0.08, 0.22)
_RECEDED = 1 - 0.4 * np.eye(FLOOR, 6)
_ROTATION_STIFFNESS = 0.008**-2
_DISTANCE_STIFFNESS = 0.08**-2
"""Holds each face near its start, which averages the network's jitter."""
_LOYALTY = 4.0
"""Energy that another topology must win to replace the carried one."""


def carried(box: Boxes, rotation: np.ndarray, step: np.ndarray) -> Boxes:
    """The box from a camera with this rotation, after a step along its axes. A face that it passes is gone."""
    remaining = 1 - box.inverse_distance * (OUTWARD @ step)
    inverse_distance = np.where(remaining > 0.1, box.inverse_distance / np.maximum(remaining, 0.1), FARTHEST)
    return Boxes(rotation[None], inverse_distance, box.intrinsics)


def solve_warm(solver: Solver, box: Boxes, others: list[np.ndarray]) -> Boxes:
    """The best box near this one, whose camera is trusted. `others` are more inverse distances to start from."""
    table = neighbours(solver.evidence, box, _ENTERING_SHARES).inverse_distance
    # Down a corridor, the far wall would come along with the camera: no spring reaches to the floor's true end.
    receded = (table[0] * _RECEDED)[table[0, :FLOOR] > FARTHEST]
    rivals = _with_distances(box, np.vstack([table[1:], receded, *others]))
    best = solver.best(rivals, 2).inverse_distance if len(rivals) else table[:0]
    boxes = starts = _with_distances(box, np.vstack([table[:1], best]))
    for spacing in _SPACINGS:
        equations = solver.springs(boxes, spacing)
        back = boxes.rotation.transpose(0, 2, 1) @ starts.rotation
        equations.force[:, TURN] += _ROTATION_STIFFNESS * (back - back.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]] / 2
        equations.force[0, INVERSE_DISTANCE] += _DISTANCE_STIFFNESS * np.log(table[0] / boxes.inverse_distance[0])
        equations.stiffness[:, :6, :6] += np.diag([_ROTATION_STIFFNESS] * 3 + [1e10] * 3)
        equations.stiffness[0, INVERSE_DISTANCE, INVERSE_DISTANCE] += _DISTANCE_STIFFNESS * np.eye(6)
        boxes = moved(boxes, equations.balance())
    energy = solver.evidence.fit(boxes).energy
    energy[0] -= _LOYALTY
    return boxes[[int(energy.argmin())]]


def _with_distances(box: Boxes, table: np.ndarray) -> Boxes:
    return replace(box[[0] * len(table)], inverse_distance=np.maximum(table, FARTHEST))
