"""Segments overshoot an object's outline here and there, so pixels near a step in disparity choose their plane anew."""

import cv2
import numpy as np

from roombox.stereo.compiled import kernel
from roombox.stereo.halves import in_halves
from roombox.stereo.planes import draw_planes
from roombox.stereo.volume import CAP

_REACH = 4
_LEAST_STEP = 2.0
_LIKENESS = 20.0
"""The summed difference in colour at which a neighbour's vote has fallen to 1 / e."""
_DISSENT = 35.0
"""Added to a neighbour's match cost under a plane that it does not lie on now."""


def redraw_outlines(image: np.ndarray, volume: np.ndarray, labels: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """New labels: of the planes close by, the one that best matches the pixels of like colour round about."""
    window = np.ones((2 * _REACH + 1, 2 * _REACH + 1), np.uint8)
    votes = np.exp(-np.arange(3 * 256) / _LIKENESS).astype(np.float32)
    disparity = draw_planes(labels, planes)
    steps = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, window[:3, :3]) > _LEAST_STEP
    near_step, chosen = cv2.dilate(steps.view(np.uint8), window), labels.copy()
    shared = image, volume, labels, planes, disparity, near_step, votes, chosen
    in_halves(lambda rows: _choose(*shared, rows.start, rows.stop), len(labels))
    return chosen


@kernel
def _choose(
    image: np.ndarray,
    volume: np.ndarray,
    labels: np.ndarray,
    planes: np.ndarray,
    disparity: np.ndarray,
    near_step: np.ndarray,
    votes: np.ndarray,
    chosen: np.ndarray,
    top: int,
    bottom: int,
) -> None:
    height, width, count = volume.shape
    rivals, heights, costs = np.empty(9, np.int32), np.empty(9, np.float32), np.empty(9, np.float32)
    for y in range(top, bottom):
        for x in range(width):
            if not near_step[y, x]:
                continue
            rivals[0], heights[0], costs[0], found = labels[y, x], disparity[y, x], 0, 1
            for dy in range(-_REACH, _REACH + 1, _REACH):
                for dx in range(-_REACH, _REACH + 1, _REACH):
                    label = labels[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1)]
                    d, new = planes[label, 0] + planes[label, 1] * x + planes[label, 2] * y, True
                    for rival in range(found):
                        new &= abs(d - heights[rival]) > 1
                    if new:
                        rivals[found], heights[found], costs[found] = label, d, 0
                        found += 1
            if found == 1:
                continue
            for v in range(max(y - _REACH, 0), min(y + _REACH + 1, height)):
                first = max(x - _REACH, 0)
                # Every other pixel, as on a chessboard.
                for u in range(first + ((first + v + x + y) & 1), min(x + _REACH + 1, width), 2):
                    row, column, unlike = np.uint64(v), np.uint64(u), 0
                    for channel in range(3):
                        unlike += int(abs(np.int32(image[row, column, channel]) - np.int32(image[y, x, channel])))
                    for rival in range(found):
                        plane = np.uint64(rivals[rival])
                        d = heights[rival] + planes[plane, 1] * (u - x) + planes[plane, 2] * (v - y)
                        cost = _DISSENT * (abs(d - disparity[row, column]) > 1)
                        cost += volume[row, column, np.uint64(d + 0.5)] if 0 <= d + 0.5 < count else CAP
                        costs[rival] += votes[np.uint64(unlike)] * cost
            best = 0
            for rival in range(1, found):
                best = rival if costs[rival] < costs[best] else best
            chosen[y, x] = rivals[best]
