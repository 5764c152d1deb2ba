"""From a box to the LSUN layout that its camera sees."""

import numpy as np

from roombox.layout.box import EDGE_FACES, face_map, visible_segments
from roombox.layout.layout import Edge, Layout
from roombox.layout.topologies import Topology, name_regions, topology_with

_FACE_PAIRS = [tuple(pair) for pair in EDGE_FACES.tolist()]
_AREA_GRID = (32, 24)


def project(planes: np.ndarray, size: tuple[int, int], confidence: float = 1.0) -> Layout | None:
    """The layout of one box's 6 x 3 planes, or None where a single face fills the picture."""
    segments = visible_segments(planes[None], size)
    pairs = [_FACE_PAIRS[edge] for edge in segments.edge]
    faces = {face for pair in pairs for face in pair}
    walls = faces & {0, 1, 2, 3}
    if len(walls) == 4:
        # Straight up or down, all four walls may show; LSUN knows three.
        return project(_without_smallest_wall(planes, size), size, confidence)
    if walls in ({0, 2}, {1, 3}):
        centre = (size[0] / 2, size[1] / 2, 1)
        faces.add(max({0, 1, 2, 3} - walls, key=lambda wall: planes[wall] @ centre))
    names = name_regions(faces)
    topology = topology_with(names.values())
    if topology is None:
        return None
    edges = tuple(Edge((names[a], names[b]), ends) for (a, b), ends in zip(pairs, segments.ends, strict=True))
    corners = np.clip(_corners(topology, edges), 0, (size[0] - 1, size[1] - 1))
    return Layout(topology.type, corners, edges, size, confidence)


def _corners(topology: Topology, edges: tuple[Edge, ...]) -> np.ndarray:
    """LSUN has no type for edges that meet just outside the picture: their corner goes between their ends."""
    total = np.zeros((topology.corner_count, 2))
    count = np.zeros(topology.corner_count)
    for edge in edges:
        for corner, point in zip(topology.joins[edge.regions], edge.points, strict=True):
            total[corner] += point
            count[corner] += 1
    while not count.all():
        for join in topology.joins.values():
            for known, unknown in (join, join[::-1]):
                if count[known] and not count[unknown]:
                    total[unknown], count[unknown] = total[known], count[known]
    return total / count[:, None]


def _without_smallest_wall(planes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    coarse = planes * (size[0] / _AREA_GRID[0], size[1] / _AREA_GRID[1], 1)
    areas = np.bincount(face_map(coarse, _AREA_GRID).ravel(), minlength=4)[:4]
    planes = planes.copy()
    planes[areas.argmin()] = (0, 0, -1)
    return planes
