"""The smoothness energy: min(tau_S, lambda_S * the gap between two planes, summed along their border)."""

import numpy as np

from roombox.stereo.compiled import kernel
from roombox.stereo.parameters import CONTRAST_STEPS, Parameters
from roombox.stereo.segments import Segments


def border_kinds(segments: Segments) -> np.ndarray:
    """Which weight and cap each border takes: surfaces more often end where the colour changes."""
    return np.searchsorted(CONTRAST_STEPS, segments.contrast)


def smoothness_energy(segments: Segments, planes: np.ndarray, parameters: Parameters) -> np.ndarray:
    """E x P x P for S x P x 3 planes."""
    kinds = border_kinds(segments)
    weights = parameters.smoothness_weights[kinds]
    caps = parameters.smoothness_caps[kinds] * segments.lengths
    return _capped_gaps(segments.pairs, segments.starts, segments.points, planes, weights, caps)


@kernel
def _capped_gaps(
    pairs: np.ndarray, starts: np.ndarray, points: np.ndarray, planes: np.ndarray, weights: np.ndarray, caps: np.ndarray
) -> np.ndarray:
    count = planes.shape[1]
    energy = np.zeros((len(pairs), count * count), np.float32)
    apart = np.empty((3, count * count), np.float32)
    for edge in range(len(pairs)):
        one, other = np.uint64(pairs[edge, 0]), np.uint64(pairs[edge, 1])
        for p in range(count):
            for q in range(count):
                for k in range(3):
                    apart[k, np.uint64(p * count + q)] = planes[one, p, k] - planes[other, q, k]
        for point in range(starts[edge], starts[edge + 1]):
            x, y = points[point, 0], points[point, 1]
            for both in range(count * count):
                energy[edge, both] += abs(apart[0, both] + apart[1, both] * x + apart[2, both] * y)
        weight, cap = np.float32(weights[edge]), np.float32(caps[edge])
        for both in range(count * count):
            energy[edge, both] = min(cap, weight * energy[edge, both])
    return energy.reshape(len(pairs), count, count)
