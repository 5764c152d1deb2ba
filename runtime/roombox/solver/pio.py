"""The search: let springs move many boxes at once, coarse to fine, and keep the one with the lowest energy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roombox.layout.box import Boxes, Segments, visible_segments
from roombox.solver.evidence import Evidence
from roombox.solver.forces import Springs, gather_along_edges
from roombox.solver.motion import moved, spring_load
from roombox.solver.priors import Lens, prior_load
from roombox.solver.starts import neighbours, topology_starts

Forces = Callable[[Evidence, Boxes, Segments, float], Springs]

_COARSE = (3.0, 3.0, 2.0, 1.2)
_MEDIUM = (1.4, 1.0, 0.7)
_FINE = (0.7, 0.5)
_FINALISTS = 4
_WARM = (1.0,)
_ENTERING_SHARES = (0.015, 0.05)
_LOYALTY = 8.0
"""Energy that another topology must win by to replace the tracked one."""


@dataclass(frozen=True)
class Solver:
    """Solves one frame."""

    evidence: Evidence
    lens: Lens
    forces: Forces = gather_along_edges

    def cold(self) -> Boxes:
        """The best box over all 11 topologies."""
        boxes = self.relax(topology_starts(self.evidence, self.lens), _COARSE)
        box = self._best(self.relax(self._best(boxes, _FINALISTS), _MEDIUM))
        boxes = self.relax(self._best(neighbours(self.evidence, box, (0.015, 0.05, 0.15)), _FINALISTS), _MEDIUM)
        return self.relax(self._best(boxes), _FINE)

    def warm(self, previous: Boxes) -> Boxes:
        """Last frame's box, moved onto this frame's maps; a face may enter or leave the view."""
        boxes = neighbours(self.evidence, self.relax(previous, _WARM), _ENTERING_SHARES)
        energy = self.evidence.energy(boxes)
        energy[0] -= _LOYALTY
        return boxes[[int(energy.argmin())]]

    def relax(self, boxes: Boxes, spacings: tuple[float, ...]) -> Boxes:
        """One step for each spacing, in map pixels: gather the springs, and move to where they balance."""
        for spacing in spacings:
            load = prior_load(boxes, self.lens, self.evidence)
            segments = visible_segments(boxes.planes(), self.evidence.size)
            if len(segments.edge):
                load = load.plus(spring_load(boxes, segments, self.forces(self.evidence, boxes, segments, spacing)))
            boxes = moved(boxes, load.balance())
        return boxes

    def _best(self, boxes: Boxes, count: int = 1) -> Boxes:
        return boxes[np.argsort(self.evidence.energy(boxes))[:count]]
