"""The planes that explain a pair: inferred, or fitted to the truth. Supervised training differs in nothing else."""

from dataclasses import dataclass

import numpy as np

from roombox.stereo.inference import Inference, infer
from roombox.stereo.pair import Pair
from roombox.stereo.parameters import Parameters
from roombox.stereo.planes import fit_planes, moments, solve_moments
from roombox.stereo.seeds import fill_from_farther_side, unoccluded
from roombox.stereo.segments import Segments

_MOSTLY = 0.5


@dataclass(frozen=True, eq=False)
class Example:
    pair: Pair
    truth: np.ndarray | None = None
    """True disparity, not finite where unknown."""


@dataclass(frozen=True, eq=False)
class Explained:
    pair: Pair
    planes: np.ndarray
    visible: np.ndarray
    """Which pixels both views show."""
    seen: np.ndarray
    """Which segments were mostly matched. The others' planes are guesses, and teach nothing."""


def explain(example: Example, parameters: Parameters) -> Explained:
    segments = example.pair.segments
    if example.truth is None:
        inference = infer(example.pair, parameters)
        planes, visible, matched = _settled(segments, inference), inference.visible, inference.seeds.consistent
    else:
        known = np.isfinite(example.truth) & (example.truth >= 0)
        truth = fill_from_farther_side(example.truth, known)
        planes, _ = fit_planes(segments, truth, np.ones_like(truth))
        visible = matched = known & unoccluded(truth)
    return Explained(example.pair, planes, visible, segments.share_of(matched) > _MOSTLY)


def _settled(segments: Segments, inference: Inference) -> np.ndarray:
    """The planes, with those of well-matched segments refitted to their own pixels.

    Planes of least energy are smoother than the world: neighbours often share one exactly. Fitted to those, the prior
    would stiffen with every round.
    """
    planes, seeds = inference.planes, inference.seeds
    support = moments(segments.labels, seeds.disparity, seeds.clear.astype(np.float32), planes, 1.0)
    return solve_moments(support * (support[:, :1] > _MOSTLY * segments.sizes[:, None]), planes)
