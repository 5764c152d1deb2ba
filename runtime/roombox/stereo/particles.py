"""Particle belief propagation: draw candidate planes for each segment, choose among them all at once, repeat."""

from collections.abc import Callable
from functools import partial

import numpy as np

from roombox.stereo.belief_propagation import min_marginals
from roombox.stereo.halves import together
from roombox.stereo.parameters import Parameters
from roombox.stereo.planes import disparity_at, jitter, solve_moments
from roombox.stereo.segments import Segments
from roombox.stereo.smoothness import smoothness_energy

_ROUNDS = 6
_SWEEPS = 2
_BORROWED = 3
_SPREADS = (1.0, 0.3)
_POOLING = (1, 6)
_COPLANAR = 1.0


def infer_planes(
    segments: Segments,
    fitted: np.ndarray,
    moments: np.ndarray,
    own_energy: Callable[[np.ndarray], np.ndarray],
    parameters: Parameters,
) -> np.ndarray:
    """S x 3 planes of low energy, from those `fitted` to the seeds. `own_energy` scores S x P x 3 candidates."""
    # A fixed seed: the same pair gives the same planes.
    rng = np.random.default_rng(0)
    planes, rows = fitted, np.arange(len(segments))
    for done in range(_ROUNDS):
        spreads = np.tile(_SPREADS, (len(segments), 1)) * 0.8**done
        particles = np.concatenate(
            [
                planes[:, None],
                _pooled_fits(segments, planes, moments),
                planes[random_neighbours(segments, _BORROWED, rng)],
                planes[:, None] + jitter(segments, spreads, rng),
            ],
            axis=1,
        )
        pairwise, unary = together(
            partial(smoothness_energy, segments, particles, parameters), partial(own_energy, particles)
        )
        planes = particles[rows, min_marginals(unary, segments.pairs, pairwise, _SWEEPS).argmin(axis=1)]
    return planes


def random_neighbours(segments: Segments, count: int, rng: np.random.Generator) -> np.ndarray:
    """S x count, each drawn from its own stretch of the segment's neighbours so that few come twice."""
    own = np.arange(len(segments))
    one, other = np.concatenate([segments.pairs, segments.pairs[:, ::-1]]).T
    counts = np.bincount(one, minlength=len(own))
    listed = np.append(other[np.argsort(one, kind="stable")], 0)
    shares = (np.arange(count) / count + rng.random((len(own), 1))) % 1
    return listed[(counts.cumsum() - counts)[:, None] + (shares * counts[:, None]).astype(int)]


def _pooled_fits(segments: Segments, planes: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Planes through the seeds of ever wider groups of neighbours that meet without a step.

    One small segment says little of its slant, and a bare wall is many of them.
    """
    one, other = segments.pairs.T
    middles = segments.points[(segments.starts[:-1] + segments.starts[1:]) // 2]
    joined = segments.pairs[np.abs(disparity_at(planes[one] - planes[other], *middles.T)) < _COPLANAR]
    one, other = np.concatenate([joined, joined[:, ::-1]]).T
    sums, fits = moments.T, []
    for step in range(1, max(_POOLING) + 1):
        sums = sums + np.array([np.bincount(one, column[other], len(planes)) for column in sums])
        if step in _POOLING:
            fits.append(solve_moments(sums.T, planes))
    return np.stack(fits, axis=1)
