"""How many metres the tracked box's unit is, by the stereo planes that lie on its faces."""

import numpy as np

from roombox.layout.box import OUTWARD, Boxes
from roombox.stereo.surfaces import Surfaces
from roombox.tracking.scale import ON_A_FACE, farthest_cluster

_PARALLEL = np.cos(np.radians(20))
_OBLIQUE = np.sin(np.radians(15))
_LEAST_POINTS = 100
_LEAST_ON_A_FACE, _LEAST_ON_A_LONE_FACE = 0.0025, 0.05
"""Of the picture."""
_MOST_BEHIND = 0.25
"""Of all that was matched. Doors and windows show a little beyond the room; more means that this is furniture."""
_SLANT_TOLERANCE = 1.25


def metres_per_unit(surfaces: Surfaces, box: Boxes) -> float | None:
    """None unless enough planes are parallel to the face behind them, and agree on one scale with little beyond it."""
    outward = OUTWARD @ box.rotation[0]
    reaches = surfaces.points @ (box.nearness[0, :, None] * outward).T
    faces, ratios = reaches.argmax(axis=1), reaches.max(axis=1)
    parallel = (surfaces.planes * outward[faces]).sum(axis=1) > _PARALLEL * np.linalg.norm(surfaces.planes, axis=1)
    for scale in farthest_cluster(ratios[parallel], _LEAST_POINTS):
        beyond = np.log(ratios / scale)
        lying = parallel & (np.abs(beyond) < ON_A_FACE)
        shares = np.bincount(faces[lying]) * surfaces.share
        # The back of a sofa before a bare wall passes every other test.
        roomlike = (shares >= _LEAST_ON_A_FACE).sum() > 1 or shares.sum() >= _LEAST_ON_A_LONE_FACE
        in_units = surfaces.planes[lying] * (scale / box.nearness[0, faces[lying], None])
        if (
            roomlike
            and (beyond > 3 * ON_A_FACE).mean() <= _MOST_BEHIND
            and _slants_agree(in_units, outward[faces[lying]])
        ):
            return scale
    return None


def _slants_agree(planes: np.ndarray, normals: np.ndarray) -> bool:
    """Whether the slopes of the disparity give the scale that its values gave.

    A right view that was taken late, or a bent rig, adds the same to every disparity and leaves the slopes alone.
    A wall that faces the camera squarely has no slope, so it cannot tell.
    """
    sideways = (normals[:, :2] ** 2).sum(axis=1)
    oblique = sideways > _OBLIQUE**2
    if oblique.sum() < _LEAST_POINTS / 2:
        return False
    ratio = np.median((planes[oblique, :2] * normals[oblique, :2]).sum(axis=1) / sideways[oblique])
    return bool(1 / _SLANT_TOLERANCE < ratio < _SLANT_TOLERANCE)
