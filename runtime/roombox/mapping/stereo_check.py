"""Whether a stereo pair's planes have the shape of the picture's box, and so can be believed."""

from itertools import combinations

import numpy as np

from roombox.geometry.box import FLOOR, OUTWARD, Boxes
from roombox.stereo.surfaces import Surfaces

ON_A_FACE = 0.06
"""In log depth."""
_PARALLEL = np.cos(np.radians(20))
_ASKEW = np.radians(6)
_LEAST_POINTS = 100
_MOST_BEHIND = 0.25
"""Of all that was matched. Doors and windows show a little beyond the room; more means that this is furniture."""
_MOST_BELOW = 0.03
_FARTHER_PART = 0.7
"""Pictures, curtains and skirting stand proud of a wall, and nothing lies inside it."""
_NO_SURPRISE = 0.15
"""In log scale."""
_TOLERANCES = (0.04, 0.03, 0.02, 0.015, 0.015, 0.015)

Fit = tuple[np.ndarray, int]
"""A plane as `Surfaces` has them, and how many points lie on it."""


def metres_per_unit(surfaces: Surfaces, box: Boxes, expected: float | None = None) -> float | None:
    """None unless enough planes are parallel to the face behind them, and agree on one scale with little beyond it.

    Unless it is near the `expected` one, they must also have the shape of a room. A right view that was taken late
    adds the same to every disparity: planes stay flat, but the floor tilts and corners open or close. One face alone
    is not enough, as it might be the back of a sofa before a bare wall.
    """
    outward = OUTWARD @ box.rotation[0]
    reaches = surfaces.points @ (box.inverse_distance[0, :, None] * outward).T
    faces, ratios = reaches.argmax(axis=1), reaches.max(axis=1)
    parallel = (surfaces.planes * outward[faces]).sum(axis=1) > _PARALLEL * np.linalg.norm(surfaces.planes, axis=1)
    cluster = farthest_cluster(ratios[parallel], _LEAST_POINTS)
    if not cluster:
        return None
    beyond = np.log(ratios / cluster[0])
    if (beyond > 3 * ON_A_FACE).mean() > _MOST_BEHIND:
        return None
    scale = float(np.quantile(ratios[parallel & (np.abs(beyond) < ON_A_FACE)], _FARTHER_PART))
    if expected and _near(scale, expected):
        return scale
    fits = _fit_faces(surfaces.points, faces, ratios, parallel)
    floor = _level_floor(surfaces.points, fits, outward[FLOOR])
    if floor is None:
        return scale if _square(fits) else None
    # A box with a misplaced floor edge has no one scale.
    return scale if len(fits) > 1 and _near(scale, box.inverse_distance[0, FLOOR] / np.linalg.norm(floor)) else None


def farthest_cluster(ratios: np.ndarray, least: int) -> list[float]:
    """Metres per unit, or nothing. Furniture is nearer than the box, so the faces are the farthest large cluster."""
    ratios = np.sort(np.log(ratios[np.isfinite(ratios) & (ratios > 0)]))
    if len(ratios) < least:
        return []
    low, high = np.searchsorted(ratios, ratios + np.array([[-ON_A_FACE], [ON_A_FACE]]))
    best = ((high - low) - 0.7 * (len(ratios) - high)).argmax()
    return [float(np.exp(ratios[low[best] : high[best]].mean()))]


def _near(scale: float, other: float) -> bool:
    return bool(abs(np.log(scale / other)) < _NO_SURPRISE)


def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other)))


def _level_floor(points: np.ndarray, fits: dict[int, Fit], down: np.ndarray) -> np.ndarray | None:
    """The floor's plane, unless it is tilted, or things show below it as they do beside a table."""
    if FLOOR not in fits:
        return None
    plane = fits[FLOOR][0]
    below = (points @ plane > 1 + 3 * ON_A_FACE).mean()
    return plane if _cosine(plane, down) > np.cos(_ASKEW) and below < _MOST_BELOW else None


def _fit_faces(points: np.ndarray, faces: np.ndarray, ratios: np.ndarray, parallel: np.ndarray) -> dict[int, Fit]:
    """Each face's own plane, for those that show enough of it."""
    fits = {}
    for face in np.unique(faces[parallel]).tolist():
        own = faces == face
        for scale in farthest_cluster(ratios[own & parallel], _LEAST_POINTS):
            fits[face] = _grow_plane(points[own], (parallel & (np.abs(np.log(ratios / scale)) < ON_A_FACE))[own])
    return {face: fit for face, fit in fits.items() if fit[1] >= _LEAST_POINTS}


def _grow_plane(points: np.ndarray, members: np.ndarray) -> Fit:
    for tolerance in _TOLERANCES:
        plane = np.linalg.lstsq(points[members], np.ones(members.sum()), rcond=None)[0]
        members = np.abs(points @ plane - 1) < tolerance
    return plane, int(members.sum())


def _square(fits: dict[int, Fit]) -> bool:
    """Whether the two neighbouring faces that show best meet at a right angle."""
    corners = [(fits[a], fits[b]) for a, b in combinations(fits, 2) if not OUTWARD[a] @ OUTWARD[b]]
    if not corners:
        return False
    (one, _), (other, _) = max(corners, key=lambda corner: min(count for _, count in corner))
    return bool(abs(_cosine(one, other)) < np.sin(_ASKEW))
