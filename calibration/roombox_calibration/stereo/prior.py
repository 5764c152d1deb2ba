"""Fitting P(planes | left view): the smoothness term, and how much the texture term counts beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roombox.stereo.pair import Pair
from roombox.stereo.parameters import Parameters
from roombox.stereo.particles import random_neighbours
from roombox.stereo.segments import Segments
from roombox.stereo.smoothness import border_kinds, smoothness_energy
from roombox.stereo.texture import texture_energy
from roombox_calibration.stereo.divergence import accepted, gaussian_changes, newton_step, rescaled
from roombox_calibration.stereo.explanation import Explained

_STEPS = 4
_HOP_SHARE = 0.75


def update_prior(examples: Sequence[Explained], parameters: Parameters, rng: np.random.Generator) -> Parameters:
    borders, slants = [], []
    for example in examples:
        segments = example.pair.segments
        both = example.planes, sample_planes(example.pair, example.planes, parameters, rng)
        before, after = (smoothness_gradients(segments, planes, parameters) for planes in both)
        borders.append((after - before)[example.seen[segments.pairs].all(axis=1)])
        # The texture energy is its own gradient by the logarithm of a factor on all of it.
        slants.append(_texture_rise(example.pair, np.stack(both, axis=1), parameters)[example.seen, None])
    weights, caps = np.split(newton_step(np.concatenate(borders)), 2)
    strength = newton_step(np.concatenate(slants))
    return replace(
        parameters,
        smoothness_weights=rescaled(parameters.smoothness_weights, weights),
        smoothness_caps=rescaled(parameters.smoothness_caps, caps),
        texture_weights=rescaled(parameters.texture_weights, strength),
        texture_cap=rescaled(parameters.texture_cap, strength),
    )


def sample_planes(pair: Pair, planes: np.ndarray, parameters: Parameters, rng: np.random.Generator) -> np.ndarray:
    """A few Metropolis steps. Segments that move in the same step share no border."""
    segments = pair.segments
    one, other = segments.pairs.T
    for _ in range(_STEPS):
        both = np.stack([planes, planes + _proposed_changes(segments, planes, rng)], axis=1)
        borders = smoothness_energy(segments, both, parameters)
        rise = np.bincount(one, borders[:, 1, 0] - borders[:, 0, 0], len(segments))
        rise += np.bincount(other, borders[:, 0, 1] - borders[:, 0, 0], len(segments))
        moving = accepted(rise + _texture_rise(pair, both, parameters), rng)
        turn = rng.permutation(len(segments))
        moving[np.where(turn[one] < turn[other], other, one)] = False
        planes = np.where(moving[:, None], both[:, 1], planes)
    return planes


def _texture_rise(pair: Pair, both: np.ndarray, parameters: Parameters) -> np.ndarray:
    if not parameters.texture_weights.any():
        return np.zeros(len(both))
    return np.diff(texture_energy(pair.patches, both, parameters))[:, 0]


def _proposed_changes(segments: Segments, planes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gaussian, or the difference between two neighbours' planes. Either is as likely as its opposite.

    The second kind carries a segment from one surface to another, which shows at which borders surfaces tend to end.
    """
    towards, away = (planes[random_neighbours(segments, 1, rng)[:, 0]] for _ in range(2))
    return np.where(rng.random((len(segments), 1)) < _HOP_SHARE, towards - away, gaussian_changes(segments, rng))


def smoothness_gradients(segments: Segments, planes: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Each border's energy, differentiated by the logarithms of the weights and then of the caps."""
    energy = smoothness_energy(segments, planes[:, None], parameters)[:, 0, 0]
    kinds, count = border_kinds(segments), len(parameters.smoothness_caps)
    capped = energy >= (parameters.smoothness_caps[kinds] * segments.lengths).astype(np.float32)
    return np.eye(2 * count)[kinds + count * capped] * energy[:, None]
