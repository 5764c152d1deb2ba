"""The match energy of every pixel at every whole disparity, and of planes read from that table."""

import numpy as np

from roombox.stereo.compiled import kernel
from roombox.stereo.features import FEATURE_NAMES, FULL_SCALE
from roombox.stereo.halves import in_halves
from roombox.stereo.pair import MOST_DISPARITIES, Pair

CAP = 127
"""The largest entry. No pixel pays more, so highlights and half-hidden pixels cannot outvote a segment."""
OUT_OF_VIEW = 70
_CAP_SHARE = 0.3
"""The mean squared difference of features at which the cap is reached."""
_FEATURES = len(FEATURE_NAMES)
_STRETCH = 224
_STRIDE = MOST_DISPARITIES + _STRETCH + 16


def cost_volume(pair: Pair, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """height x width x disparity in uint8, and the energy that one count stands for."""
    unit = _CAP_SHARE * float(weights.sum()) / CAP
    count = -(-pair.max_disparity // 16) * 16
    volume = np.empty((*pair.grey.shape, count), np.uint8)
    gains = (np.sqrt(weights / unit) / FULL_SCALE).astype(np.float32)
    in_halves(lambda rows: _fill(pair.left_features[rows], pair.right_features[rows], gains, volume[rows]), len(volume))
    volume[..., pair.max_disparity + 1 :] = CAP
    return volume, unit


@kernel
def _fill(left: np.ndarray, right: np.ndarray, gains: np.ndarray, volume: np.ndarray) -> None:
    """Each entry is the sum over features of (gain * difference) squared."""
    height, width, count = volume.shape
    # Feature k of column x is at k * _STRIDE + x, a stretch of columns at a time. With a constant stride the compiler
    # can tell that nothing overlaps, and only then does it vectorise the sum over all features.
    ours, theirs = np.zeros(_FEATURES * _STRIDE, np.float32), np.zeros(_FEATURES * _STRIDE, np.float32)
    rows = np.empty((count, _STRETCH), np.uint8)
    for y in range(height):
        for start in range(0, width, _STRETCH):
            span = min(_STRETCH, width - start)
            for k in range(_FEATURES):
                for x in range(span):
                    ours[np.uint64(k * _STRIDE + x)] = gains[k] * left[y, k, np.uint64(start + x)]
                for x in range(max(start - count, 0), start + span):
                    theirs[np.uint64(k * _STRIDE + count + x - start)] = gains[k] * right[y, k, np.uint64(x)]
            for d in range(count):
                shifted, row = theirs[count - d :], rows[d]
                for x in range(-(-span // 32) * 32):
                    total = np.float32(0.5)
                    for k in range(_FEATURES):
                        difference = ours[k * _STRIDE + x] - shifted[k * _STRIDE + x]
                        total += difference * difference
                    row[x] = min(np.int32(total), np.int32(CAP))
            for x in range(span):
                entries = volume[y, start + x]
                for d in range(count):
                    entries[d] = rows[d, x]
                for d in range(start + x + 1, count):
                    entries[d] = OUT_OF_VIEW


@kernel
def plane_costs(volume: np.ndarray, labels: np.ndarray, visible: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """Segment x particle sums of the volume over visible pixels, for segment x particle x (d0, A, B) planes."""
    height, width, count = volume.shape
    costs = np.zeros(planes.shape[:2], np.float32)
    half, last = np.float32(0.5), np.float32(count - 1)
    for y in range(height):
        # Neighbours share most of their features' pixels, so every other one is read, and counted twice.
        for x in range(y & 1, width, 2):
            if not visible[y, x]:
                continue
            segment = np.uint64(labels[y, x])
            for p in range(planes.shape[1]):
                d = (
                    planes[segment, p, 0]
                    + planes[segment, p, 1] * np.float32(x)
                    + planes[segment, p, 2] * np.float32(y)
                )
                cost = np.float32(CAP)
                if -half <= d <= last:
                    # A parabola, as straight lines between entries would pull every plane to a whole disparity.
                    at = np.uint64(min(max(int(d + half), 1), count - 2))
                    below, above = (
                        np.float32(volume[y, x, at - np.uint64(1)]),
                        np.float32(volume[y, x, at + np.uint64(1)]),
                    )
                    middle, t = np.float32(volume[y, x, at]), d - np.float32(np.int32(at))
                    cost = middle + half * t * (above - below + t * (above + below - middle - middle))
                costs[segment, p] += cost + cost
    return costs
