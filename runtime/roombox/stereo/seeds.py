"""A quick disparity for each pixel, from which the planes start."""

from dataclasses import dataclass

import cv2
import numpy as np

from roombox.stereo.halves import in_halves
from roombox.stereo.semi_global import aggregate, winners

# Light penalties: seeds only propose, and a thin or steep surface that they smooth away is hard to find again.
_STEP = 15
_JUMP = 150
_EDGE = 16.0
"""Grey levels between neighbours at which a jump in disparity costs half as much."""
_SPECKLE = 25
_WINDOW = (7, 7)
_APART = 3
_CLEARLY_LESS, _LEAST_GAIN = 0.6, 2


@dataclass(frozen=True, eq=False)
class Seeds:
    disparity: np.ndarray
    """float32, with the pixels that are not consistent filled in."""
    consistent: np.ndarray
    """Where the two views choose each other."""
    clear: np.ndarray
    """Where, besides, the match is far better than at other disparities."""


def find_seeds(volume: np.ndarray, grey: np.ndarray) -> Seeds:
    jumps = np.maximum(_JUMP / (1 + np.arange(256) / _EDGE), _STEP).astype(np.int16)
    totals = np.zeros(volume.shape, np.int16)
    aggregate(volume, grey, _STEP, jumps, totals)
    raw, right = np.empty(grey.shape, np.float32), np.empty(grey.shape, np.int32)
    in_halves(lambda rows: winners(totals[rows], raw[rows], right[rows]), len(grey))
    left = cv2.medianBlur(raw, 3)
    columns = np.rint(np.arange(grey.shape[1], dtype=np.float32) - left).astype(np.int32)
    agreed = (columns >= 0) & (np.abs(np.take_along_axis(right, columns.clip(0), axis=1) - left) <= 1)
    sixteenths = np.where(agreed, 16 * left, -160).astype(np.int16)
    consistent = cv2.filterSpeckles(sixteenths, -160, _SPECKLE, 16)[0] >= 0
    return Seeds(fill_from_farther_side(left, consistent), consistent, consistent & _stands_out(volume, left))


def _stands_out(volume: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    count = volume.shape[2]
    starts, whole = np.arange(disparity.size).reshape(disparity.shape) * count, np.rint(disparity).astype(np.int32)
    below, own, above = (
        cv2.blur(volume.take(starts + (whole + offset).clip(0, count - 1)), _WINDOW) for offset in (-_APART, 0, _APART)
    )
    # At the low end of the range there is a rival on one side only.
    rival = np.where(whole < _APART, above, np.minimum(below, above))
    return own < np.float32(_CLEARLY_LESS) * rival - _LEAST_GAIN


def fill_from_farther_side(disparity: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A hole in a row is most often background that the other view cannot see."""
    width = disparity.shape[1]
    columns = np.arange(width, dtype=np.int32)
    before = np.maximum.accumulate(np.where(known, columns, -1), axis=1)
    after = np.minimum.accumulate(np.where(known, columns, width)[:, ::-1], axis=1)[:, ::-1]
    padded = np.pad(disparity, ((0, 0), (0, 1)), constant_values=np.inf)
    filled = np.minimum(np.take_along_axis(padded, before, axis=1), np.take_along_axis(padded, after, axis=1))
    return np.where(np.isfinite(filled), filled, np.float32(0))


def unoccluded(disparity: np.ndarray) -> np.ndarray:
    """Where the right view shows a pixel: it lands inside that view, and nothing on its right lands to its left."""
    landing = np.arange(disparity.shape[1], dtype=np.float32) - disparity
    leftmost = np.minimum.accumulate(landing[:, ::-1], axis=1)[:, ::-1]
    return (landing < leftmost + 1) & (landing >= 0)
