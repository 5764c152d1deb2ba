"""What a shiny floor mirrors: the building, traced from as far below the floor as the camera is above it."""

import cv2
import numpy as np

from roombox.layout.box import FLOOR

from .floor import Floor
from .tracing import Hits, radiance, trace
from .views import View

_WIDTH = 128
_SHADOW_SAMPLES_ACROSS = 24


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
    mirrored = View(np.diag([1, 1, -1, 1]) @ view.room_from_camera, small.intrinsics, small.size)
    wanted = cv2.resize(shine, small.size, interpolation=cv2.INTER_NEAREST_EXACT) > 0
    bounce = trace(floor, mirrored, floor.cells.at(view.room_from_camera[:3, 3]), wanted)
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
