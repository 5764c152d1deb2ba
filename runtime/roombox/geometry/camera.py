"""A calibrated camera: which ray each pixel sees."""

from __future__ import annotations

import math
import os
import reprlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from roombox.errors import InputError
from roombox.geometry.box import resize_intrinsics
from roombox.geometry.distortion import Distortion

LensModel = Literal["pinhole", "fisheye"]
_COEFFICIENT_COUNTS = {"pinhole": (0, 4, 5, 8, 12), "fisheye": (0, 4)}
# Scalers round each side to a whole or even number: 854x480 is 16:9, while 1920x1088 is padded.
_SHAPE_TOLERANCE_PIXELS = 1.0


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels, with pixel centres at whole numbers, in OpenCV's axes: x right, y down, z forward."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    """In OpenCV's order. Pinhole: k1, k2, p1, p2[, k3[, k4, k5, k6[, s1, s2, s3, s4]]]. Fisheye: k1 to k4."""
    model: LensModel = "pinhole"

    def __post_init__(self) -> None:
        for name in ("width", "height", "fx", "fy", "cx", "cy"):
            value = _finite(name, getattr(self, name))
            if value <= 0 and name not in ("cx", "cy"):
                raise InputError(f"the camera's {name} is {value:g}: give a positive number of pixels")
            if name in ("width", "height") and not value.is_integer():
                raise InputError(f"the camera's {name} is {value:g}: give a whole number of pixels")
            object.__setattr__(self, name, int(value) if name in ("width", "height") else value)
        if self.model not in tuple(_COEFFICIENT_COUNTS):
            raise InputError(f'the camera model is {reprlib.repr(self.model)}: use "pinhole" or "fisheye"')
        given = np.ravel(np.array(() if self.distortion is None else self.distortion, dtype=object))
        counts = _COEFFICIENT_COUNTS[self.model]
        if len(given) not in counts:
            raise InputError(
                f"a {self.model} camera has {len(given)} distortion coefficients: "
                f"give none, or {' or '.join(map(str, counts[1:]))} in OpenCV's order"
            )
        object.__setattr__(self, "distortion", tuple(_finite("distortion", value) for value in given))

    @staticmethod
    def load(path: str | os.PathLike[str], index: int = 0, *, size: tuple[int, int] | None = None) -> Camera:
        """Read a calibration from ROS, OpenCV, Kalibr, COLMAP or another of the tools in docs/cameras.md.

        `index` picks one camera of several. `size` is the calibrated (width, height), for files that leave it out or
        list several.
        """
        from roombox.geometry.camera_files import read_camera

        return read_camera(path, index, size)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.width, self.height

    @property
    def intrinsics(self) -> np.ndarray:
        """(fx, fy, cx, cy)."""
        return np.array([self.fx, self.fy, self.cx, self.cy])

    @property
    def matrix(self) -> np.ndarray:
        """The 3 x 3 camera matrix."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def distorted(self) -> bool:
        """Whether the lens bends straight lines."""
        return self.model == "fisheye" or any(self.distortion)

    def resized(self, size: tuple[int, int]) -> Camera:
        """The same camera for frames scaled to (width, height). Another shape means a crop, which is refused."""
        width, height = size
        if (width, height) == self.size:
            return self
        slack = _SHAPE_TOLERANCE_PIXELS * max(min(width, self.width), min(height, self.height))
        mismatch = abs(width * self.height - height * self.width) / max(1, width / self.width, self.width / width)
        if mismatch > slack:
            raise InputError(
                f"the frame is {width}x{height}, but the camera was calibrated at {self.width}x{self.height}, which is "
                "another shape: capture at the calibrated shape, or calibrate at this size (`roombox calibrate camera`)"
            )
        fx, fy, cx, cy = resize_intrinsics(self.intrinsics, self.size, (width, height))
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """N x (x, y) pixels to the N x 3 unit rays that they see."""
        points = (np.asarray(pixels, dtype=float) - (self.cx, self.cy)) / (self.fx, self.fy)
        if self.distorted:
            points = self._lens.undo(points)
        radius = np.hypot(points[..., :1], points[..., 1:])
        if self.model == "fisheye":
            return np.concatenate([points * np.sinc(radius / np.pi), np.cos(radius)], axis=-1)
        return np.concatenate([points, np.ones_like(radius)], axis=-1) / np.hypot(radius, 1)

    def pixels(self, rays: np.ndarray) -> np.ndarray:
        """N x 3 rays of any length to N x (x, y) pixels; NaN for a ray behind a pinhole camera."""
        rays = np.asarray(rays, dtype=float)
        across, forward = rays[..., :2], rays[..., 2:]
        if self.model == "fisheye":
            radius = np.hypot(across[..., :1], across[..., 1:])
            points = np.where(radius > 0, across / np.maximum(radius, 1e-300), (1, 0)) * np.arctan2(radius, forward)
        else:
            points = across / np.where(forward > 0, forward, np.nan)
        if self.distorted:
            points = self._lens.apply(points)
        return points * (self.fx, self.fy) + (self.cx, self.cy)

    @cached_property
    def _lens(self) -> Distortion:
        return Distortion.fisheye(self.distortion) if self.model == "fisheye" else Distortion.pinhole(self.distortion)


def _finite(name: str, value: float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"the camera's {name} is {reprlib.repr(value)}: give a finite number")
    return number
