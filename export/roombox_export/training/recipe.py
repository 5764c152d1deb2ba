"""A whole training run from its description."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch

from roombox.errors import InputError
from roombox_export.data.cache import fingerprint
from roombox_export.network.transfer import TransferNetwork
from roombox_export.network.weights import find_weights, load_weights
from roombox_export.training.feeds import Data, make_mix
from roombox_export.training.loop import Run, Trainer
from roombox_export.training.stages import plan_stages
from roombox_export.training.validation import Validation


@dataclass(frozen=True)
class Recipe:
    data: Data
    steps: tuple[int, int, int]
    rate: float = 4e-3
    backbone: str = "mobilenet"
    init: str | None = None
    """"fast", "accurate" or a weights file, which then decides the backbone."""
    pretrained: bool = True
    transfer: bool = True
    validation: Path | None = None
    validation_count: int = 70


def run_name(recipe: Recipe, *settings: object) -> str:
    """The same only for the same tuning of the same weights on the same frames, which may then resume."""
    assert recipe.init
    files = [find_weights(recipe.init), find_weights(recipe.data.teacher), *recipe.data.unlabelled]
    return hashlib.sha256(repr((recipe, settings, [fingerprint(file) for file in files])).encode()).hexdigest()[:12]


def train(recipe: Recipe, run: Run) -> Path:
    """Train or resume, and return the path of the weights."""
    if min(recipe.steps) < 0 or not sum(recipe.steps) or recipe.rate <= 0 or run.batch_size < 1:
        raise InputError("steps must not be negative or all zero, and the rate and batch size must be positive")
    mix = make_mix(recipe.data, run.torch_device())
    if not recipe.transfer:
        mix.classes.clear()
    elif recipe.steps[0] and not mix.classes:
        raise InputError(
            "the first stage has no classes to learn: "
            "give --renders, --polygons, --masks or --sun-rgbd, or 0 steps for it"
        )
    stages = plan_stages(list(recipe.steps) if recipe.transfer else [0, 0, sum(recipe.steps)], recipe.rate, mix)
    torch.manual_seed(run.seed)
    if recipe.init:
        network = load_weights(find_weights(recipe.init))
    else:
        network = TransferNetwork(recipe.backbone, recipe.pretrained)
    # With no labels for them, the features would drift from under any surfaces that it had.
    network.has_surfaces = bool(mix.classes)
    return Trainer(network, stages, run, Validation(recipe.validation_count, recipe.validation)).train()
