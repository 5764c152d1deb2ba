"""How likely it is that a solved box is about right. `roombox_export.evaluation.fit_confidence` fits the numbers."""

import numpy as np

from roombox.engines.maps import EDGES, REGIONS, PictureKind
from roombox.layout.evidence import Evidence, Fit

CONFIDENT = 0.778
_SURE_OF_KIND = 0.7
_WEIGHTS = np.array([2.94, 8.09, -7.94])


def fit_features(evidence: Evidence, fit: Fit) -> np.ndarray:
    """For row 0: the edge maps' crispness and support for its edges; its agreement with the regions; 1."""
    own = fit.segments.room == 0
    length, edges = fit.segments.length[own], evidence.cells[EDGES].ravel()
    crispness, support = edges @ edges / (edges.sum() + 1), fit.support[own] @ length / (length.sum() + 4)
    agreement = fit.face_scores[0, REGIONS].sum() / (evidence.size[0] * evidence.size[1])
    return np.array([crispness + 0.5 * support, agreement, 1])


def confidence(evidence: Evidence, fit: Fit) -> float:
    """The chance that the picture is an ordinary view of a room, times the chance that the box is then right."""
    ordinary = 1.0 if evidence.kinds is None else evidence.kinds[PictureKind.ROOM]
    return float(ordinary / (1 + np.exp(-_WEIGHTS @ fit_features(evidence, fit))))


def odd_kind(evidence: Evidence) -> PictureKind:
    """What the picture is, where the network is sure enough to say so; otherwise a room."""
    kinds = evidence.kinds
    return PictureKind.ROOM if kinds is None or kinds.max() < _SURE_OF_KIND else PictureKind(int(kinds.argmax()))
