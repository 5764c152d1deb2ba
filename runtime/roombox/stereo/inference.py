"""From a prepared pair to the planes of least energy."""

from dataclasses import dataclass

import numpy as np

from roombox.errors import InputError
from roombox.stereo.pair import Pair
from roombox.stereo.parameters import Parameters
from roombox.stereo.particles import infer_planes
from roombox.stereo.planes import fit_planes
from roombox.stereo.seeds import Seeds, find_seeds, unoccluded
from roombox.stereo.texture import texture_energy
from roombox.stereo.volume import cost_volume, plane_costs

_FILLED_WEIGHT = 0.05
_LEAST_CLEAR = 0.04
"""Of the picture. By chance, unrelated views reach about half of this at most."""


@dataclass(frozen=True, eq=False)
class Inference:
    planes: np.ndarray
    volume: np.ndarray
    seeds: Seeds
    visible: np.ndarray
    """The pixels that the match term counts."""


def infer(pair: Pair, parameters: Parameters) -> Inference:
    volume, unit = cost_volume(pair, parameters.match_weights)
    seeds, segments = find_seeds(volume, pair.grey), pair.segments
    if seeds.clear.mean() < _LEAST_CLEAR:
        raise InputError(
            f"only {seeds.clear.mean():.1%} of the left view was found in the right one: the views must show texture, "
            "and be rectified, in order, of the same moment, and no further apart than max_disparity"
        )
    visible = seeds.consistent | unoccluded(seeds.disparity)

    def own_energy(particles: np.ndarray) -> np.ndarray:
        energy = unit * plane_costs(volume, segments.labels, visible, particles)
        if parameters.texture_weights.any():
            energy += texture_energy(pair.patches, particles, parameters)
        return energy

    weights = np.where(seeds.consistent, np.float32(1), np.float32(_FILLED_WEIGHT))
    fitted, moments = fit_planes(segments, seeds.disparity, weights)
    return Inference(infer_planes(segments, fitted, moments, own_energy, parameters), volume, seeds, visible)
