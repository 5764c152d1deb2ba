"""From a box to the LSUN layout that its camera sees."""

from collections.abc import Callable

import numpy as np

from roombox.geometry.box import EDGE_FACES, visible_segments
from roombox.layout.layout import Edge, Layout
from roombox.layout.topologies import Region, Topology, name_regions, topology_with

_FACE_PAIRS = [tuple(pair) for pair in EDGE_FACES.tolist()]
_WALLS = {0, 1, 2, 3}


def project(planes: np.ndarray, size: tuple[int, int], confidence: float = 1.0) -> Layout | None:
    """The layout of one box's 6 x 3 planes, or None where a single face fills the picture."""
    segments = visible_segments(planes[None], size)
    edges = dict(zip(segments.edge.tolist(), segments.ends, strict=True))
    return layout_from_edges(edges, planes @ (size[0] / 2, size[1] / 2, 1), size, confidence)


def layout_from_edges(
    polylines: dict[int, np.ndarray],
    ahead: np.ndarray,
    size: tuple[int, int],
    confidence: float,
    curved_faces: Callable[[], np.ndarray] | None = None,
) -> Layout | None:
    """Name the faces and order the corners.

    `polylines` are keyed by their row of EDGE_FACES. `ahead` is each face's inverse depth in the middle of the
    picture. Under a distorting lens, `curved_faces` makes the face map.
    """
    faces = {face for edge in polylines for face in _FACE_PAIRS[edge]}
    hidden_walls = _WALLS - faces
    if not hidden_walls:
        # Straight up or down, all four walls may show; LSUN knows three.
        faces.remove(min(_WALLS, key=lambda wall: ahead[wall]))
    elif hidden_walls in ({0, 2}, {1, 3}):
        faces.add(max(hidden_walls, key=lambda wall: ahead[wall]))
    names = name_regions(faces)
    topology = topology_with(names.values())
    if topology is None:
        return None
    pairs = {edge: _FACE_PAIRS[edge] for edge in polylines if faces.issuperset(_FACE_PAIRS[edge])}
    edges = tuple(Edge((names[first], names[second]), polylines[edge]) for edge, (first, second) in pairs.items())
    if not edges:
        return None
    corners = np.clip(_corners(topology, edges), 0, (size[0] - 1, size[1] - 1))
    labels = np.array([names.get(face, Region.MIDDLE) for face in range(6)], dtype=np.uint8)
    mask = (lambda: labels[curved_faces()]) if curved_faces else None
    return Layout(topology.type, corners, edges, size, confidence, mask)


def _corners(topology: Topology, edges: tuple[Edge, ...]) -> np.ndarray:
    """LSUN has no type for edges that meet just outside the picture: their corner goes between their ends."""
    ends: list[list[np.ndarray]] = [[] for _ in range(topology.corner_count)]
    for edge in edges:
        start, stop = topology.joins[edge.regions]
        ends[start].append(edge.points[0])
        ends[stop].append(edge.points[-1])
    while not all(ends):
        known = [corner for corner in ends if corner]
        for start, stop in topology.joins.values():
            ends[start], ends[stop] = ends[start] or ends[stop], ends[stop] or ends[start]
        if sum(map(bool, ends)) == len(known):
            ends = [corner or known[0] for corner in ends]
    return np.array([sum(corner) / len(corner) for corner in ends])
