"""A rectified pair in, disparity and planes out."""

import os
from dataclasses import dataclass

import numpy as np

from roombox.stereo.inference import infer
from roombox.stereo.outlines import redraw_outlines
from roombox.stereo.pair import Picture, prepare
from roombox.stereo.parameters import Parameters, as_parameters
from roombox.stereo.planes import draw_planes


@dataclass(frozen=True, eq=False)
class Match:
    disparity: np.ndarray
    """height x width, float32, everywhere finite: left(x) shows right(x - d)."""
    segments: np.ndarray
    """height x width: each pixel's row in `planes`."""
    planes: np.ndarray
    """N x (d0, A, B), where d = d0 + A x + B y."""
    confirmed: np.ndarray
    """Where the views themselves show the disparity. Elsewhere it is carried over from the surroundings."""
    row_error: float
    """RMS pixels by which the right view's rows were off, and were corrected."""


def match(
    left: Picture,
    right: Picture,
    *,
    max_disparity: int | None = None,
    parameters: Parameters | str | os.PathLike[str] | None = None,
) -> np.ndarray:
    """The float32 disparity of the left view, from 0 to `max_disparity` (by default, a quarter of the width).

    The views are paths or uint8 BGR or grey arrays. `parameters` come from `roombox calibrate stereo`. Swapped,
    unrelated or blank views raise an InputError.
    """
    return match_planes(left, right, max_disparity=max_disparity, parameters=parameters).disparity


def match_planes(
    left: Picture,
    right: Picture,
    *,
    max_disparity: int | None = None,
    parameters: Parameters | str | os.PathLike[str] | None = None,
) -> Match:
    """As `match`, with the planes behind the disparity."""
    parameters = as_parameters(parameters)
    pair = prepare(left, right, max_disparity)
    inference = infer(pair, parameters)
    segments = redraw_outlines(pair.left, inference.volume, pair.segments.labels, inference.planes)
    disparity = draw_planes(segments, inference.planes).clip(0, pair.max_disparity)
    confirmed = inference.seeds.clear & (np.abs(disparity - inference.seeds.disparity) < 1)
    return Match(disparity, segments, inference.planes, confirmed, pair.row_error)
