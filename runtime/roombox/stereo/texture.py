"""The texture energy: how far a plane's slant is from the one that the left view's HOG predicts."""

from dataclasses import dataclass

import numpy as np

from roombox.stereo.hog import HOG_LENGTH, cell_of_pixels, hog
from roombox.stereo.parameters import Parameters
from roombox.stereo.planes import disparity_at


@dataclass(frozen=True, eq=False)
class Patches:
    """The N pieces into which HOG cells cut the segments, sorted by segment. A piece's pixels are scored as one."""

    segment: np.ndarray
    sizes: np.ndarray
    centres: np.ndarray
    """N x (x, y)."""
    descriptors: np.ndarray
    """N x HOG_LENGTH, over the picture's width, so that the predictors hold at any resolution."""

    def sum_by_segment(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, np.flatnonzero(np.diff(self.segment, prepend=-1)))


def cut_into_patches(grey: np.ndarray, labels: np.ndarray) -> Patches:
    descriptors = hog(grey).reshape(-1, HOG_LENGTH) / grey.shape[1]
    # Runs of pixels along a row are far fewer to sort than the pixels themselves.
    keys = labels.astype(np.int64) * len(descriptors) + cell_of_pixels(grey.shape)
    flat = keys.ravel()
    runs = np.flatnonzero(np.diff(keys, axis=1, prepend=-1))
    lengths = np.diff(runs, append=flat.size)
    unique, patch = np.unique(flat[runs], return_inverse=True)
    y, x = np.divmod(runs, grey.shape[1])
    sizes = np.bincount(patch, lengths)
    centres = np.column_stack([np.bincount(patch, lengths * axis) / sizes for axis in (x + (lengths - 1) / 2, y)])
    segment, cell = np.divmod(unique, len(descriptors))
    return Patches(segment, sizes.astype(np.float32), centres.astype(np.float32), descriptors[cell])


def slant_errors(patches: Patches, planes: np.ndarray, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For S x P x 3 planes: 2 x N x P predicted less actual (A, B), and the N x P disparities behind them."""
    own = planes.take(patches.segment, axis=0)
    disparity = disparity_at(own, patches.centres[:, :1], patches.centres[:, 1:])
    predicted = (predictors @ patches.descriptors.T).astype(planes.dtype)
    return np.stack([disparity * predicted[axis, :, None] - own[..., 1 + axis] for axis in range(2)]), disparity


def texture_energy(patches: Patches, planes: np.ndarray, parameters: Parameters) -> np.ndarray:
    """S x P for S x P x 3 planes."""
    errors, _ = slant_errors(patches, planes, parameters.slant_predictors)
    weight_a, weight_b = parameters.texture_weights.tolist()
    each = np.minimum(weight_a * errors[0] ** 2 + weight_b * errors[1] ** 2, parameters.texture_cap.item())
    return patches.sum_by_segment(each * patches.sizes[:, None])
