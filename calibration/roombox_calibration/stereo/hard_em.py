"""Indirect CRF training: explain each right view from its left, with the planes hidden."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roombox.stereo.parameters import Parameters
from roombox_calibration.stereo.explanation import Example, explain
from roombox_calibration.stereo.match import matched_features, update_match
from roombox_calibration.stereo.prior import update_prior
from roombox_calibration.stereo.texture import update_texture

_UPDATES = 8


def train(examples: Sequence[Example], parameters: Parameters, rounds: int) -> Iterator[Parameters]:
    """Yield the parameters after each round of hard EM."""
    rng, alone = np.random.default_rng(0), parameters
    for _ in range(rounds):
        explained = [explain(example, parameters) for example in examples]
        left, right = np.concatenate([matched_features(example, rng) for example in explained], axis=1)
        if parameters.texture_weights.any():
            strength = parameters.texture_cap / alone.texture_cap
            for _ in range(_UPDATES):
                alone = update_texture(explained, alone, rng)
            parameters = replace(
                parameters,
                texture_weights=strength * alone.texture_weights,
                texture_cap=strength * alone.texture_cap,
                slant_predictors=alone.slant_predictors,
            )
        for _ in range(_UPDATES):
            parameters = update_match(left, right, update_prior(explained, parameters, rng), rng)
        yield parameters
