"""How likely it is that a solved box is about right."""

import numpy as np

from roombox.engines.maps import EDGES, FACING, REGIONS
from roombox.solver.evidence import Evidence, Fit

CONFIDENT = 0.5
_WEIGHTS = np.array([-2.4, 5.0, -0.4, 3.2, -5.7])
_BIAS = 5.1


def fit_features(evidence: Evidence, fit: Fit, row: int = 0) -> np.ndarray:
    """Agreement with the regions and with the walls' facing; the edges' mean and least support; stray edge mass."""
    area = evidence.size[0] * evidence.size[1]
    own = fit.segments.room == row
    support, length = fit.support[own], fit.segments.length[own]
    earned = float(support @ length)
    weakest = float((support + np.maximum(1 - length / 16, 0)).min(initial=1))
    mass = float(evidence.cells[EDGES].sum()) / evidence.cells.shape[1] * area
    scores = fit.face_scores[row] / area
    stray = 1 - 2.5 * earned / (mass + 1)
    return np.array([scores[REGIONS].sum(), scores[FACING].sum(), earned / (length.sum() + 4), weakest, stray])


def confidence(evidence: Evidence, fit: Fit, row: int = 0) -> float:
    return float(1 / (1 + np.exp(-_BIAS - _WEIGHTS @ fit_features(evidence, fit, row))))
