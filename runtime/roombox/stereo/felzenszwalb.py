"""Felzenszwalb and Huttenlocher's graph-based segmentation."""

import numpy as np

from roombox.stereo.compiled import kernel


@kernel
def _root(parents: np.ndarray, pixel: int) -> int:
    while parents[pixel] != pixel:
        parents[pixel] = parents[parents[pixel]]
        pixel = parents[pixel]
    return pixel


@kernel
def merge_pixels(weights: np.ndarray, order: np.ndarray, scale: float, smallest: int, largest: int) -> np.ndarray:
    """Labels from 0, numbered in reading order.

    `weights` is height x width x 2: each pixel's difference from the one on its right and the one below. `order` sorts
    them, flattened. Segments under `smallest` pixels join a neighbour; others stop growing at `largest`.
    """
    height, width, _ = weights.shape
    flat = weights.reshape(-1)
    parents = np.arange(height * width, dtype=np.int32)
    sizes = np.ones(height * width, np.int32)
    limits = np.full(height * width, scale, np.float32)
    refused = np.empty(len(order), np.int32)
    count = len(order)
    for tidying in range(2):
        total, count = count, 0
        for index in range(total):
            link = int(refused[index]) if tidying else order[index]
            pixel = link >> 1
            other = pixel + (width if link & 1 else 1)
            if other >= height * width or (not link & 1 and np.uint32(other) % np.uint32(width) == 0):
                continue
            a, b = _root(parents, pixel), _root(parents, other)
            if a == b:
                continue
            if tidying:
                join = min(sizes[a], sizes[b]) < smallest
            else:
                join = flat[link] <= min(limits[a], limits[b]) and sizes[a] + sizes[b] <= largest
            if join:
                a, b = min(a, b), max(a, b)
                parents[b] = a
                sizes[a] += sizes[b]
                limits[a] = flat[link] + scale / sizes[a]
            else:
                refused[count] = link
                count += 1
    labels = np.empty(height * width, np.int32)
    count = 0
    for pixel in range(height * width):
        # A parent comes before its children, so it has its label already.
        labels[pixel] = count if parents[pixel] == pixel else labels[parents[pixel]]
        count += parents[pixel] == pixel
    return labels.reshape(height, width)
