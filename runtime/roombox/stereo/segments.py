"""The left view cut into segments, and the borders between them."""

from dataclasses import dataclass

import cv2
import numpy as np

from roombox.stereo.felzenszwalb import merge_pixels

_BLUR = 0.6
_SCALE = 40.0
_SMALLEST = 30
_LARGEST = 400
"""Pixels. Large segments leak across faint edges, and few surfaces stay flat across them."""


@dataclass(frozen=True, eq=False)
class Segments:
    """S segments, with E borders made of N points in all."""

    labels: np.ndarray
    """height x width, int32."""
    sizes: np.ndarray
    centres: np.ndarray
    """S x (x, y)."""
    pairs: np.ndarray
    """E x 2: the segments on each border, the lower number first, sorted."""
    starts: np.ndarray
    """E + 1: where each border begins in `points`."""
    points: np.ndarray
    """N x (x, y), float32, each between two pixels."""
    contrast: np.ndarray
    """E: the mean difference in colour across each border, in grey levels."""

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def share_of(self, mask: np.ndarray) -> np.ndarray:
        """How much of each segment a mask covers."""
        return np.bincount(self.labels[mask], minlength=len(self)) / self.sizes


def cut_into_segments(image: np.ndarray) -> Segments:
    smooth = cv2.GaussianBlur(image, (0, 0), _BLUR)
    weights = np.zeros((*image.shape[:2], 2), np.uint8)
    weights[:, :-1, 0] = _difference(smooth[:, 1:], smooth[:, :-1])
    weights[:-1, :, 1] = _difference(smooth[1:], smooth[:-1])
    labels = merge_pixels(weights, np.argsort(weights, axis=None, kind="stable"), _SCALE, _SMALLEST, _LARGEST)
    return segments_of(labels, weights)


def segments_of(labels: np.ndarray, weights: np.ndarray) -> Segments:
    """From labels and each pixel's difference from the one on its right and the one below."""
    width, flat = labels.shape[1], labels.ravel()
    sizes = np.bincount(flat)
    centres = np.column_stack([np.bincount(flat, axis.ravel()) / sizes for axis in np.indices(labels.shape)[::-1]])
    crossing = np.zeros(weights.shape, bool)
    crossing[:, :-1, 0], crossing[:-1, :, 1] = labels[:, 1:] != labels[:, :-1], labels[1:] != labels[:-1]
    links = np.flatnonzero(crossing)
    one, other = flat[links >> 1], flat[(links >> 1) + np.where(links & 1, width, 1)]
    keys = np.minimum(one, other).astype(np.int64) * len(sizes) + np.maximum(one, other)
    order = np.argsort(keys, kind="stable")
    links, keys = links[order], keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1, append=-2)) if len(keys) else np.zeros(1, np.int64)
    y, x = np.divmod(links >> 1, width)
    points = np.column_stack([x + 0.5 * (1 - (links & 1)), y + 0.5 * (links & 1)]).astype(np.float32)
    contrast = np.add.reduceat(weights.ravel()[links].astype(float), starts[:-1]) / np.diff(starts)
    pairs = np.column_stack(np.divmod(keys[starts[:-1]], len(sizes)))
    return Segments(labels, sizes, centres, pairs, starts, points, contrast)


def _difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return cv2.transform(cv2.absdiff(one, other), np.full((1, 3), 2 / 3))
