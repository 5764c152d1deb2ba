"""Histograms of oriented gradients."""

import cv2
import numpy as np

CELL = 8
ORIENTATIONS = 9
_POOLS = (1, 3, 9)
"""Cells across each of the windows that a descriptor joins."""
HOG_LENGTH = ORIENTATIONS * len(_POOLS)
MIRRORED = np.arange(HOG_LENGTH).reshape(-1, ORIENTATIONS)[:, -np.arange(ORIENTATIONS)].ravel()
"""Where each entry of a descriptor goes when the picture is flipped left to right."""
_FAINT = 0.5
"""Grey levels a pixel. A window with less gradient than this fades to a descriptor of zeros."""


def cell_of_pixels(shape: tuple[int, ...]) -> np.ndarray:
    """height x width: each pixel's cell, counted in reading order."""
    rows, columns = (np.arange(side) // CELL for side in shape[:2])
    return rows[:, None] * (columns[-1] + 1) + columns


def hog(grey: np.ndarray) -> np.ndarray:
    """rows x columns x HOG_LENGTH. Each window's histogram sums to nearly 1."""
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    magnitude, angle = cv2.cartToPolar(dx, dy)
    orientation = np.rint(angle * (ORIENTATIONS / np.pi)).astype(np.uint8) % ORIENTATIONS
    rows, columns = (-(-side // CELL) for side in grey.shape)
    bins = (cell_of_pixels(grey.shape) * ORIENTATIONS + orientation).ravel()
    cells = np.bincount(bins, magnitude.ravel(), rows * columns * ORIENTATIONS).reshape(rows, columns, -1) / CELL**2
    pooled = [cv2.blur(cells, (side, side)) for side in _POOLS]
    return np.concatenate([window / (window.sum(axis=2, keepdims=True) + _FAINT) for window in pooled], axis=2)
