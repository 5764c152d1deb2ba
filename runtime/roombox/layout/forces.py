"""How the maps pull on the two ends of each edge. Only the pull across an edge counts: along it, nothing changes."""

from typing import NamedTuple

import numpy as np

from roombox.geometry.box import EDGE_FACES, Boxes, Segments
from roombox.layout.evidence import EDGE_WEIGHTS, Evidence, face_weights, spread_along


class Springs(NamedTuple):
    """One spring for each edge, which ties its two ends to where the maps want them."""

    shift: np.ndarray
    """E x 2: how far along the edge's normal each end's spring is at rest, in map pixels."""
    stiffness: np.ndarray
    """E x 2 x 2: the inverse covariance of those two shifts."""


TEMPERATURE = 12.0
"""A loss of this much score, for each pixel of spacing, makes a line e times less likely."""
LEAST_SPREAD = 0.4
"""No edge is trusted to better than this many map pixels."""

_ALONG = spread_along(12)
_ACROSS = np.arange(-4.0, 5.0)
_SHIFTS = np.array([(first, second) for first in _ACROSS for second in _ACROSS])
_MOMENTS = np.column_stack([_SHIFTS, (_SHIFTS[:, :, None] * _SHIFTS[:, None]).reshape(-1, 4)]).astype(np.float32)
# Each sample's place, as weights of an edge's two ends and its normal.
_SAMPLES = np.array([(*along, across) for along in _ALONG for across in _ACROSS])
# Samples x shifted lines: how much each sample lies on that line, and how much the first face gains it.
_GAPS = _SAMPLES[:, :2] @ _SHIFTS.T - _SAMPLES[:, 2:]
_ON_LINE = np.clip(1 - np.abs(_GAPS), 0, 1)
_GAINED = np.clip(_GAPS + 0.5, 0, 1) - np.clip(0.5 - _SAMPLES[:, 2:], 0, 1)
_LINE_SCORES = np.stack([_ON_LINE, _GAINED], axis=1).reshape(-1, len(_SHIFTS)).astype(np.float32) / len(_ALONG)


def gather_along_edges(evidence: Evidence, boxes: Boxes, segments: Segments, spacing: float) -> Springs:
    """Read a ribbon of samples round each edge, `spacing` apart across it, and score every line within the ribbon."""
    count = len(segments.edge)
    frame = np.concatenate([segments.ends, spacing * segments.normal[:, None]], axis=1)
    ribbons = evidence.read(_SAMPLES @ frame, coarse=spacing > 1.5)
    sides = face_weights(boxes)[segments.room[:, None], EDGE_FACES[segments.edge]]
    weights = np.empty((count, ribbons.shape[2], 2), dtype=np.float32)
    weights[:, :, 0] = EDGE_WEIGHTS[segments.edge]
    weights[:, :, 1] = spacing * (sides[:, 0] - sides[:, 1])
    weights *= (segments.length / (TEMPERATURE * spacing))[:, None, None]
    scores = (ribbons @ weights).reshape(count, -1) @ _LINE_SCORES
    likelihood = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    moments = likelihood @ _MOMENTS / likelihood.sum(axis=1, keepdims=True)
    shift = spacing * moments[:, :2]
    covariance = spacing**2 * moments[:, 2:].reshape(count, 2, 2) - shift[:, :, None] * shift[:, None]
    return Springs(shift, np.linalg.inv(covariance + (LEAST_SPREAD**2 + spacing**2 / 8) * np.eye(2)))
