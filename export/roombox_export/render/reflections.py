"""What shiny floors and mirrors show: the same building, traced from the camera's mirror image."""

import cv2
import numpy as np

from roombox.geometry.box import FLOOR

from .floor import Floor
from .materials import MIRROR
from .scene import AXES, CENTRE, COLOUR, HALF, PATTERN, SECOND_COLOUR
from .shapes import MISS
from .tracing import Hits, radiance, trace
from .views import View

_WIDTH = 128
_SHADOW_SAMPLES_ACROSS = 24


def _mirrored(view: View, normal: np.ndarray, distance: float) -> View:
    """The view's image in the plane where normal . point = distance."""
    flip = np.eye(4)
    flip[:3] -= 2 * np.outer(normal, [*normal, -distance])
    return View(flip @ view.room_from_camera, view.intrinsics, view.size)


def add_mirror_images(floor: Floor, view: View, hits: Hits, light: np.ndarray) -> None:
    """Put one bounce into `light` wherever a mirror shows."""
    for number, scene, _, _ in hits.rooms:
        for index in np.flatnonzero(scene.primitives[:, PATTERN] == MIRROR):
            y, x = np.nonzero((hits.owner == number) & (hits.seen == index))
            row = scene.primitives[index]
            normal = row[AXES + 3 : AXES + 6]
            image = _mirrored(view, normal, normal @ (row[CENTRE:HALF] + floor.rooms[number].origin) + row[HALF + 1])
            points = (hits.rays @ np.array([x, y, np.ones(len(x))]) * hits.depth[y, x]).T + view.room_from_camera[:3, 3]
            # A mirror may hang across the joint of two cells.
            for cell in np.flatnonzero(floor.cells.rooms == number).tolist():
                low, high = floor.cells.boxes[cell]
                here = ((low <= points) & (points < high)).all(axis=1)
                if here.any():
                    pixels, near = (y[here], x[here]), np.full(hits.depth.shape, MISS)
                    near[pixels] = hits.depth[pixels]
                    bounce = radiance(trace(floor, image, cell, near), view.intrinsics[0])
                    light[pixels] = bounce[pixels] * row[COLOUR:SECOND_COLOUR] ** 2


def add_floor_reflections(floor: Floor, view: View, hits: Hits, light: np.ndarray) -> None:
    """Blend one bounce into `light`. Polish blurs it, so it is traced small."""
    shines = np.zeros(len(floor.rooms), np.float32)
    for room in hits.rooms:
        shines[room.number] = floor.rooms[room.number].shine
    shine = shines[hits.owner] * (hits.seen == FLOOR)
    if not shine.any():
        return
    scale = min(1, _WIDTH / max(view.size))
    small = view.resized((max(1, round(view.size[0] * scale)), max(1, round(view.size[1] * scale))))
    wanted = cv2.resize(shine, small.size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    cell = floor.cells.at(view.room_from_camera[:3, 3])
    bounce = trace(floor, _mirrored(small, np.array([0, 0, 1]), 0), cell, np.where(wanted, 0, MISS))
    seen = np.dstack([radiance(bounce, small.intrinsics[0], _SHADOW_SAMPLES_ACROSS), wanted]).astype(np.float32)
    # A duller floor blurs more, and a glancing reflection is drawn out toward the camera.
    blur = small.intrinsics[0] * np.interp(shines.max(), (0.01, 0.08), (0.012, 0.004))
    blurred = cv2.GaussianBlur(seen, (0, 0), blur, sigmaY=3 * blur)
    reflected = cv2.resize(blurred[..., :3] / np.maximum(blurred[..., 3:], 1e-6), view.size)

    y, x = np.nonzero(shine)
    rays = hits.rays @ np.array([x, y, np.ones(len(x))])
    glancing = 1 - np.abs(rays[2]) / np.linalg.norm(rays, axis=0)
    share = np.minimum(shine[y, x] * (1 + 14 * glancing**4), 0.7)[:, None]
    light[y, x] += share * (reflected[y, x] - light[y, x])
