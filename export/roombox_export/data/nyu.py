"""Pictures with masks in NYU Depth v2's 13 classes."""

from functools import partial
from pathlib import Path

import numpy as np

from roombox.errors import InputError
from roombox.sources.pictures import as_image
from roombox_export.data.classes import LABELS
from roombox_export.data.folders import is_held_out, pictures_in
from roombox_export.data.sample import Pictures, Sample

_NAMES = (
    "unknown", "bed", "books", "ceiling", "chair", "floor or mat", "furniture", "object", "picture or whiteboard",
    "sofa", "table or desk", "tv", "wall or door", "window or curtain",
)  # fmt: skip
_LABELS = np.array([LABELS[name] for name in _NAMES], np.uint8)
_BLOCK = 16
"""Neighbouring numbers are often one room, so they are kept aside together."""


def read_masks(folder: Path, masks: Path, held_out: bool = False) -> tuple[Pictures, Pictures]:
    """The pictures that have a NAME.png in `masks`, and those that have none."""

    def sample(picture: Path, labels: Path) -> Sample:
        image = as_image(picture)
        if not labels.exists():
            return Sample(image)
        mask = as_image(labels)
        if mask.shape != image.shape or mask.max() >= len(_NAMES):
            raise InputError(f"{labels} must be a grey picture of {picture.name}'s size, with values from 0 to 13")
        return Sample(image, classes=_LABELS[mask[..., 0]])

    labelled: Pictures = []
    unlabelled: Pictures = []
    for picture in pictures_in(folder):
        block = str(int(picture.stem) // _BLOCK) if picture.stem.isdecimal() else picture.stem
        if is_held_out(block) == held_out:
            labels = masks / f"{picture.stem}.png"
            (labelled if labels.exists() else unlabelled).append(partial(sample, picture, labels))
    return labelled, unlabelled
