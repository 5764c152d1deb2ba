"""What one keyframe measures of floor, ceiling and walls: by depth, by triangulated points and by PIO's edges."""

from enum import IntEnum
from itertools import islice
from typing import NamedTuple

import numpy as np

from roombox.engines.maps import FACING, MAP_SIZE, Surface
from roombox.geometry.box import CEILING, EDGE_FACES, FLOOR, OUTWARD, Boxes, ray_from_pixel, wall_facing
from roombox.layout.evidence import Fit, spread_along
from roombox.mapping.clusters import clusters, farthest
from roombox.perception.inputs import Maps
from roombox.settings import Settings


class Sensor(IntEnum):
    """The first four are in the map's unit. The others are rays, which end on the floor or the ceiling."""

    SAVED = 0
    DEPTH = 1
    STEREO = 2
    POINTS = 3
    FLOOR_EDGE = 4
    CEILING_EDGE = 5
    OPEN_FLOOR = 6


class Observation(NamedTuple):
    """A patch of a plane."""

    face: int
    """Its row of OUTWARD."""
    sensor: Sensor
    sight: np.ndarray
    """3 x 3: from the camera, in its axes, to the patch's middle and its two ends."""
    sigma: float
    """As a share of its distance."""
    weight: float
    """1 for a clear look."""
    keyframe: int = 0


OBSERVATION = np.dtype(
    [("face", int), ("sensor", int), ("sight", float, (3, 3)), ("sigma", float), ("weight", float), ("keyframe", int)]
)
"""The same as a row of a table."""

_SQUARE = np.cos(np.radians(22))
_ALONG = spread_along(12)
_FARTHEST_FLOOR = 4.0
"""Camera heights. Beyond that, a pixel is too long a stretch of floor."""
_BESIDE = 2.0
"""Map pixels from an edge, where the surfaces that meet in it should show."""
_GRID = np.stack(np.meshgrid(np.arange(2.5, MAP_SIZE[0], 6), np.arange(1.5, MAP_SIZE[1] - 1, 2)))


