"""Disparity planes d = d0 + A x + B y, stored as float32 (d0, A, B): fitting, drawing and jittering them."""

import numpy as np

from roombox.stereo.compiled import kernel
from roombox.stereo.segments import Segments

_TOLERANCES = (3.0, 1.5, 1.0)
_FLATNESS = 20.0
"""Draws the slant of a segment with few or lined-up pixels to zero."""


def disparity_at(planes: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return planes[..., 0] + planes[..., 1] * x + planes[..., 2] * y


def draw_planes(labels: np.ndarray, planes: np.ndarray) -> np.ndarray:
    y, x = (np.arange(side, dtype=np.float32) for side in labels.shape)
    return disparity_at(planes.take(labels, axis=0), x, y[:, None])


def jitter(segments: Segments, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """S x P x 3 Gaussian changes, which lift and tilt each plane by about `spread` (S x P) pixels at its rim."""
    change = rng.standard_normal((*spread.shape, 3)) * spread[..., None]
    change[..., 1:] /= np.sqrt(segments.sizes)[:, None, None]
    change[..., 0] -= (change[..., 1:] * segments.centres[:, None]).sum(axis=2)
    return change.astype(np.float32)


def fit_planes(segments: Segments, disparity: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's plane through its commonest disparity, and the `moments` of the pixels that lie on it."""
    bins = int(disparity.max()) // 2 + 1
    cells = segments.labels.ravel() * np.int64(bins) + (disparity.ravel().astype(np.int32) >> 1)
    votes = np.bincount(cells, weights.ravel(), len(segments) * bins).reshape(-1, bins)
    planes = np.zeros((len(segments), 3), np.float32)
    planes[:, 0] = 2 * votes.argmax(axis=1) + 1
    for tolerance in _TOLERANCES:
        sums = moments(segments.labels, disparity, weights, planes, tolerance)
        planes = solve_moments(sums, planes)
    return planes, sums


def solve_moments(sums: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Least-squares planes, and `otherwise` for segments with no pixels."""
    count = np.maximum(sums[:, 0], 1e-9)
    x, y, d, xx, xy, yy, xd, yd = (sums[:, 1:] / count[:, None]).T
    xx, yy = xx - x * x + _FLATNESS / count, yy - y * y + _FLATNESS / count
    xy, xd, yd = xy - x * y, xd - x * d, yd - y * d
    a, b = np.array([xd * yy - yd * xy, yd * xx - xd * xy]) / (xx * yy - xy * xy)
    return np.where(sums[:, :1] > 0, np.column_stack([d - a * x - b * y, a, b]), otherwise).astype(np.float32)


@kernel
def moments(
    labels: np.ndarray, disparity: np.ndarray, weights: np.ndarray, planes: np.ndarray, tolerance: float
) -> np.ndarray:
    """S x (1, x, y, d, xx, xy, yy, xd, yd), summed over the pixels within `tolerance` of their plane."""
    sums = np.zeros((len(planes), 9))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            segment, d = np.uint64(labels[y, x]), np.float64(disparity[y, x])
            if abs(planes[segment, 0] + planes[segment, 1] * x + planes[segment, 2] * y - d) < tolerance:
                u, v = np.float64(x), np.float64(y)
                for index, term in enumerate((1.0, u, v, d, u * u, u * v, v * v, u * d, v * d)):
                    sums[segment, index] += weights[y, x] * term
    return sums
