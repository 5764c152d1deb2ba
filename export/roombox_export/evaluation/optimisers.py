"""The paper's two optimisers, on the runtime's machinery, to compare with ours."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from roombox.geometry.box import EDGE_KINDS, Boxes, Segments, visible_segments
from roombox.layout.evidence import Evidence
from roombox.layout.forces import Springs
from roombox.layout.motion import DAMPING, FREEDOMS, moved, spring_equations
from roombox.layout.pio import Solver

_MOST_STEPS = 60
_LEAST_GAIN = 1e-5
"""Relative to the energy."""
_STRIDES = np.linspace(3, 1, _MOST_STEPS)


def _descend(solver: Solver, step: Callable[[Boxes, float], Boxes]) -> Boxes:
    """Step every topology from its usual shape, keeping the best that each reaches, until none gains."""
    boxes = solver.starts()
    best, lowest = solver.best(boxes), solver.evidence.fit(boxes).energy
    idle = 0
    for stride in _STRIDES:
        boxes = step(boxes, stride)
        energy = solver.evidence.fit(boxes).energy
        if energy.min() < lowest.min():
            best = boxes[[int(energy.argmin())]]
        idle = 0 if (energy < lowest - _LEAST_GAIN * np.abs(lowest)).any() else idle + 1
        lowest = np.minimum(lowest, energy)
        if idle == 3:
            break
    return best


def read_at_ends(evidence: Evidence, boxes: Boxes, segments: Segments, spacing: float) -> Springs:
    """The paper's force: the central difference of an edge's own map at each end, scaled to a step of `spacing`."""
    count = len(segments.edge)
    ends = np.clip(segments.ends, 1, np.subtract(evidence.size, 2))
    probes = ends[:, :, None] + np.array([[-1.0], [1.0]]) * segments.normal[:, None, None]
    values = evidence.read(probes.reshape(count, 4, 2))[np.arange(count), :, EDGE_KINDS[segments.edge]]
    force = values[:, 1::2] - values[:, ::2]
    return Springs(spacing * force / (np.abs(force) + 0.02), np.tile(np.eye(2), (count, 1, 1)))


def end_point_pio(solver: Solver) -> Boxes:
    """Forces are read only at the ends of edges."""
    paper = replace(solver, forces=read_at_ends)
    return _descend(solver, lambda boxes, stride: paper.relax(boxes, (stride,)))


def naive(solver: Solver) -> Boxes:
    """Central differences of the whole energy, redrawing the layout for each."""

    def step(boxes: Boxes, stride: float) -> Boxes:
        segments = visible_segments(boxes.planes(), solver.evidence.size)
        count = len(segments.edge)
        unit_springs = Springs(np.zeros((count, 2)), np.tile(np.eye(2), (count, 1, 1)))
        # How far the corners travel for each freedom: it sets the probes to one pixel, and the step to `stride`.
        travel = spring_equations(boxes, segments, unit_springs).stiffness + DAMPING
        probes = np.diagonal(travel, axis1=1, axis2=2) ** -0.5
        slope = np.zeros((len(boxes), FREEDOMS))
        for freedom, axis in enumerate(np.eye(FREEDOMS)):
            ahead, behind = (solver.evidence.fit(moved(boxes, sign * probes * axis)).energy for sign in (1, -1))
            slope[:, freedom] = (ahead - behind) / (2 * probes[:, freedom])
        move = -np.linalg.solve(travel, slope[:, :, None])[:, :, 0]
        return moved(boxes, move * stride / np.sqrt(np.abs(move * slope).sum(axis=1, keepdims=True) + 1e-9))

    return _descend(solver, step)


OPTIMISERS: dict[str, Callable[[Solver], Boxes]] = {"pio": Solver.cold, "end-point": end_point_pio, "naive": naive}