def rays_of(places: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    matrix = ray_from_pixel(intrinsics)
    return places @ matrix[:, :2].T + matrix[:, 2]


def observe_points(
    maps: Maps,
    rotation: np.ndarray,
    places: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray | None,
    sigmas: np.ndarray,
    sensor: Sensor,
) -> list[Observation]:
    """Planes through N points in camera axes, on pixels that show the room. `normals` point away from the camera."""
    shown, turned = maps.surfaces_at(places), points @ rotation.T
    walls = shown[:, Surface.WALL] + shown[:, Surface.DOOR]
    chances = np.column_stack([walls] * 4 + [shown[:, Surface.FLOOR], shown[:, Surface.CEILING]])
    if normals is None:
        facing = maps.at(places)[:, FACING] @ wall_facing(rotation)
        suits = np.column_stack([facing > 0.15, facing < -0.15] * 2 + [np.ones(len(places), bool)] * 2)
    else:
        suits = normals @ (OUTWARD @ rotation).T > _SQUARE
    distances, ranges = turned @ OUTWARD.T, np.linalg.norm(points, axis=1)
    chances *= suits & (distances > 0.15 * ranges[:, None]) & (chances > 0.5)
    few, clear, most = (1, 5, 1.5) if normals is None else (3, 12, 3.0)
    rows = []
    for face in np.flatnonzero((chances > 0).sum(axis=0) > few).tolist():
        own = np.flatnonzero(chances[:, face])
        found = clusters(distances[own, face], sigmas[own] * distances[own, face] + 0.005, chances[own, face], 0.05)
        several = face < FLOOR and maps.has_surfaces
        for cluster in islice(found, 3) if several else filter(None, [farthest(found)]):
            members = own[cluster.members]
            # A table may pass for floor, but then other things show below it.
            below = (distances[:, face] > (1.15 + 2 * sigmas) * cluster.centre) & (chances[:, face] == 0)
            if len(members) > few and not (face == FLOOR and below.sum() > max(2 * few, 0.03 * len(points))):
                along = (
                    turned[members, 1 - face % 2] if face < FLOOR else np.cross(turned[members], rotation[:, 2])[:, 2]
                )
                order = members[np.argsort(along)]
                trimmed = len(order) // 25
                sight = np.array([points[members].mean(axis=0), *points[order[[trimmed, -1 - trimmed]]]])
                sight *= cluster.centre / (sight @ (OUTWARD[face] @ rotation))[:, None]
                weight = min((len(members) - few) / clear, most) * cluster.support / len(members)
                rows.append(Observation(face, sensor, sight, cluster.sigma / cluster.centre, weight))
    return rows


def observe_edges(
    maps: Maps,
    box: Boxes,
    fit: Fit,
    rotation: np.ndarray,
    mapped: np.ndarray,
    metric: list[Observation],
    settings: Settings,
) -> list[Observation]:
    """The walls on which the springs came to rest, and what their edges say of the floor and the ceiling.

    `mapped` is each face's distance by the map, or NaN. `metric` are this keyframe's other observations.
    """
    segments, rows, edges = fit.segments, [], {}
    for index, (level, wall) in enumerate(EDGE_FACES[segments.edge].tolist()):
        if level < FLOOR:
            continue
        ends, places = segments.ends[index], _ALONG @ segments.ends[index]
        sight = rays_of(np.array([ends.mean(axis=0), *ends]), box.intrinsics[0])
        rise, reach = OUTWARD[[level, wall]] @ rotation @ sight[0]
        if min(rise, reach) < 0.04:
            continue
        aside = _BESIDE * segments.normal[index]
        near, far = maps.surfaces_at(places - aside), maps.surfaces_at(places + aside)
        shows = near[:, Surface.FLOOR if level == FLOOR else Surface.CEILING] * (1 - far[:, Surface.OTHER])
        visible = float(shows.mean()) if maps.has_surfaces else 0.7
        sigma = np.hypot(
            np.interp(visible, (0.1, 0.7), (settings.hidden_edge_sigma, settings.visible_edge_sigma)),
            0.3 / (box.intrinsics[0, 1] * rise),
        )
        weight = min(fit.support[index] * segments.length[index] / 6, 1) * min(0.3 + visible, 1)
        edges[level, wall] = rise / reach, sigma, weight
        if level == FLOOR:
            rows.append(Observation(wall, Sensor.FLOOR_EDGE, sight, sigma, weight))
        else:
            doubt = np.hypot(sigma, settings.ceiling_edge_sigma)
            rows.append(Observation(wall, Sensor.CEILING_EDGE, sight, doubt, weight / 2))

    def level_row(level: int, sensor: Sensor, distance: float, sigma: float, weight: float) -> Observation:
        return Observation(level, sensor, np.tile(distance * OUTWARD[level] @ rotation, (3, 1)), sigma, weight)

    for (level, wall), (slope, sigma, weight) in edges.items():
        if level == CEILING and (FLOOR, wall) in edges:
            below, other_sigma, other_weight = edges[FLOOR, wall]
            both = np.hypot(sigma, other_sigma), min(weight, other_weight)
            rows.append(level_row(CEILING, Sensor.FLOOR_EDGE, slope / below, *both))
        elif level == CEILING and np.isfinite(mapped[wall]):
            rows.append(
                level_row(CEILING, Sensor.FLOOR_EDGE, slope * mapped[wall] / mapped[FLOOR], 2 * sigma, weight / 2)
            )
        elif level == FLOOR and (same := [row for row in metric if row.face == wall]):
            _, sensor, sight, other_sigma, other_weight, _ = max(same, key=lambda row: row.weight)
            distance = slope * (OUTWARD[wall] @ rotation @ sight[0])
            rows.append(level_row(FLOOR, sensor, distance, np.hypot(sigma, other_sigma), weight * min(other_weight, 1)))
    return rows


def observe_open_floor(maps: Maps, rotation: np.ndarray, intrinsics: np.ndarray) -> list[Observation]:
    """The farthest floor that shows, in nine directions. No wall stands before it."""
    if not maps.has_surfaces:
        return []
    places = _GRID[:, :, 1:-1].reshape(2, -1).T
    rays = rays_of(places, intrinsics)
    turned = rays @ rotation.T
    reach = np.hypot(turned[:, 0], turned[:, 1]) / np.maximum(-turned[:, 2], 1e-6)
    reach = (reach * ((maps.surfaces_at(places)[:, Surface.FLOOR] > 0.8) & (reach < _FARTHEST_FLOOR))).reshape(-1, 9)
    # Not the very farthest, which may be a stray cell.
    chosen = np.argsort(reach, axis=0)[-2]
    sights = rays.reshape(-1, 9, 3)[chosen, np.arange(9)][reach[chosen, np.arange(9)] > 0]
    return [Observation(FLOOR, Sensor.OPEN_FLOOR, sights[i - 3 : i], 0.05, 1.0) for i in range(3, len(sights) + 1, 3)]
