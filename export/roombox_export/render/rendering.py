"""A picture of a room or a floor, with its ground truth."""

from dataclasses import dataclass
from typing import overload

import cv2
import numpy as np

from roombox.geometry.box import Boxes

from .floor import Floor
from .projector import Projector, infrared
from .reflections import add_floor_reflections, add_mirror_images
from .scene import Scene
from .shading import expose
from .tracing import radiance, trace
from .views import View


@dataclass(frozen=True, eq=False)
class FloorRendering:
    image: np.ndarray
    """uint8 BGR."""
    classes: np.ndarray
    """uint8, 1 to 37: one more than the index in CLASSES."""
    depth: np.ndarray
    """float32 z in metres, furniture included."""
    faces: np.ndarray
    """int16, as if empty: 4 floor, 5 ceiling, and an id a wall plane: even where its normal is along x."""
    layout_depth: np.ndarray
    """float32 z of those faces."""


@dataclass(frozen=True, eq=False)
class Rendering(FloorRendering):
    box: Boxes
    """The empty room, in this view's pixels."""


@overload
def render(scene: Scene, view: View, samples: int = 1, projector: Projector | None = None) -> Rendering: ...
@overload
def render(scene: Floor, view: View, samples: int = 1, projector: Projector | None = None) -> FloorRendering: ...
def render(scene: Scene | Floor, view: View, samples: int = 1, projector: Projector | None = None) -> FloorRendering:
    """Draw a view. The image averages `samples` squared rays a pixel; the truth is that at its centre.

    With a `projector`, the image is grey infrared under its dots.
    """
    position, intrinsics = view.room_from_camera[:3, 3], np.array(view.intrinsics, dtype=float)
    if samples < 1:
        raise ValueError(f"samples must be at least 1, not {samples}")
    if isinstance(scene, Scene) and not ((position > 0) & (position < scene.size)).all():
        raise ValueError(f"the camera at {position} is outside the room, which spans 0 to {scene.size}")

    fine = view.resized((view.size[0] * samples, view.size[1] * samples))
    hits = trace(scene, fine)
    light = radiance(hits, fine.intrinsics[0])
    if isinstance(scene, Floor):
        add_floor_reflections(scene, fine, hits, light)
        add_mirror_images(scene, fine, hits, light)
    if projector is not None:
        light = infrared(projector, fine, hits, light)
    image = np.empty(light.shape, np.uint8)
    expose(light.reshape(-1), image.reshape(-1))
    if samples > 1:
        image = np.asarray(cv2.resize(image, view.size, interpolation=cv2.INTER_AREA))
        hits = trace(scene, view)

    maps = image, hits.classes(), hits.depth.astype(np.float32), hits.faces, hits.layout_depth
    if isinstance(scene, Floor):
        return FloorRendering(*maps)
    distances = np.concatenate([scene.size - position, position])[[0, 1, 3, 4, 5, 2]]
    return Rendering(*maps, Boxes(view.room_from_camera[None, :3, :3].copy(), 1 / distances[None], intrinsics[None]))
