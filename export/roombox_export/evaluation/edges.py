"""Edge quality as boundary benchmarks measure it: ODS, OIS and AP.

Maps are thinned by non-maximum suppression. A pixel matches if one of the other side lies within 0.75% of the
diagonal; matching is not one-to-one, which for thin lines differs little.
"""

import cv2
import numpy as np

from roombox.engines.maps import EDGES

_SIZE = (256, 192)
_TOLERANCE = 0.0075 * np.hypot(*_SIZE)
_THRESHOLDS = np.linspace(0.02, 0.98, 49)


def edge_counts(maps: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """4 x thresholds: predicted pixels that match, predicted pixels, true pixels that match, true pixels."""
    strength = _thinned(cv2.resize(maps[..., EDGES].sum(axis=2), _SIZE, interpolation=cv2.INTER_CUBIC))
    faces = cv2.resize(mask, _SIZE, interpolation=cv2.INTER_NEAREST_EXACT)
    truth = np.zeros(faces.shape, dtype=bool)
    truth[:-1, :-1] = (faces[:-1, :-1] != faces[1:, :-1]) | (faces[:-1, :-1] != faces[:-1, 1:])
    offsets = np.arange(-int(_TOLERANCE), int(_TOLERANCE) + 1)
    disc = (np.hypot(offsets, offsets[:, None]) <= _TOLERANCE).astype(np.uint8)
    near_truth = cv2.dilate(truth.astype(np.uint8), disc) > 0
    groups = [strength[near_truth], strength[strength > 0], cv2.dilate(strength, disc)[truth], np.ones(truth.sum())]
    return np.array([(values[:, None] >= _THRESHOLDS).sum(axis=0) for values in groups])


def _thinned(strength: np.ndarray) -> np.ndarray:
    smooth = cv2.GaussianBlur(strength, (0, 0), 2)
    xx, xy, yy = (cv2.Sobel(smooth, cv2.CV_32F, x, 2 - x) for x in (2, 1, 0))
    # A ridge curves down most steeply across itself.
    across = 0.5 * np.arctan2(-2 * xy, yy - xx)
    y, x = np.indices(strength.shape, dtype=np.float32)
    sides = [cv2.remap(strength, x + s * np.cos(across), y + s * np.sin(across), cv2.INTER_LINEAR) for s in (1, -1)]
    return np.where(strength >= np.maximum(*sides), strength, 0).astype(np.float32)


def edge_scores(counts: np.ndarray) -> dict[str, float]:
    """From pictures x `edge_counts`: F at the best shared threshold, F at each picture's best, average precision."""

    def precision_recall_f(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        precision, recall = totals[0] / np.maximum(totals[1], 1), totals[2] / np.maximum(totals[3], 1)
        return precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)

    precision, recall, f = precision_recall_f(counts.sum(axis=0))
    best = precision_recall_f(counts.swapaxes(0, 1))[2].argmax(axis=1)
    each_best = precision_recall_f(counts[np.arange(len(counts)), :, best].sum(axis=0))[2]
    average = np.maximum.accumulate(precision) @ -np.diff(recall, append=0)
    return {"ODS": float(f.max()), "OIS": float(each_best), "AP": float(average)}
