"""Which way surfaces face, from the texture of one view alone."""

import os

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.sources.pictures import as_image
from roombox.stereo.hog import cell_of_pixels, hog
from roombox.stereo.parameters import Parameters, as_parameters


def surface_normals(
    image: str | os.PathLike[str] | np.ndarray,
    camera: Camera,
    *,
    parameters: Parameters | str | os.PathLike[str] | None = None,
) -> np.ndarray:
    """height x width x 3 unit normals in camera axes, pointing at the camera. A weak cue: see docs/stereo.md."""
    if camera.distorted:
        raise InputError("the lens bends lines, which would pass for slant: undistort the picture, and give its camera")
    grey = cv2.cvtColor(as_image(image), cv2.COLOR_BGR2GRAY)
    height, width = grey.shape
    slopes = hog(grey) @ as_parameters(parameters).slant_predictors.T / width
    return normals_from_slopes(slopes.reshape(-1, 2)[cell_of_pixels(grey.shape)], camera.resized((width, height)))


def normals_from_slopes(slopes: np.ndarray, camera: Camera) -> np.ndarray:
    """From height x width x (A, B) / d: the relative change in inverse depth from one pixel to the next."""
    y, x = np.indices(slopes.shape[:2])
    a, b = slopes[..., 0], slopes[..., 1]
    away = np.dstack([a * camera.fx, b * camera.fy, 1 - a * (x - camera.cx) - b * (y - camera.cy)])
    return (-away / np.linalg.norm(away, axis=2, keepdims=True)).astype(np.float32)
