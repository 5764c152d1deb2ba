"""Fitting the texture term and its HOG predictors, as if it were the whole of P(planes | left view).

It has a chain of its own. In one shared with smoothness, a segment's neighbours give its slant away, and the predictors
learn nothing that holds for one view alone. How much the term then counts is left to `prior`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roombox.stereo.hog import MIRRORED
from roombox.stereo.pair import Pair
from roombox.stereo.parameters import Parameters
from roombox.stereo.texture import Patches, slant_errors, texture_energy
from roombox_calibration.stereo.divergence import accepted, gaussian_changes, newton_step, rescaled
from roombox_calibration.stereo.explanation import Explained

_STEPS = 2
_PREDICTOR_LIMIT = 0.3
_KEPT = 0.9
"""Of the predictors, at each step. Without this decay they learn the few training scenes by heart."""


def update_texture(examples: Sequence[Explained], parameters: Parameters, rng: np.random.Generator) -> Parameters:
    changes = []
    for example in examples:
        both = example.planes, sample_slanted_planes(example.pair, example.planes, parameters, rng)
        before, after = (texture_gradients(example.pair.patches, planes, parameters) for planes in both)
        changes.append((after - before)[example.seen])
    weights, cap, predictors = np.split(newton_step(np.concatenate(changes)), [2, 3])
    # A room in a mirror is as likely as the room, with A reversed. That halves what a few scenes must teach.
    predictors = predictors.reshape(2, -1)
    predictors = (predictors + np.array([[-1], [1]]) * predictors[:, MIRRORED]) / 2
    predictors /= max(np.abs(predictors).max() / _PREDICTOR_LIMIT, 1)
    return replace(
        parameters,
        texture_weights=rescaled(parameters.texture_weights, weights),
        texture_cap=rescaled(parameters.texture_cap, cap),
        slant_predictors=_KEPT * parameters.slant_predictors + predictors,
    )


def sample_slanted_planes(
    pair: Pair, planes: np.ndarray, parameters: Parameters, rng: np.random.Generator
) -> np.ndarray:
    for _ in range(_STEPS):
        both = np.stack([planes, planes + gaussian_changes(pair.segments, rng)], axis=1)
        moving = accepted(np.diff(texture_energy(pair.patches, both, parameters)), rng)
        planes = np.where(moving, both[:, 1], planes)
    return planes


def texture_gradients(patches: Patches, planes: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Each segment's energy, differentiated by the logarithms of the weights and the cap, then by the predictors."""
    errors, disparity = (part[..., 0] for part in slant_errors(patches, planes[:, None], parameters.slant_predictors))
    pulls = parameters.texture_weights[:, None] * errors
    below = (pulls * errors).sum(axis=0) < parameters.texture_cap
    pulls *= below * patches.sizes
    columns = [(pulls * errors).T, (~below * patches.sizes * parameters.texture_cap)[:, None]]
    columns += [(2 * pull * disparity)[:, None] * patches.descriptors for pull in pulls]
    return np.hstack([patches.sum_by_segment(column) for column in columns])
