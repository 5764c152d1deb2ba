"""Five-metre routes between the furniture of rendered rooms, and odometry that drifts along them."""

import numpy as np

from roombox.geometry.box import room_from_camera
from roombox.geometry.poses import pose_of
from roombox_export import render
from roombox_export.render.views import clearance

METRES = 5.0
_CANDIDATES = 600
_CLEARANCE = 0.35
_ODOMETRY_DRIFT = 0.01


def find_route(scene: render.Scene, rng: np.random.Generator, frames: int, height: float) -> np.ndarray | None:
    """Frames x 4 x 4 poses that look roughly where they go; None if the room has no space for that."""
    progress = np.linspace(0, 1, frames)
    bends = rng.normal(0, (2.0, 0.7, 0.3), (_CANDIDATES, 3)) * rng.random((_CANDIDATES, 1))
    headings = rng.uniform(0, 2 * np.pi, (_CANDIDATES, 1)) + bends @ np.cos(np.pi * np.outer((1, 2, 3), progress))
    plans = np.cumsum(np.exp(1j * headings), axis=1) * METRES / frames
    plans += (rng.uniform(0.35, 0.65, (_CANDIDATES, 2)) * scene.size[:2]) @ [[1], [1j]] - plans.mean(1, keepdims=True)
    paths = np.stack([plans.real, plans.imag, np.full(plans.shape, height)], axis=-1)
    # Whoever carries the camera has to get round the furniture too.
    feet = paths[:, np.linspace(0, frames - 1, 20).astype(int)] * (1, 1, 0) + (0, 0, 0.3)
    space = clearance(scene, feet).min(axis=1)
    best = space.argmax()
    if space[best] < _CLEARANCE:
        return None
    sway = np.sin(2 * np.pi * (progress[:, None] * rng.uniform(1, 2, 3) + rng.random(3)))
    angles = np.radians(sway * (15, 4, 1.5) + (0, 3 - 6 * height, 0)) + np.outer(headings[best], (1, 0, 0))
    return np.array([pose_of(room_from_camera(*turn), place) for turn, place in zip(angles, paths[best], strict=True)])


def odometry(poses: np.ndarray) -> np.ndarray:
    """The poses as reported by a host that ends up off by 1% of the way: part too long, part veering left."""
    steps = np.diff(poses[:, :3, 3], axis=0, prepend=poses[:1, :3, 3])
    part = _ODOMETRY_DRIFT / np.sqrt(2)
    veer = np.linspace(0, 2 * part, len(poses))
    turns = np.array([room_from_camera(yaw, 0, 0) @ room_from_camera(0, 0, 0).T for yaw in veer])
    places = poses[0, :3, 3] + np.cumsum((1 + part) * (turns @ steps[:, :, None])[:, :, 0], axis=0)
    return np.array([pose_of(*pair) for pair in zip(turns @ poses[:, :3, :3], places, strict=True)])
