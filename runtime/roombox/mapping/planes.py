"""One room's floor, ceiling and walls, and their scale, as its keyframes have them."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np

from roombox.geometry.box import CEILING, FLOOR, OUTWARD
from roombox.mapping.clusters import Cluster, clusters, farthest
from roombox.mapping.keyframes import Keyframes
from roombox.mapping.observations import Sensor
from roombox.mapping.scale import Height, Verdict, choose_scale
from roombox.mapping.walls import Wall, fit_walls
from roombox.room.room import ScaleSource
from roombox.settings import Settings

_log = logging.getLogger(__name__)
SENSORS: dict[ScaleSource, Sensor] = {"depth": Sensor.DEPTH, "stereo": Sensor.STEREO, "poses": Sensor.POINTS}
_FLOOR_SUPPORT: dict[ScaleSource, float] = {"depth": 0.3, "stereo": 0.3, "poses": 1.5}
_TABLE = 6.0
"""A floor that seems too high needs so many times the support, as it may be a table."""
_WELL_SEEN = 4.0
_GIVEN_HEIGHT_SIGMA = 0.02


class Planes:
    """In the map's frame and unit. This is the only place that holds where they are."""

    def __init__(self, camera_height: float | None, settings: Settings) -> None:
        self.floor = -(camera_height or settings.usual_height)
        self.floor_sigma, self.floor_support = 0.0, 0.0
        self.height = -self.floor
        """The camera's usual one."""
        self.ceiling: Cluster | None = None
        self.walls: list[Wall] = []
        self.seen = np.zeros((2, 2))
        """The low and high (x, y) of the floor that was seen or walked on."""
        self.verdict = Verdict("camera_height" if camera_height else None)
        self.unit: ScaleSource | None = self.verdict.source
        """Whose metres the map is in, even while another source disputes them."""
        self.saved: ScaleSource | None = None
        """The scale source of a saved room, which stands."""
        self.numbers: Counter[int] = Counter()
        self._camera_height, self._settings = camera_height, settings
        self._complained: set[object] = set()

    def fit_floor(self, keyframes: Keyframes, hosted: bool) -> None:
        """Choose the scale and place the floor. `hosted`: the keyframes' positions are in the host's metres."""
        rows, eye = keyframes.rows, float(np.median(keyframes.table["position"][:, 2]))
        self.floor_support = float(
            rows["weight"][(rows["face"] == FLOOR) | (rows["sensor"] == Sensor.FLOOR_EDGE)].sum()
        )
        if self.saved:
            return
        heights: dict[ScaleSource, Height] = {}
        if self._camera_height:
            heights["camera_height"] = Height(self._camera_height, _GIVEN_HEIGHT_SIGMA)
        for source, sensor in SENSORS.items():
            own = rows[(rows["face"] == FLOOR) & (rows["sensor"] == sensor)]
            level = self._level(keyframes, own) if len(own) and (hosted or source != "poses") else None
            needed = _FLOOR_SUPPORT[source] * (3 if source == "poses" and heights else 1)
            if level and self._camera_height and eye + level.centre < 0.8 * self._camera_height:
                needed *= _TABLE
            if level and level.support >= needed / (3 if source == self.unit else 1) and eye + level.centre > 0:
                heights[source] = Height(eye + level.centre, level.sigma / (eye + level.centre))
        ceiling = self.ceiling if self.ceiling and self.ceiling.support > _WELL_SEEN else None
        in_heights = (ceiling.centre - self.floor) / self.height if ceiling else None
        self.verdict = verdict = choose_scale(heights, in_heights, self._settings)
        if verdict.complaint and (key := (*heights, verdict.source)) not in self._complained:
            self._complained.add(key)
            _log.warning(verdict.complaint)
        disputed = [source for source in ("poses", *heights) if source in heights and source not in verdict.wrong]
        self.unit = verdict.source or next(iter(disputed), None)  # type: ignore[assignment]
        self.height, share = heights[self.unit] if self.unit else (self._settings.usual_height, 0.0)
        # Without the host, the camera is held at its height, so the floor stays where it is.
        self.floor = (eye if hosted or self.unit in SENSORS else 0) - self.height
        self.floor_sigma = share * self.height

    def _level(self, keyframes: Keyframes, rows: np.ndarray) -> Cluster | None:
        placed = keyframes.placed(rows, self.floor)
        # Points also lie in a shiny floor's reflections, so they need more.
        ample = _WELL_SEEN * (5 if (rows["sensor"] >= Sensor.POINTS).any() else 1)
        return farthest(clusters(placed.offsets, placed.sigmas, rows["weight"], 0.1, rows["sensor"]), ample)

    def usable(self, rows: np.ndarray, hosted: bool) -> np.ndarray:
        """Those in the map's unit. Points triangulated by the host's poses are not, until the floor is in metres."""
        agreed = self.verdict.source is not None
        unused = [
            sensor
            for source, sensor in SENSORS.items()
            if (hosted or source != "poses") and source != self.unit and (not agreed or source in self.verdict.wrong)
        ]
        return rows[~np.isin(rows["sensor"], unused)] if unused else rows

    def fit_walls(self, keyframes: Keyframes, hosted: bool) -> None:
        """And the ceiling."""
        rows = self.usable(keyframes.rows, hosted)
        above = rows[rows["face"] == CEILING]
        ceiling = self._level(keyframes, above) if len(above) else None
        needed = self._settings.wall_support / (3 if self.ceiling else 1)
        self.ceiling = ceiling if ceiling and ceiling.support >= needed else None
        rows = rows if self.ceiling else rows[rows["sensor"] != Sensor.CEILING_EDGE]
        placed = keyframes.placed(rows, self.floor, self.ceiling.centre if self.ceiling else 0)
        walls = fit_walls(placed, keyframes.path, self.walls, self._settings)
        for index, wall in enumerate(walls):
            if wall.number < 0:
                walls[index] = replace(wall, number=self.numbers[wall.face])
                self.numbers[wall.face] += 1
        self.walls = sorted(walls, key=lambda wall: (wall.face, wall.number))
        seen = np.vstack([placed.points[rows["face"] == FLOOR].reshape(-1, 3), keyframes.table["position"]])[:, :2]
        self.seen = np.array([seen.min(axis=0), seen.max(axis=0)])

    def distances(self, pose: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """6: how far each face of the box is that best stands for these planes along N rays; NaN where none is."""
        eye, rays = pose[:3, 3], rays @ pose[:3, :3].T
        distances, best = np.full(6, np.nan), np.full(4, -np.inf)
        distances[FLOOR] = max(eye[2] - self.floor, 0.03)
        if self.ceiling and self.ceiling.centre > eye[2] + 0.03:
            distances[CEILING] = self.ceiling.centre - eye[2]
        for wall in self.walls:
            distance, toward = wall.offset - OUTWARD[wall.face] @ eye, rays @ OUTWARD[wall.face]
            places = eye[wall.along] + rays[:, wall.along] * distance / np.maximum(toward, 1e-6)
            score = ((places > wall.low) & (places < wall.high)).sum() + 0.01 * distance
            if distance > 0.1 and score > best[wall.face]:
                distances[wall.face], best[wall.face] = distance, score
        return distances
