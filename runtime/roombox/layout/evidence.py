"""What one frame's maps say for and against a box. Scores are in square map pixels; energy is their negative."""

from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np

from roombox.engines.maps import (
    CEILING_MAP,
    FACING,
    FLOOR_MAP,
    KINDS,
    LAYOUT_CHANNELS,
    REGIONS,
    SURFACES,
    WALL_MAP,
    Surface,
)
from roombox.geometry.box import CEILING, EDGE_KINDS, FLOOR, Boxes, Segments, pixel_grid, visible_segments, wall_facing

EDGE_WEIGHT = 6.0
"""What a pixel of certain edge is worth, in pixels of certain region."""
EDGE_COST = 0.12
"""An edge pays this much of the map's range for its length, or the type with most edges would always win."""
EDGE_FEE = 3.0
"""It pays this too, however short, so that no sliver of a face lingers at the border."""
FACING_WEIGHT = 0.4
OPEN_WEIGHT = 1.0
"""What a wall pays for each pixel of floor or ceiling that shows through it."""
OPEN, CHANNELS = LAYOUT_CHANNELS, LAYOUT_CHANNELS + 1
"""The solver reads the layout's maps, and one of how likely floor or ceiling is to show."""

# Maps are linear in the scores, so each face and each edge is a vector of channel weights.
EDGE_WEIGHTS = EDGE_WEIGHT * np.eye(CHANNELS)[EDGE_KINDS]
EDGE_WEIGHTS[:, REGIONS] = -EDGE_WEIGHT * EDGE_COST
_FACE_WEIGHTS = np.eye(CHANNELS)[[WALL_MAP] * 4 + [FLOOR_MAP, CEILING_MAP]]
_FACE_WEIGHTS[:4, OPEN] = -OPEN_WEIGHT
_FACING_WEIGHTS = np.zeros((2, 6, CHANNELS))
_FACING_WEIGHTS[:, :4, FACING] = FACING_WEIGHT * np.eye(2)[:, None] * np.array([1, -1, 1, -1])[:, None]

CELL = 2
"""Regions are summed over cells this many map pixels wide."""


def face_weights(boxes: Boxes) -> np.ndarray:
    """N x 6 x CHANNELS: how each face scores the pixels that it covers."""
    return _FACE_WEIGHTS + (wall_facing(boxes.rotation) @ _FACING_WEIGHTS.reshape(2, -1)).reshape(-1, 6, CHANNELS)


def spread_along(count: int) -> np.ndarray:
    """count x 2: the weights of an edge's two ends at evenly spread samples."""
    along = (np.arange(count) + 0.5) / count
    return np.column_stack([1 - along, along])


_ALONG = spread_along(24)


@cache
def _cell_centres(size: tuple[int, int]) -> np.ndarray:
    centres = pixel_grid((size[0] // CELL, size[1] // CELL))
    centres[:2] = centres[:2] * CELL + (CELL - 1) / 2
    return centres


class Fit(NamedTuple):
    """How well N boxes suit the maps."""

    energy: np.ndarray
    """N: lower is better."""
    segments: Segments
    support: np.ndarray
    """E: the mean of each edge's own map along it."""
    areas: np.ndarray
    """N x 6, in square map pixels."""
    face_scores: np.ndarray
    """N x CHANNELS: what the faces earn from each channel."""


class Evidence:
    def __init__(self, maps: np.ndarray, kinds: np.ndarray | None = None) -> None:
        """`maps` are float32: a network's, or another Evidence's with its `kinds`."""
        if maps.shape[2] > CHANNELS:
            shown = maps[..., SURFACES]
            kinds, maps = maps[0, 0, KINDS].copy(), maps[..., :CHANNELS].copy()
            maps[..., OPEN] = shown[..., Surface.FLOOR] + shown[..., Surface.CEILING]
        elif maps.shape[2] < CHANNELS:
            maps = np.pad(maps, ((0, 0), (0, 0), (0, 1)))
        self.maps, self.kinds = maps, kinds
        """`kinds`: how likely each `PictureKind` is; None from a model that has no surfaces."""
        self.size = (maps.shape[1], maps.shape[0])
        self.cell_centres = _cell_centres(self.size)
        """3 x cells, homogeneous."""
        self.cells = cv2.resize(maps, (self.size[0] // CELL, self.size[1] // CELL)).reshape(-1, CHANNELS).T.copy()
        """CHANNELS x cells."""

    @cached_property
    def _blurred(self) -> np.ndarray:
        return cv2.blur(self.maps, (3, 3))

    def read(self, points: np.ndarray, coarse: bool = False) -> np.ndarray:
        """A x B x CHANNELS at A x B x (x, y). Outside the picture all is zero: nothing is won or lost there."""
        maps = self._blurred if coarse else self.maps
        return cv2.remap(maps, points.astype(np.float32), None, cv2.INTER_LINEAR)  # type: ignore[call-overload]

    def along(self, segments: Segments) -> np.ndarray:
        """E x CHANNELS: the maps' mean along each edge."""
        if not len(segments.edge):
            return np.zeros((0, CHANNELS))
        return np.full(len(_ALONG), 1 / len(_ALONG), dtype=np.float32) @ self.read(_ALONG @ segments.ends)

    def inverse_depths(self, planes: np.ndarray) -> np.ndarray:
        """N x 6 x cells."""
        return (planes.reshape(-1, 3).astype(np.float32) @ self.cell_centres).reshape(len(planes), 6, -1)

    def face_sums(self, planes: np.ndarray) -> np.ndarray:
        """N x 6 x CHANNELS: the maps summed over each face."""
        depths = self.inverse_depths(planes)
        covered = (depths == depths.max(axis=1, keepdims=True)).astype(np.float32)
        return CELL**2 * (covered.reshape(len(planes) * 6, -1) @ self.cells.T).reshape(-1, 6, CHANNELS)

    def fit(self, boxes: Boxes) -> Fit:
        planes = boxes.planes()
        segments = visible_segments(planes, self.size)
        along, sums = self.along(segments), self.face_sums(planes)
        edges = (along * EDGE_WEIGHTS[segments.edge]).sum(axis=1) * segments.length - EDGE_FEE
        faces = (sums * face_weights(boxes)).sum(axis=1)
        energy = -faces.sum(axis=1) - np.bincount(segments.room, edges, len(boxes))
        support = along[np.arange(len(along)), EDGE_KINDS[segments.edge]]
        return Fit(energy, segments, support, sums[:, :, REGIONS].sum(axis=2), faces)

    @cached_property
    def shares(self) -> dict[int, float]:
        """How much of the picture is floor, and how much ceiling."""
        return {FLOOR: float(self.cells[FLOOR_MAP].mean()), CEILING: float(self.cells[CEILING_MAP].mean())}

    @cached_property
    def heading(self) -> complex:
        """Its angle is four times the camera's yaw, which all four walls agree on; its size, up to 1, how clearly."""
        cosine, sine = self.cells[FACING]
        return complex(cosine @ cosine - sine @ sine, -2 * (cosine @ sine)) / len(cosine)
