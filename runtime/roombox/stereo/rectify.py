"""A rig's two views as one pinhole camera would see them from the ends of a baseline along its rows."""

import math
from functools import lru_cache

import cv2
import numpy as np

from roombox.engines.maps import shrink
from roombox.geometry.box import pixel_grid, ray_from_pixel
from roombox.geometry.camera import Camera
from roombox.stereo.rig import StereoRig
from roombox.stereo.rows import check_same_size

_LONGEST_SIDE = 480
"""The room's scale averages many pixels, so more of them would cost time and gain little."""
_WIDEST = np.tan(np.radians(50))
_NEAREST = 0.5
"""Metres."""


class Rectifier:
    def __init__(self, rig: StereoRig, size: tuple[int, int]) -> None:
        left, right = rig.left.resized(size), rig.right.resized(size)
        across = rig.right_position / rig.baseline
        down = np.cross(rig.right_from_left[2, :3] + (0, 0, 1), across)
        down /= np.linalg.norm(down)
        self.left_from_rectified = np.column_stack([across, down, np.cross(across, down)])
        self.camera = camera = _widest_pinhole(left, self.left_from_rectified)
        self.baseline = rig.baseline
        self.max_disparity = min(math.ceil(camera.fx * rig.baseline / _NEAREST), camera.width // 3)
        # Shrunk first, as a remap alone would alias.
        shrinkage = min(camera.fx / left.fx, 1)
        self._between = round(size[0] * shrinkage), round(size[1] * shrinkage)
        rays = (self.left_from_rectified @ ray_from_pixel(camera.intrinsics) @ pixel_grid(camera.size)).T
        self._warps = []
        self.covered = np.ones(camera.size[::-1], bool)
        """Where both cameras have a picture."""
        for source, turned in ((left, rays), (right, rays @ rig.right_from_left[:3, :3].T)):
            shares = np.nan_to_num((source.pixels(turned) + 0.5) / size, nan=-1).reshape(*camera.size[::-1], 2)
            self.covered &= ((shares > 0) & (shares < 1)).all(axis=2)
            self._warps.append(np.moveaxis(shares * self._between - 0.5, 2, 0).astype(np.float32, order="C"))

    def views(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_same_size(left, right)
        left, right = (
            cv2.remap(shrink(view, self._between), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            for view, (x, y) in zip((left, right), self._warps, strict=True)
        )
        return left, right


@lru_cache(maxsize=4)
def rectifier_of(rig: StereoRig, size: tuple[int, int]) -> Rectifier:
    return Rectifier(rig, size)


def _widest_pinhole(source: Camera, source_from_rectified: np.ndarray) -> Camera:
    """It reaches to the middles of the source's sides."""
    right, bottom = source.width - 0.5, source.height - 0.5
    middles = np.array([(-0.5, source.cy), (source.cx, -0.5), (right, source.cy), (source.cx, bottom)])
    rays = source.rays(middles) @ source_from_rectified
    slopes = np.clip(rays[:, :2] / np.maximum(rays[:, 2:], 1e-6), -_WIDEST, _WIDEST)
    low, high = np.nanmin(slopes, axis=0), np.nanmax(slopes, axis=0)
    focal = min(source.fx, _LONGEST_SIDE / (high - low).max())
    width, height = np.rint(focal * (high - low))
    cx, cy = -low * focal - 0.5
    return Camera(width, height, focal, focal, cx, cy)
