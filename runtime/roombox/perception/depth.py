"""Reading a frame's depth map, which is registered to the source picture, along rays of the solved view."""

import numpy as np

from roombox.engines.maps import MAP_SIZE
from roombox.perception.inputs import PreparedFrame

_PLACES = np.stack(np.meshgrid(np.arange(0.5, MAP_SIZE[0], 2), np.arange(0.5, MAP_SIZE[1], 2)), axis=2)


def depth_at(frame: PreparedFrame, rays: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """z along N rays of a view with these intrinsics; NaN where unknown."""
    depth, camera = frame.depth, frame.view.source_camera(intrinsics, MAP_SIZE)
    assert depth is not None
    x, y = np.nan_to_num((camera.pixels(rays) + 0.5) * depth.shape[::-1] / camera.size).astype(int).T
    z = depth[y.clip(0, depth.shape[0] - 1), x.clip(0, depth.shape[1] - 1)].astype(float)
    return np.where(np.isfinite(z) & (z > 0), z, np.nan)


def depth_points(frame: PreparedFrame, intrinsics: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places on a grid, the points there, and unit normals that point away from the camera."""
    rays = np.dstack([(_PLACES - intrinsics[2:]) / intrinsics[:2], np.ones(_PLACES.shape[:2])])
    points = rays * depth_at(frame, rays.reshape(-1, 3), intrinsics).reshape(*rays.shape[:2], 1)
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    known = np.isfinite(normals[..., 2] + points[..., 2])
    return _PLACES[known], points[known], normals[known] / (np.linalg.norm(normals[known], axis=1)[:, None] + 1e-12)
