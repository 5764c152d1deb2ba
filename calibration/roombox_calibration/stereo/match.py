"""Fitting P(right view | planes, left view): the match weights."""

from dataclasses import replace

import numpy as np

from roombox.stereo.features import FULL_SCALE
from roombox.stereo.parameters import Parameters
from roombox.stereo.planes import disparity_at
from roombox_calibration.stereo.divergence import accepted
from roombox_calibration.stereo.explanation import Explained

_PIXELS = 4000
_STEPS = 3
_SPREAD = 0.4
_LARGEST_FACTOR = 2.0
_FLOOR = 1e-6
_SHARED_NOISE = 1.5
"""Neighbouring pixels share some of their noise, so each is worth this much less than an independent one."""


def matched_features(example: Explained, rng: np.random.Generator) -> np.ndarray:
    """(left, right) x N x feature, for a sample of the visible pixels and those that they match."""
    pair, (y, x) = example.pair, np.nonzero(example.visible)
    chosen = rng.permutation(len(y))[:_PIXELS]
    y, x = y[chosen], x[chosen]
    disparity = disparity_at(example.planes[pair.segments.labels[y, x]], x, y)
    landing = np.rint(x - disparity).astype(int).clip(0, pair.grey.shape[1] - 1)
    return np.stack([pair.left_features[y, :, x], pair.right_features[y, :, landing]]) / np.float32(FULL_SCALE)


def update_match(left: np.ndarray, right: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> Parameters:
    """Each weight is scaled by its gradient after the chain over that at the data.

    That stops where their difference does, but a Newton step would crawl while the weights are far too large.
    """
    weights = parameters.match_weights
    both = right, sample_right(left, right, weights, rng)
    before, after = (match_gradients(left, features, weights).mean(axis=0) + _FLOOR for features in both)
    return replace(parameters, match_weights=weights * (after / before).clip(1 / _LARGEST_FACTOR, _LARGEST_FACTOR))


def sample_right(left: np.ndarray, right: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few Metropolis steps from the observed features, within the range that features have."""
    for _ in range(_STEPS):
        proposed = right + _SPREAD * rng.standard_normal(right.shape, np.float32)
        rise = match_gradients(left, proposed, weights) - match_gradients(left, right, weights)
        right = np.where(accepted(rise, rng) & (np.abs(proposed) <= 1), proposed, right)
    return right


def match_gradients(left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each pixel's energy, differentiated by the logarithms of the weights: that is, its terms.

    All of a pixel's features come from one new grey level, but the chain moves each by itself. Scoring each with the
    whole pixel's weight makes up for that; otherwise the match would count as many times over as it has features.
    """
    return _SHARED_NOISE * len(weights) * weights * (left - right) ** 2
