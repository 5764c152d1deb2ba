"""How likely it is that a solved box is about right. `roombox_export.evaluation.fit_confidence` fits the numbers."""

import numpy as np

from roombox.engines.maps import EDGES, FACING, REGIONS, PictureKind
from roombox.geometry.box import FLOOR
from roombox.layout.evidence import CELL, FACING_WEIGHT, OPEN, Evidence, Fit

CONFIDENT = 0.746
STILL_CONFIDENT = 0.75 * CONFIDENT
"""A box that was trusted stays so down to here."""
_EDGE_WIDTH = 2.5
"""Map pixels: the sum across a certain edge."""
_SURE_OF_KIND = 0.7
_WEIGHTS = np.array([2.66, 6.93, 6.63, -11.13])


def fit_features(evidence: Evidence, fit: Fit) -> np.ndarray:
    """For row 0: how much of the edge maps it explains, its agreement with the regions and with the facing, and 1.

    Floor that shows through a wall counts against the regions a second time.
    """
    own, area = fit.segments.room == 0, evidence.size[0] * evidence.size[1]
    length, scores = fit.segments.length[own], fit.face_scores[0]
    explained = fit.support[own] @ length / (evidence.cells[EDGES].sum() * CELL**2 / _EDGE_WIDTH + 4)
    facing = scores[FACING].sum() / FACING_WEIGHT / (fit.areas[0, :FLOOR].sum() + 0.05 * area)
    return np.array([explained, (scores[REGIONS].sum() + scores[OPEN]) / area, facing, 1])


def confidence(evidence: Evidence, fit: Fit) -> float:
    """The chance that the picture is an ordinary view of a room, times the chance that the box is then right."""
    ordinary = 1.0 if evidence.kinds is None else evidence.kinds[PictureKind.ROOM]
    return float(ordinary / (1 + np.exp(-_WEIGHTS @ fit_features(evidence, fit))))


def odd_kind(evidence: Evidence) -> PictureKind:
    """What the picture is, where the network is sure enough to say so; otherwise a room."""
    kinds = evidence.kinds
    return PictureKind.ROOM if kinds is None or kinds.max() < _SURE_OF_KIND else PictureKind(int(kinds.argmax()))
