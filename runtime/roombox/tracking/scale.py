"""Metres for the box: from depth maps, stereo, the camera's height, or points triangulated with the host's poses."""

from collections import deque
from statistics import median

import numpy as np

from roombox.layout.box import Boxes, ray_from_pixel
from roombox.room.room import ScaleSource
from roombox.tracking.flow import Flow
from roombox.tracking.sight import Sight

_LEAST_DEPTH_POINTS = 40
_LEAST_TRIANGULATED = 8
_LEAST_POSE_READINGS = 5
_LEAST_PARALLAX = np.radians(2.5)
ON_A_FACE = 0.06
"""In log depth."""


class Scale:
    def __init__(self, camera_height: float | None, fixed: tuple[float, ScaleSource] | None = None) -> None:
        self._camera_height, self._fixed = camera_height, fixed
        self._by_depth: deque[float] = deque(maxlen=120)
        self.by_stereo: deque[float] = deque(maxlen=5)
        self._by_poses: deque[float] = deque(maxlen=240)

    def metres_per_unit(self, height: float | None) -> tuple[float, ScaleSource] | None:
        """From the best source that there is. `height` is the camera's at first lock, in the box's unit."""
        if self._fixed:
            return self._fixed
        if self._by_depth:
            return median(self._by_depth), "depth"
        if self.by_stereo:
            return median(self.by_stereo), "stereo"
        if self._camera_height:
            return (self._camera_height / height, "camera_height") if height else None
        if len(self._by_poses) >= _LEAST_POSE_READINGS:
            return median(self._by_poses), "poses"
        return None

    def observe(self, sight: Sight, box: Boxes, flow: Flow) -> None:
        if self._fixed:
            return
        if sight.depth is not None:
            self._by_depth.extend(_reading(box, *_sample_depth(sight, sight.depth, box), _LEAST_DEPTH_POINTS))
            return
        # A guessed lens would turn part of each rotation into parallax, and so invent metres.
        usable = sight.lens.known and flow.reference is sight and not self._camera_height
        if usable and sight.world_from_camera is not None:
            points, depths = _triangulate(flow, box, sight.world_from_camera)
            self._by_poses.extend(_reading(box, points, depths, _LEAST_TRIANGULATED))


def _reading(box: Boxes, points: np.ndarray, depths: np.ndarray, least: int) -> list[float]:
    return farthest_cluster(depths * (box.planes()[0] @ points).max(axis=0), least)


def farthest_cluster(ratios: np.ndarray, least: int) -> list[float]:
    """Metres per unit, or nothing. Furniture is nearer than the box, so the faces are the farthest large cluster."""
    ratios = np.sort(np.log(ratios[np.isfinite(ratios) & (ratios > 0)]))
    if len(ratios) < least:
        return []
    low, high = np.searchsorted(ratios, ratios + np.array([[-ON_A_FACE], [ON_A_FACE]]))
    best = ((high - low) - 0.7 * (len(ratios) - high)).argmax()
    return [float(np.exp(ratios[low[best] : high[best]].mean()))]


def _sample_depth(sight: Sight, depth: np.ndarray, box: Boxes) -> tuple[np.ndarray, np.ndarray]:
    evidence = sight.solver().evidence
    points = evidence.cell_centres
    camera = sight.view.source_camera(box, evidence.size)
    pixels = camera.pixels((ray_from_pixel(box.intrinsics[0]) @ points).T)
    x, y = np.nan_to_num((pixels + 0.5) * depth.shape[::-1] / camera.size).astype(int).T
    return points, depth[y.clip(0, depth.shape[0] - 1), x.clip(0, depth.shape[1] - 1)]


def _triangulate(flow: Flow, box: Boxes, world_from_camera: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """3 x N followed points and their z in metres, NaN where the two rays are near parallel or miss each other."""
    unproject, ones = ray_from_pixel(box.intrinsics[0]), np.ones((len(flow.points), 1))
    points = np.hstack([flow.points, ones])
    now = points @ (world_from_camera[:3, :3] @ unproject).T
    first = (flow.first_poses[:, :3, :3] @ (np.hstack([flow.first_points, ones]) @ unproject.T)[:, :, None])[..., 0]
    baseline = flow.first_poses[:, :3, 3] - world_from_camera[:3, 3]
    normal = np.cross(now, first)
    size = np.linalg.norm(normal, axis=1) + 1e-12
    depths = (np.cross(baseline, first) * normal).sum(axis=1) / size**2
    parallax = size / np.linalg.norm(now, axis=1) / np.linalg.norm(first, axis=1)
    gap = np.abs((baseline * normal).sum(axis=1)) / size
    return points.T, np.where((parallax > _LEAST_PARALLAX) & (gap < 0.2 * parallax * depths), depths, np.nan)
