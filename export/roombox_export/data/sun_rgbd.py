"""SUN RGB-D's 37-class segmentation set, in the form of ankurhanda/sunrgbd-meta-data."""

from functools import partial
from pathlib import Path

import numpy as np

from roombox.errors import InputError
from roombox.sources.pictures import as_image
from roombox_export.data.sample import Pictures, Sample
from roombox_export.render import CLASSES

_TEST_IMAGES = 5050
"""The labels of both splits share one numbering, test first; each split's pictures count from 1."""


def read_sun_rgbd(folder: Path) -> Pictures:
    """SUNRGBD-train_images/img-NNNNNN.jpg, with labels in sunrgbd_train_test_labels/."""

    def sample(picture: Path) -> Sample:
        labels = folder / "sunrgbd_train_test_labels" / f"img-{int(picture.stem[4:]) + _TEST_IMAGES:06d}.png"
        image, classes = as_image(picture), as_image(labels)[..., 0]
        if classes.shape != image.shape[:2] or classes.max() > len(CLASSES):
            raise InputError(f"{labels} is not a 37-class label image for {picture}: unpack the labels again")
        return Sample(image, classes=np.ascontiguousarray(classes))

    pictures = sorted((folder / "SUNRGBD-train_images").glob("img-" + "[0-9]" * 6 + ".jpg"))
    if not pictures:
        raise InputError(f"{folder} has no SUNRGBD-train_images/img-000001.jpg: unpack the training images there")
    return [partial(sample, picture) for picture in pictures]
