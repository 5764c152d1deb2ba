"""Pictures with a box round each door."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from roombox.sources.pictures import as_image
from roombox_export.data.classes import LABELS
from roombox_export.data.folders import is_held_out, reading
from roombox_export.data.sample import Pictures, Sample

_BANDS = ((1.15, "unknown"), (0.75, "door"))
"""A door is seldom square to the picture, so near its box's sides a pixel may be either."""


def read_doors(folder: Path, labels: Path, held_out: bool = False) -> Pictures:
    def sample(picture: Path, boxes: np.ndarray) -> Sample:
        image = as_image(picture)
        classes = np.full(image.shape[:2], LABELS["not a door"], np.uint8)
        for scale, name in _BANDS:
            for centre, size in boxes * image.shape[1::-1]:
                (left, top), (right, bottom) = (
                    (centre + np.outer((-scale, scale), size / 2)).round().clip(0).astype(int)
                )
                classes[top:bottom, left:right] = LABELS[name]
        # Doors are photographed from the street too.
        return Sample(image, classes=classes, kind=None)

    with reading(labels, '{"a.jpg": [[centre x, centre y, width, height]]}, in fractions of the picture'):
        boxes = {
            name: np.array(rows, float).reshape(-1, 2, 2) for name, rows in json.loads(labels.read_bytes()).items()
        }
        if not all((np.abs(rows) < 2).all() for rows in boxes.values()):
            raise ValueError("its boxes are not fractions")
    return [partial(sample, folder / name, boxes[name]) for name in sorted(boxes) if is_held_out(name) == held_out]
