"""How many metres the tracked box's unit is, by the stereo planes that lie on its faces."""

import numpy as np

from roombox.layout.box import OUTWARD, Boxes
from roombox.stereo.surfaces import Surfaces
from roombox.tracking.scale import ON_A_FACE, farthest_cluster

_PARALLEL = np.cos(np.radians(20))
_LEAST_POINTS = 100
_LEAST_ON_A_FACE, _LEAST_ON_A_LONE_FACE = 0.0025, 0.05
"""Of the picture."""
_MOST_BEHIND = 0.25
"""Of all that was matched. Doors and windows show a little beyond the room; more means that this is furniture."""
_FARTHER_PART = 0.7
_NEAR_A_FACE = 0.4
_BAND = 0.015
_CLEAR_WIN, _NO_LOSS = 1.25, 0.9
_RIGHT_GAINS, _WRONG_GAINS = (0.92, 1.0, 1.08), (0.3, 0.5, 0.65, 0.78, 1.28, 1.5, 2.0, 3.0)


def metres_per_unit(surfaces: Surfaces, box: Boxes, first: bool = True) -> float | None:
    """None unless enough planes are parallel to the face behind them, and agree on one scale with little beyond it.

    A room's `first` reading is published unchallenged by others, so it needs more proof.
    """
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
        if not roomlike or (beyond > 3 * ON_A_FACE).mean() > _MOST_BEHIND:
            continue
        near, measured = np.abs(beyond) < _NEAR_A_FACE, 1 / surfaces.points[:, 2]
        agreement = _slope_agreement(measured[near], (measured * ratios / scale)[near], faces[near])
        if agreement > (_CLEAR_WIN if first else _NO_LOSS):
            # Pictures, curtains and skirting stand proud of a wall, and nothing lies inside it.
            return float(np.quantile(ratios[lying], _FARTHER_PART))
    return None


def _slope_agreement(measured: np.ndarray, expected: np.ndarray, faces: np.ndarray) -> float:
    """How much better the expected slopes of inverse depth fit the faces than any steeper or flatter ones.

    A right view that was taken late, or a bent rig, adds the same to every disparity and leaves its slopes alone.
    A wall that faces the camera squarely has no slope, so it scores 1 either way.
    """
    band = _BAND * np.median(measured)

    def support(gain: float) -> int:
        total = 0
        for face in np.unique(faces):
            rest = np.sort((measured - gain * expected)[faces == face])
            total += int((np.searchsorted(rest, rest + band) - np.arange(len(rest))).max())
        return total

    return max(map(support, _RIGHT_GAINS)) / max(map(support, _WRONG_GAINS))
