"""A depth message as metres along the picture's own pixels, or the reason why it cannot be."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from roombox.errors import InputError
from roombox.geometry.box import pixel_grid
from roombox.geometry.camera import Camera
from roombox.sources.messages.images import depth_from_message

_FARTHEST_METRES = 100.0
_WIDEST_TURN = np.radians(45)
_SAME_RAY = np.radians(0.3)
_ONE_SURFACE = 1.05
_SAMPLES_ACROSS = 160
"""The tracker reads depth at a few hundred places, so more would only cost time."""


@dataclass(frozen=True)
class Lenses:
    """What is known of the picture's camera and the depth's."""

    camera: Camera | None
    depth_camera: Camera | None
    camera_from_depth: np.ndarray | None
    """Between their optical frames; the identity where they share one."""


def says_aligned(topic: str) -> bool:
    return re.search(r"(?i)(?<![a-z])(aligned|registered|depth_to)(?![a-z])", topic) is not None


def registered_depth(message: Any, topic: str, size: tuple[int, int], lenses: Lenses) -> np.ndarray:
    """For a picture of this size: z in metres, NaN where unknown. An InputError says why that cannot be had."""
    depth = depth_from_message(message)
    samples = depth[::4, ::4][np.isfinite(depth[::4, ::4])]
    if samples.size and (median := np.median(samples)) > _FARTHEST_METRES:
        raise InputError(f"its values are around {median:.0f}, so they are not metres: publish 32FC1 in metres")
    height, width = depth.shape
    pose = lenses.camera_from_depth
    one_frame = pose is not None and np.allclose(pose, np.eye(4), atol=1e-4)
    if (pose is None or one_frame) and says_aligned(topic):
        aligned = True
    elif lenses.camera and lenses.depth_camera:
        camera, depth_camera = lenses.camera.resized(size), lenses.depth_camera.resized((width, height))
        aligned = (pose is None or one_frame) and _same_view(camera, depth_camera)
        if not aligned and pose is not None:
            return _reprojected(depth, depth_camera, camera, pose)
    else:
        aligned = one_frame
    if not aligned:
        missing = "TF between the two" if pose is None else "the CameraInfo of both"
        raise InputError(
            f"it is in the frame {message.header.frame_id!r}, not the picture's, and registering it needs {missing}: "
            "add that, or use a topic that is aligned to the picture"
        )
    if abs(width * size[1] - height * size[0]) > max(size):
        raise InputError(f"it is {width}x{height}, another shape than the {size[0]}x{size[1]} picture: align it")
    return depth


def _corner_rays(camera: Camera) -> np.ndarray:
    return camera.rays(np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * camera.size - 0.5)


@lru_cache(maxsize=4)
def _same_view(camera: Camera, other: Camera) -> bool:
    return bool(np.linalg.norm(_corner_rays(camera) - _corner_rays(other), axis=1).max() < _SAME_RAY)


@lru_cache(maxsize=4)
def _sampling(depth_camera: Camera, camera: Camera) -> tuple[np.ndarray, np.ndarray, tuple[int, int], float]:
    """The depth pixels to use and their rays, with z = 1; the size to fill; the z of the picture's widest ray."""
    step = -(-max(depth_camera.size) // _SAMPLES_ACROSS)
    pixels = step * pixel_grid((depth_camera.width // step or 1, depth_camera.height // step or 1))[:2].T.astype(int)
    rays = depth_camera.rays(pixels)
    # Cells a little coarser than the samples, so that none is left empty between them.
    scale = min(0.8 * depth_camera.fx / step / camera.fx, _SAMPLES_ACROSS / max(camera.size))
    size = max(round(scale * camera.width), 2), max(round(scale * camera.height), 2)
    return pixels, rays / np.where(rays[:, 2:] > 0.05, rays[:, 2:], np.nan), size, _corner_rays(camera)[:, 2].min()


def _reprojected(depth: np.ndarray, depth_camera: Camera, camera: Camera, camera_from_depth: np.ndarray) -> np.ndarray:
    if camera_from_depth[2, 2] < np.cos(_WIDEST_TURN):
        raise InputError("TF says that it looks another way than the picture: give both their optical frames")
    pixels, rays, size, widest = _sampling(depth_camera, camera)
    points = (rays * depth[pixels[:, 1], pixels[:, 0], None]) @ camera_from_depth[:3, :3].T + camera_from_depth[:3, 3]
    # Past the picture's corners, a lens's polynomial can fold points back into it.
    points = points[points[:, 2] > max(widest, 0.0) * np.linalg.norm(points, axis=1)]
    cells = (camera.pixels(points) + 0.5) * size / camera.size
    inside = ((cells >= 0) & (cells < size)).all(axis=1)
    x, y = cells[inside].astype(int).T
    cell, z, count = y * size[0] + x, points[inside, 2], size[0] * size[1]
    # A cell shows its nearest surface: the mean of that, as its nearest point would shrink the room.
    nearest = np.full(count, np.inf)
    np.minimum.at(nearest, cell, z)
    shown = z < _ONE_SURFACE * nearest[cell]
    totals, counts = np.bincount(cell, z * shown, count), np.bincount(cell, shown, count)
    return (totals / np.where(counts, counts, np.nan)).reshape(size[::-1]).astype(np.float32)
