"""SUN RGB-D's 37-class segmentation set, in the form of ankurhanda/sunrgbd-meta-data."""

from pathlib import Path

import numpy as np

from roombox.errors import InputError
from roombox.sources.pictures import as_image
from roombox_export.data.sample import Sample
from roombox_export.render import CLASSES

_TEST_IMAGES = 5050
"""The labels of both splits share one numbering, test first; each split's pictures count from 1."""


class SunRgbd:
    """A `Source` over SUNRGBD-train_images/img-NNNNNN.jpg, with labels in sunrgbd_train_test_labels/."""

    def __init__(self, folder: Path) -> None:
        pictures = sorted((folder / "SUNRGBD-train_images").glob("img-" + "[0-9]" * 6 + ".jpg"))
        if not pictures:
            raise InputError(f"{folder} has no SUNRGBD-train_images/img-000001.jpg: unpack the training images there")
        labels = folder / "sunrgbd_train_test_labels"
        self._pairs = [(path, labels / f"img-{int(path.stem[4:]) + _TEST_IMAGES:06d}.png") for path in pictures]

    def __len__(self) -> int:
        return len(self._pairs)

    def __call__(self, rng: np.random.Generator) -> Sample:
        picture, labels = self._pairs[rng.integers(len(self))]
        image, classes = as_image(picture), as_image(labels)[..., 0]
        if classes.shape != image.shape[:2] or classes.max() > len(CLASSES):
            raise InputError(f"{labels} is not a 37-class label image for {picture}: unpack the labels again")
        return Sample(image, classes=np.ascontiguousarray(classes))
