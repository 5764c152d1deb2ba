"""One training example, and its targets."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from roombox.engines.maps import EDGES, FACING, LAYOUT_CHANNELS, MAP_SIZE, REGIONS, PictureKind
from roombox.geometry.box import CEILING, FLOOR, Boxes, face_map, wall_facing
from roombox.layout.topologies import Region

LABEL_SIZE = (128, 96)
"""Faces are labelled at twice the maps' size, so that edges land between map pixels too."""
EDGE_SIGMA = 2.0
"""The width of an edge in the targets, in label pixels."""
_SIZES = [(320, 240), (336, 224), (352, 198), (240, 320), (198, 352), (280, 280)]
_SIZE_SHARES = [0.55, 0.17, 0.12, 0.09, 0.04, 0.03]


@dataclass(frozen=True)
class Sample:
    image: np.ndarray
    """uint8 BGR, any size."""
    maps: np.ndarray | None = None
    """The layout: height x width x LAYOUT_CHANNELS at MAP_SIZE. FACING is NaN where it is not labelled."""
    classes: np.ndarray | None = None
    """Labels as in `classes.py`, 0 where unknown; any size."""
    surfaces: np.ndarray | None = None
    """A teacher's chance of each `Surface`, at MAP_SIZE; NaN where it has none."""
    kind: PictureKind | None = PictureKind.ROOM


Source = Callable[[np.random.Generator], Sample]
"""Draws one example; the same generator state gives the same example."""
Pictures = list[Callable[[], Sample]]
"""A fixed set. Each is read or made when called."""


def draw_from(pictures: Pictures, rng: np.random.Generator) -> Sample:
    return pictures[rng.integers(len(pictures))]()


def random_size(rng: np.random.Generator) -> tuple[int, int]:
    """A picture size in one of the shapes that cameras give, portrait included."""
    return _SIZES[rng.choice(len(_SIZES), p=_SIZE_SHARES)]


def maps_from_faces(faces: np.ndarray, facing: np.ndarray) -> np.ndarray:
    """Targets from a face map at LABEL_SIZE and the `wall_facing` of its wall 0.

    Every number but FLOOR and CEILING is a wall: even ones are parallel to wall 0, and odd ones square to it.
    """
    maps = np.zeros((*faces.shape, LAYOUT_CHANNELS), dtype=np.float32)
    floor, ceiling = faces == FLOOR, faces == CEILING
    wall = ~(floor | ceiling)
    maps[..., REGIONS] = np.dstack([floor, wall, ceiling])
    maps[..., FACING] = np.where(wall, 1 - 2.0 * (faces % 2), 0)[..., None] * facing
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    borders = cv2.morphologyEx(faces, cv2.MORPH_GRADIENT, cross) > 0
    on_floor, on_ceiling = (borders & (cv2.dilate(side.astype(np.uint8), cross) > 0) for side in (floor, ceiling))
    for channel, edge in enumerate([on_floor, borders & ~on_floor & ~on_ceiling, on_ceiling], start=EDGES.start):
        if edge.any():
            distance = cv2.distanceTransform((~edge).astype(np.uint8), cv2.DIST_L2, 3) + 0.5
            maps[..., channel] = np.exp(-0.5 * (np.minimum(distance / EDGE_SIGMA, 6)) ** 2)
    maps[..., EDGES] /= np.maximum(maps[..., EDGES].sum(axis=2, keepdims=True), 1)
    return cv2.resize(maps, MAP_SIZE)


def maps_from_unturned_faces(faces: np.ndarray) -> np.ndarray:
    """Targets from a face map of any size that does not tell which way the walls face."""
    return maps_from_faces(cv2.resize(faces, LABEL_SIZE, interpolation=cv2.INTER_NEAREST_EXACT), np.full(2, np.nan))


def maps_from_box(box: Boxes, size: tuple[int, int]) -> np.ndarray:
    """Targets from one box whose intrinsics are for a picture of this size."""
    faces = face_map(box.resized(size, LABEL_SIZE).planes()[0], LABEL_SIZE)
    return maps_from_faces(faces, wall_facing(box.rotation[0]))


def maps_from_mask(mask: np.ndarray) -> np.ndarray:
    """Targets from a `Layout.mask()`."""
    faces = np.zeros(len(Region) + 1, dtype=np.uint8)
    faces[[Region.FLOOR, Region.CEILING, Region.LEFT, Region.RIGHT]] = FLOOR, CEILING, 1, 3
    return maps_from_unturned_faces(faces[mask])
