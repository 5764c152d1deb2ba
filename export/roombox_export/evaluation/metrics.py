"""The LSUN challenge's two errors, and measures of the network's own maps. All are fractions, not percentages."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def confusion(predicted: np.ndarray, truth: np.ndarray, labels: int) -> np.ndarray:
    """labels x labels: the pixels with each predicted (row) and true (column) label."""
    return np.bincount((predicted.astype(int) * labels + truth).ravel(), minlength=labels**2).reshape(labels, labels)


def pixel_error(predicted: np.ndarray, truth: np.ndarray) -> float:
    """The share of pixels that are wrong when the two masks' labels are paired as well as they can be."""
    shared = confusion(predicted, truth, int(max(predicted.max(), truth.max())) + 1)
    return float(1 - shared[linear_sum_assignment(shared, maximize=True)].sum() / truth.size)


def corner_error(predicted: np.ndarray, truth: np.ndarray, size: tuple[int, int]) -> float:
    """The mean distance between paired corners, in diagonals; each one missing or surplus costs a third."""
    distances = np.linalg.norm(predicted[:, None] - truth[None], axis=2)
    paired = distances[linear_sum_assignment(distances)].sum() / np.hypot(*size)
    return float((paired + abs(len(predicted) - len(truth)) / 3) / max(len(predicted), len(truth), 1))


def mean_iou(counts: np.ndarray) -> float:
    """From a `confusion`, over the classes that occur in the truth. Label 0 is unlabelled, and ignored."""
    counts = counts[1:, 1:]
    right, true = counts.diagonal(), counts.sum(axis=0)
    return float((right / np.maximum(true + counts.sum(axis=1) - right, 1))[true > 0].mean())
