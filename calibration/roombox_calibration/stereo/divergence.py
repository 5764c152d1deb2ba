"""The parts of contrastive divergence that all three terms share."""

import numpy as np

from roombox.stereo.planes import jitter
from roombox.stereo.segments import Segments

_DAMPING = 0.05
_LARGEST_LOG_STEP = 0.1
_SPREADS = (0.05, 5.0)
"""Pixels. Small proposals probe the weights, and large ones the caps."""


def gaussian_changes(segments: Segments, rng: np.random.Generator) -> np.ndarray:
    low, high = np.log(_SPREADS)
    return jitter(segments, np.exp(rng.uniform(low, high, (len(segments), 1))), rng)[:, 0]


def accepted(rise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Metropolis's rule, for proposals that raise the energy by this much."""
    return rise < rng.standard_exponential(rise.shape)


def newton_step(changes: np.ndarray) -> np.ndarray:
    """The change to K parameters, from N x K energy gradients after a short chain less those at the data.

    Their sum is the contrastive divergence gradient. Near the optimum it falls at the rate of half their Gram matrix,
    so dividing by that is a Newton step, and needs no learning rate.
    """
    changes = changes.astype(float)
    gram = changes.T @ changes / 2
    return np.linalg.solve(gram + np.diag(_DAMPING * gram.diagonal() + 1e-9), changes.sum(axis=0))


def rescaled(weights: np.ndarray, log_step: np.ndarray) -> np.ndarray:
    """Weights move by factors, so they stay positive, and zeros stay zero."""
    return weights * np.exp(log_step.clip(-_LARGEST_LOG_STEP, _LARGEST_LOG_STEP))
