"""A room's outline in one picture."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from roombox.errors import InputError
from roombox.layout.topologies import TOPOLOGIES, Region


@dataclass(frozen=True, eq=False)
class Edge:
    """Where two faces meet, drawn as if the room were empty."""

    regions: tuple[Region, Region]
    """The faces to the right and to the left of someone who walks along `points`."""
    points: np.ndarray
    """M x (x, y), in source pixels."""

    @property
    def label(self) -> str:
        """One of "wall-floor", "wall-wall" and "wall-ceiling"."""
        return {Region.FLOOR: "wall-floor", Region.CEILING: "wall-ceiling"}.get(self.regions[0], "wall-wall")


@dataclass(frozen=True, eq=False)
class Layout:
    """Walls, floor and ceiling in a picture. Pixel centres are at whole numbers, from 0."""

    type: int
    """LSUN type, 0 to 10."""
    corners: np.ndarray
    """N x (x, y) in source pixels, in LSUN order."""
    edges: tuple[Edge, ...]
    size: tuple[int, int]
    """The picture's width and height."""
    confidence: float = 1.0
    """From 0 to 1: how likely it is that the layout is about right."""
    _curved_mask: Callable[[], np.ndarray] | None = field(default=None, repr=False)

    @staticmethod
    def from_corners(type: int, corners: np.ndarray, size: tuple[int, int]) -> "Layout":
        """The layout that an LSUN type and its corners describe."""
        if type not in range(len(TOPOLOGIES)):
            raise InputError(f"layout type {type!r} does not exist: use an LSUN type from 0 to 10")
        topology = TOPOLOGIES[type]
        corners = np.asarray(corners, dtype=float)
        if corners.shape != (topology.corner_count, 2) or not np.isfinite(corners).all():
            raise InputError(f"layout type {type} needs {topology.corner_count} finite (x, y) corners, got {corners}")
        edges = tuple(Edge(regions, corners[list(join)]) for regions, join in topology.joins.items())
        return Layout(type, corners, edges, size)

    def mask(self) -> np.ndarray:
        """Each pixel's face, height x width uint8: 1 floor, 2 middle wall, 3 right wall, 4 left wall, 5 ceiling."""
        if self._curved_mask:
            return self._curved_mask()
        mask = np.full(self.size[::-1], Region.MIDDLE, dtype=np.uint8)
        upright = [edge for edge in self.edges if edge.label == "wall-wall"]
        for region in (Region.LEFT, Region.RIGHT, Region.FLOOR, Region.CEILING):
            # A side wall may run under the floor and ceiling, which are painted over it: no gap can open.
            bounds = [edge for edge in upright if region in edge.regions]
            bounds = bounds or [edge for edge in self.edges if region in edge.regions]
            if bounds:
                _fill_convex(mask, region, bounds)
        return mask

    def to_dict(self) -> dict[str, Any]:
        return {
            "type": self.type,
            "corners": self.corners.round(2).tolist(),
            "edges": [{"label": edge.label, "points": edge.points.round(2).tolist()} for edge in self.edges],
            "size": list(self.size),
            "confidence": round(self.confidence, 4),
        }


def _fill_convex(mask: np.ndarray, region: Region, bounds: list[Edge]) -> None:
    """Label the pixels that lie on the region's side of every bounding edge."""
    height, width = mask.shape
    rows = np.arange(height)
    first, last = np.zeros(height), np.full(height, float(width))
    for edge in bounds:
        start, stop = edge.points[[0, -1]] if edge.regions[0] == region else edge.points[[-1, 0]]
        dx, dy = stop - start
        if dx or dy:
            crossing = start[0] + (rows - start[1]) * dx / (dy or 1e-9)
            if dy < 0:
                first = np.maximum(first, crossing)
            else:
                last = np.minimum(last, crossing)
    columns = np.arange(width, dtype=np.float32)
    mask[(columns >= first[:, None].astype(np.float32)) & (columns <= last[:, None].astype(np.float32))] = region
