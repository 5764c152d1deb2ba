"""Groups among noisy readings of one coordinate."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

_TRIED = 64
_SATURATION = 4.0
"""One source repeats its mistakes, so its weight counts up to about this."""
_RIVAL = 0.3


class Cluster(NamedTuple):
    centre: float
    sigma: float
    """From the best members' own sigmas, and from how they scatter."""
    members: np.ndarray
    """Indices."""
    support: float


def clusters(
    values: np.ndarray, sigmas: np.ndarray, weights: np.ndarray, separation: float, sources: np.ndarray | None = None
) -> Iterator[Cluster]:
    """The densest first. Each takes all readings within `separation`, or within a few of their own sigmas."""
    tried = np.arange(0, len(values), 1 + len(values) // _TRIED)
    kernel = np.exp(-0.5 * ((values - values[tried, None]) / sigmas) ** 2) / sigmas
    left = weights > 0
    while left[tried].any():
        peak = values[tried[(kernel @ (weights * left) * left[tried]).argmax()]]
        members = np.flatnonzero(left & (np.abs(values - peak) < np.maximum(separation, 2.5 * sigmas)))
        left[members] = False
        own, variances, counted = values[members], sigmas[members] ** 2, weights[members]
        if sources is not None:
            counted = counted / (1 + np.bincount(sources[members], counted)[sources[members]] / _SATURATION)
        for _ in range(3):
            pull = counted / (variances + (own - peak) ** 2 / 2)
            peak = pull @ own / pull.sum()
        variance = (pull / variances) @ (variances + (own - peak) ** 2) / (pull / variances).sum()
        yield Cluster(float(peak), float(np.sqrt(variance)), members, float(weights[members].sum()))


def farthest(found: Iterator[Cluster], ample: float = np.inf) -> Cluster | None:
    """Furniture is nearer than the room, so this is the highest cluster that has ample support, or nearly the best."""
    first = list(islice(found, 5))
    enough = _RIVAL * max((cluster.support / cluster.sigma**0.5 for cluster in first), default=0)
    strong = [
        c for c in first if c.support / c.sigma**0.5 >= enough or (c.support >= ample and c.sigma < 0.05 * c.centre)
    ]
    return max(strong, key=lambda cluster: cluster.centre, default=None)
