"""A picture of a scene, with its ground truth."""

from dataclasses import dataclass

import cv2
import numpy as np

from roombox.layout.box import Boxes, ray_from_pixel, resize_intrinsics

from .scene import LABEL, Scene
from .shading import sample_shadows, shade
from .shadows import SAMPLE_LENGTH
from .views import View
from .visibility import find_surfaces

_SHADOW_SAMPLES_ACROSS = 80


@dataclass(frozen=True, eq=False)
class Rendering:
    image: np.ndarray
    """uint8 BGR."""
    classes: np.ndarray
    """uint8, 1 to 37: one more than the index in CLASSES."""
    depth: np.ndarray
    """float32 z in metres, furniture included."""
    box: Boxes
    """The empty room, in this view's pixels."""


def _look(scene: Scene, view: View) -> tuple[tuple[float, ...], np.ndarray, np.ndarray, np.ndarray]:
    """The eye, the matrix from pixels to rays, and each pixel's depth and primitive."""
    eye = tuple(map(float, view.room_from_camera[:3, 3]))
    rays = view.room_from_camera[:3, :3] @ ray_from_pixel(np.asarray(view.intrinsics, dtype=float))
    depth, seen = np.empty(view.size[::-1]), np.empty(view.size[::-1], np.int32)
    find_surfaces(scene.primitives, scene.size, eye, rays, np.linalg.inv(rays), depth, seen)
    return eye, rays, depth, seen


def render(scene: Scene, view: View, samples: int = 1) -> Rendering:
    """Draw a view. The image averages `samples` squared rays a pixel; classes and depth are those at its centre."""
    position, intrinsics = view.room_from_camera[:3, 3], np.array(view.intrinsics, dtype=float)
    if samples < 1:
        raise ValueError(f"samples must be at least 1, not {samples}")
    if not ((position > 0) & (position < scene.size)).all():
        raise ValueError(f"the camera at {position} is outside the room, which spans 0 to {scene.size}")

    width, height = view.size[0] * samples, view.size[1] * samples
    fine = View(view.room_from_camera, resize_intrinsics(intrinsics, view.size, (width, height)), (width, height))
    eye, rays, depth, seen = _look(scene, fine)
    stride = max(1, max(width, height) // _SHADOW_SAMPLES_ACROSS)
    grid = np.empty((height // stride + 2, width // stride + 2, SAMPLE_LENGTH))
    image = np.empty((height, width, 3), np.uint8)
    shared = (scene.primitives, scene.occluders, scene.lights, eye, rays, depth, seen, stride, grid)
    sample_shadows(*shared)
    shade(*shared, scene.size, scene.ambient, scene.corner_shade, fine.intrinsics[0], np.empty(SAMPLE_LENGTH), image)
    if samples > 1:
        image = np.asarray(cv2.resize(image, view.size, interpolation=cv2.INTER_AREA))
        _, _, depth, seen = _look(scene, view)

    distances = np.concatenate([scene.size - position, position])[[0, 1, 3, 4, 5, 2]]
    box = Boxes(view.room_from_camera[None, :3, :3].copy(), 1 / distances[None], intrinsics[None])
    return Rendering(image, scene.primitives[:, LABEL].astype(np.uint8)[seen], depth.astype(np.float32), box)
