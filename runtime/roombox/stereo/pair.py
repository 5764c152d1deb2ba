"""All that is worked out from a rectified pair before any weight is applied."""

import math
import os
from dataclasses import dataclass

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.sources.pictures import as_image
from roombox.stereo.features import features_of
from roombox.stereo.halves import together
from roombox.stereo.rows import align_rows, check_same_size
from roombox.stereo.segments import Segments, cut_into_segments
from roombox.stereo.texture import Patches, cut_into_patches

Picture = str | os.PathLike[str] | np.ndarray
MOST_DISPARITIES = 1024
_MOST_CANDIDATES = 10**9
"""Pixels times disparities. Each takes three bytes."""


@dataclass(frozen=True, eq=False)
class Pair:
    left: np.ndarray
    grey: np.ndarray
    """Of the left view."""
    left_features: np.ndarray
    right_features: np.ndarray
    row_error: float
    """RMS pixels by which the right view's rows were off."""
    segments: Segments
    patches: Patches
    max_disparity: int


def prepare(left_view: Picture, right_view: Picture, max_disparity: int | None) -> Pair:
    left, right = as_image(left_view), as_image(right_view)
    check_same_size(left, right)
    height, width = left.shape[:2]
    max_disparity = width // 4 if max_disparity is None else max_disparity
    if not isinstance(max_disparity, int | float | np.integer | np.floating) or not 1 <= max_disparity < math.inf:
        raise InputError(f"max_disparity is {max_disparity!r}: give a number of pixels, 1 or more")
    max_disparity = min(math.ceil(max_disparity), width - 1)
    if max_disparity > MOST_DISPARITIES or height * width * max(max_disparity, 16) > _MOST_CANDIDATES:
        raise InputError(
            f"{width}x{height} pixels at {max_disparity} disparities are too many to match: "
            "shrink the pair, or lower max_disparity"
        )
    grey = cv2.cvtColor(left, cv2.COLOR_BGR2GRAY)

    def describe() -> tuple[np.ndarray, np.ndarray, float]:
        aligned, row_error = align_rows(left, right)
        return features_of(left), features_of(aligned), row_error

    def cut() -> tuple[Segments, Patches]:
        segments = cut_into_segments(left)
        return segments, cut_into_patches(grey, segments.labels)

    described, pieces = together(describe, cut)
    return Pair(left, grey, *described, *pieces, max_disparity)
