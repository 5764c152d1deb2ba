"""From the files of pairs to training examples."""

import logging
from collections.abc import Sequence

import numpy as np

from roombox.errors import InputError
from roombox.sources.pictures import as_image
from roombox.stereo.inference import infer
from roombox.stereo.pair import prepare
from roombox.stereo.parameters import Parameters
from roombox.stereo.rectify import rectifier_of
from roombox.stereo.rig import StereoRig
from roombox_calibration.stereo.explanation import Example
from roombox_calibration.stereo.pairs import PairFiles, read_disparity

_log = logging.getLogger(__name__)


def load_examples(
    pairs: Sequence[PairFiles], supervised: bool, rig: StereoRig | None = None, max_disparity: int | None = None
) -> list[Example]:
    """Pairs that cannot be used are left out with a warning, as any recording holds a few blank ones."""
    examples, problems = [], []
    for files in pairs:
        try:
            examples.append(_load(files, supervised, rig, max_disparity or files.max_disparity))
        except InputError as error:
            problems.append(f"{files.left}: {error}")
    if not examples:
        raise InputError(f"no pair can be used. {problems[0]}")
    for problem in problems:
        _log.warning("left out %s", problem)
    return examples


def _load(files: PairFiles, supervised: bool, rig: StereoRig | None, max_disparity: int | None) -> Example:
    left, right = as_image(files.left), as_image(files.right)
    if rig:
        rectifier = rectifier_of(rig, (left.shape[1], left.shape[0]))
        (left, right), max_disparity = rectifier.views(left, right), max_disparity or rectifier.max_disparity
    pair = prepare(left, right, max_disparity)
    if not supervised:
        # It raises for views that do not match, which is better known now than in the middle of training.
        infer(pair, Parameters.untrained(texture=False))
        return Example(pair)
    truth = read_disparity(files.truth) if files.truth else None
    if truth is None or truth.shape != pair.grey.shape or not ((truth >= 0) & (truth < truth.shape[1])).any():
        raise InputError("supervised training needs a disp0GT.pfm of the same size beside it")
    return Example(pair, np.where(truth < truth.shape[1], truth, np.float32(np.inf)))
