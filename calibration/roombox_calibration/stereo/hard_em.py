"""Indirect CRF training: explain each right view from its left, with the planes hidden."""

from collections.abc import Iterator, Sequence

import numpy as np

from roombox.stereo.parameters import Parameters
from roombox_calibration.stereo.explanation import Example, explain
from roombox_calibration.stereo.match import matched_features, update_match
from roombox_calibration.stereo.smoothness import update_smoothness
from roombox_calibration.stereo.texture import update_texture

_UPDATES = 8


def train(examples: Sequence[Example], parameters: Parameters, rounds: int) -> Iterator[Parameters]:
    """Yield the parameters after each round of hard EM."""
    rng = np.random.default_rng(0)
    for _ in range(rounds):
        explained = [explain(example, parameters) for example in examples]
        left, right = np.concatenate([matched_features(example, rng) for example in explained], axis=1)
        for _ in range(_UPDATES):
            parameters = update_match(left, right, update_smoothness(explained, parameters, rng), rng)
        for _ in range(_UPDATES if parameters.texture_weights.any() else 0):
            parameters = update_texture(explained, parameters, rng)
        yield parameters
