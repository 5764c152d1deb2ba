"""Where the search begins: one box for each topology, or the boxes one face away from a known one."""

import numpy as np

from roombox.geometry.box import CEILING, FLOOR, OUTWARD, Boxes, ray_from_pixel, room_from_camera
from roombox.layout.evidence import Evidence
from roombox.layout.motion import FARTHEST
from roombox.layout.priors import Lens
from roombox.layout.topologies import TOPOLOGIES, Region

_LEFT, _RIGHT = 1, 3
_SIDE_WALL_SHARE = 0.3
_LEAST_SHARE = 0.04
_CORRIDOR = np.array([1, 2.5, 0, 2.5, 2.5, 2.5])
"""Each face's inverse_distance in a corridor, over that in the usual shape."""


def _faces_shown() -> np.ndarray:
    """Starts x 6, with wall 0 most nearly ahead. A second wall may be on either side of it, so gets two starts."""
    faces = {Region.MIDDLE: 0, Region.LEFT: _LEFT, Region.RIGHT: _RIGHT, Region.FLOOR: FLOOR, Region.CEILING: CEILING}
    shown = np.array([np.isin(range(6), [faces[region] for region in t.regions]) for t in TOPOLOGIES])
    return np.unique(np.concatenate([shown, shown[:, [0, _RIGHT, 2, _LEFT, FLOOR, CEILING]]]), axis=0)


_FACES_SHOWN = _faces_shown()


def topology_starts(evidence: Evidence, lens: Lens, up: np.ndarray | None, roll: float = 0.0) -> Boxes:
    """Every topology in its usual shape, turned as the walls' facing says."""
    floor, ceiling = evidence.shares[FLOOR], evidence.shares[CEILING]
    tilt = (0.8 * (ceiling - floor), roll) if up is None else (np.arcsin(up[2]), np.arctan2(-up[0], -up[1]))
    rotation = room_from_camera(float(np.angle(evidence.heading)) / 4, *tilt)
    lone_wall = Boxes(rotation[None], np.where(np.arange(6) == 0, 1, FARTHEST)[None], lens.intrinsics[None])
    shares = np.array([0, _SIDE_WALL_SHARE, 0, _SIDE_WALL_SHARE, floor, ceiling]).clip(_LEAST_SHARE)
    inverse_distance = _inverse_distance_to_take(evidence, lone_wall, shares[:, None])[0][:, 0]
    inverse_distance[0] = 1
    # A corridor is all five faces too, but its end is too small for the usual shape to reach.
    table = (inverse_distance * np.vstack([_FACES_SHOWN, _CORRIDOR])).clip(FARTHEST)
    copies = lone_wall[[0] * len(table)]
    return Boxes(copies.rotation, table, copies.intrinsics)


def neighbours(evidence: Evidence, box: Boxes, shares: tuple[float, ...]) -> Boxes:
    """The box; then with each face in view taken away; then with each hidden face come in to take each share."""
    entering, shown = _inverse_distance_to_take(evidence, box, np.array([shares]))
    changes = [(face, FARTHEST) for face in np.flatnonzero(shown) if shown.sum() > 1]
    changes += [(face, value) for face in np.flatnonzero(~shown) for value in entering[face] if value > FARTHEST]
    result = box[[0] * (1 + len(changes))]
    for row, (face, value) in enumerate(changes, start=1):
        result.inverse_distance[row, face] = value
    return result


def _inverse_distance_to_take(evidence: Evidence, box: Boxes, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """6 x K: how near each face must come to take K shares of the picture. And 6: which faces show now."""
    toward = evidence.inverse_depths(OUTWARD @ box.rotation @ ray_from_pixel(box.intrinsics))[0]
    depths = toward * box.inverse_distance[0, :, None].astype(np.float32)
    nearest = depths.max(axis=0)
    needed = np.sort(nearest / np.maximum(toward, 1e-9), axis=1)
    # A face can take only pixels that look toward it, and the last of those only by coming right up to the camera.
    reachable = (toward > 0).sum(axis=1, keepdims=True)
    rank = np.minimum(shares * toward.shape[1], 0.6 * reachable).astype(int)
    inverse_distance = np.where(rank > 1, needed[np.arange(6)[:, None], rank], FARTHEST)
    return np.maximum(inverse_distance, FARTHEST), (depths == nearest).any(axis=1)
