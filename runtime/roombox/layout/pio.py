"""The search: let springs move many boxes at once, coarse to fine, and keep the one with the lowest energy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roombox.engines.maps import REGIONS
from roombox.geometry.box import Boxes, Segments, visible_segments
from roombox.layout.evidence import Evidence
from roombox.layout.forces import Springs, gather_along_edges
from roombox.layout.lines import Lines
from roombox.layout.motion import FARTHEST, NormalEquations, moved, spring_equations
from roombox.layout.priors import Lens, prior_equations
from roombox.layout.starts import neighbours, topology_starts

Forces = Callable[[Evidence, Boxes, Segments, float], Springs]

_COARSE = (3.0, 3.0, 2.0, 1.2)
_MEDIUM = (1.4, 1.0, 0.7)
_FINE = (0.7, 0.5)
_LINES = 0.3
"""Their weight in a lone picture: more makes the camera truer, and the edges fit a crooked room worse."""
_FINALISTS = 4
_ENTERING_SHARES = (0.015, 0.05, 0.15)


@dataclass(frozen=True, eq=False)
class Solver:
    """Solves one frame."""

    evidence: Evidence
    lens: Lens
    up: np.ndarray | None = None
    """A unit vector in camera axes, where gravity is known."""
    forces: Forces = gather_along_edges
    roll: float = 0.0
    """Otherwise, about how far the camera is rolled, in radians."""

    def cold(self) -> Boxes:
        """The best box over all 11 topologies."""
        boxes = self.relax(self.starts(), _COARSE)
        box = self.best(self.relax(self.best(boxes, _FINALISTS), _MEDIUM))
        boxes = self.relax(self.best(neighbours(self.evidence, box, _ENTERING_SHARES), _FINALISTS), _MEDIUM)
        pair = self.relax(self.best(boxes), _FINE)[[0, 0]]
        # A face that was pushed nearly out of view leaves a sliver, which no spring can remove.
        pair.inverse_distance[1, self.evidence.face_sums(pair.planes()[:1])[0, :, REGIONS].sum(axis=1) == 0] = FARTHEST
        return self.best(pair)

    def square_up(self, box: Boxes, lines: Lines) -> Boxes:
        """Relax one box again, with the picture's own lines pulling on its camera too."""
        for spacing in _MEDIUM:
            force, stiffness = lines.equations(box, self.lens.known)
            box = moved(
                box, self.equations(box, spacing).plus(NormalEquations(_LINES * force, _LINES * stiffness)).balance()
            )
        return box

    def starts(self) -> Boxes:
        return topology_starts(self.evidence, self.lens, self.up, self.roll)

    def relax(self, boxes: Boxes, spacings: tuple[float, ...]) -> Boxes:
        """One step for each spacing, in map pixels: move to where the forces balance."""
        for spacing in spacings:
            boxes = moved(boxes, self.equations(boxes, spacing).balance())
        return boxes

    def equations(self, boxes: Boxes, spacing: float) -> NormalEquations:
        """The pull of the maps on every edge, and of the priors on every camera."""
        return prior_equations(boxes, self.lens, self.evidence, self.up, self.roll).plus(self.springs(boxes, spacing))

    def springs(self, boxes: Boxes, spacing: float) -> NormalEquations:
        segments = visible_segments(boxes.planes(), self.evidence.size)
        if not len(segments.edge):
            return NormalEquations.zero(len(boxes))
        return spring_equations(boxes, segments, self.forces(self.evidence, boxes, segments, spacing))

    def best(self, boxes: Boxes, count: int = 1) -> Boxes:
        return boxes[np.argsort(self.evidence.fit(boxes).energy)[:count]]
