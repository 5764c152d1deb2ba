"""The surfaces that a rig's two views confirm, in metres."""

from dataclasses import dataclass

import numpy as np

from roombox.errors import InputError
from roombox.stereo.matcher import match_planes
from roombox.stereo.parameters import Parameters
from roombox.stereo.rectify import Rectifier

_SPACING = 3
_LEAST_DISPARITY = 2.0
"""Pixels. Below this, a tenth of a pixel is more than 5% of the distance."""
_WORST_ROWS = 0.75
"""Pixels. Views that are further apart up and down are likely to be as far off sideways, which reads as depth."""


@dataclass(frozen=True, eq=False)
class Surfaces:
    """N samples, in the left camera's axes."""

    points: np.ndarray
    """N x 3."""
    planes: np.ndarray
    """N x 3: the plane through each, as its normal away from the camera over its distance. plane . point = 1."""


def find_surfaces(rectifier: Rectifier, left: np.ndarray, right: np.ndarray, parameters: Parameters) -> Surfaces:
    found = match_planes(*rectifier.views(left, right), max_disparity=rectifier.max_disparity, parameters=parameters)
    if found.row_error > _WORST_ROWS:
        raise InputError(
            f"once rectified, the views' rows are {found.row_error:.1f} px apart: "
            "calibrate the rig again, and take both pictures at the same moment"
        )
    usable = found.confirmed & rectifier.covered & (found.disparity > _LEAST_DISPARITY)
    y, x = _SPACING * np.array(np.nonzero(usable[::_SPACING, ::_SPACING]))
    camera, reach = rectifier.camera, rectifier.camera.fx * rectifier.baseline
    rays = np.column_stack([(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, np.ones(len(x))])
    planes = found.planes[found.segments[y, x]][:, [1, 2, 0]] @ camera.matrix / reach
    turn = rectifier.left_from_rectified.T
    return Surfaces(rays * (reach / found.disparity[y, x, None].astype(float)) @ turn, planes @ turn)
