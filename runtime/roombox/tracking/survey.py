"""The record of what was seen of each face, and the `Face` objects published from it."""

from collections import deque

import numpy as np

from roombox.layout.box import EDGE_FACES, OUTWARD, ray_from_pixel
from roombox.poses import pose_of
from roombox.room.face import AXES, NAMES, NEIGHBOURS, SIDES, Face, label_of
from roombox.solver.evidence import Fit
from roombox.tracking.belief import Belief

_ENOUGH_TO_PUBLISH = 1.0
_SEEN_EDGE = 3.0
"""Map pixels of certain edge."""
_FULL_EDGE = 6.0
_READINGS = 80
_QUANTILES = np.array([0.16, 0.5, 0.84])
_CLEAR_LOOK = 200.0
"""The weight of one good reading. A saved face counts for ten."""
_FARTHEST_REACH = 12.0
"""In the box's unit. Near the horizon a floor of unknown end would run on for ever."""
_REPUBLISH = 0.005
"""A face is updated once a side has moved by this share of its distance from the origin plus the camera's height."""


class Survey:
    """Lengths are in the box's unit and frame."""

    def __init__(self) -> None:
        self.support = np.zeros(6)
        """Confident looks at each face, weighted by how clear its edges were."""
        self.offsets = np.zeros(6)
        """Each face's place along its outward normal."""
        self.scatter = np.zeros(6)
        """The standard deviation of the readings behind that."""
        self._readings: list[deque[tuple[float, float]]] = [deque(maxlen=_READINGS) for _ in range(6)]
        self.reach = np.full((6, 6), -np.inf)
        """[face, direction]: how far along each OUTWARD direction the face was seen to go."""
        self.met = np.zeros((6, 6), dtype=bool)
        """Pairs of faces whose shared edge was seen."""
        self.faces: dict[int, Face] = {}
        self._published = np.zeros((6, 5))
        self.stale = True
        """Something was seen since the faces were last published."""

    def observe(self, size: tuple[int, int], belief: Belief, fit: Fit, weight: float) -> None:
        """Take in row 0 of a confident fit."""
        self.stale = True
        own = fit.segments.room == 0
        pairs, strength = EDGE_FACES[fit.segments.edge[own]], (fit.support * fit.segments.length)[own]
        clear = pairs[strength > _SEEN_EDGE]
        self.met[clear, clear[:, ::-1]] = True
        box, position = belief.box, belief.position
        clarity = np.bincount(pairs.ravel(), strength.repeat(2), 6)
        self.support += weight * np.minimum(clarity / _FULL_EDGE, 1)
        for face in np.flatnonzero(clarity > 0).tolist():
            self._measure(face, belief.offsets[face], weight * clarity[face] ** 2)
        right, bottom = size[0] - 0.5, size[1] - 0.5
        corners = [(-0.5, -0.5), (right, -0.5), (-0.5, bottom), (right, bottom)]
        pixels = np.concatenate([fit.segments.ends[own].reshape(-1, 2), corners])
        matrix = box.rotation[0] @ ray_from_pixel(box.intrinsics[0])
        toward = (pixels @ matrix[:, :2].T + matrix[:, 2]) @ OUTWARD.T
        depths = toward * box.nearness[0]
        nearest = depths.max(axis=1, keepdims=True)
        places = OUTWARD @ position + toward / np.maximum(nearest, 1 / _FARTHEST_REACH)
        on_face = depths > 0.999 * nearest
        self.reach = np.maximum(self.reach, np.where(on_face[:, :, None], places[:, None], -np.inf).max(axis=0))

    def _measure(self, face: int, offset: float, weight: float) -> None:
        """A face's place is the weighted median of its recent readings, so a few bad views do not move it."""
        self._readings[face].append((offset, weight))
        offsets, weights = np.array(sorted(self._readings[face])).T
        total = weights.cumsum()
        low, self.offsets[face], high = np.interp(total[-1] * _QUANTILES, total - weights / 2, offsets)
        self.scatter[face] = (high - low) / 2

    def forget(self, face: int) -> None:
        self._readings[face].clear()
        self.support[face], self.reach[face], self.stale = 0, -np.inf, True
        self.met[face] = self.met[:, face] = False

    def recall(self, faces: tuple[Face, ...]) -> None:
        """Go on from a saved room, whose frame and unit the box now has."""
        for face in faces:
            index = face.index
            self.faces[index] = face
            self.support[index] = max(_ENOUGH_TO_PUBLISH, face.confidence / max(1 - face.confidence, 0.02))
            self.reach[index] = (face.corners @ OUTWARD.T).max(axis=0)
            for _ in range(10):
                self._measure(index, self.reach[index, index], _CLEAR_LOOK)
            self._published[index] = self.reach[index, [*NEIGHBOURS[index], index]]
            for side in face.seen_edges:
                neighbour = NEIGHBOURS[index, SIDES.index(side)]
                self.met[index, neighbour] = self.met[neighbour, index] = True

    @property
    def established(self) -> np.ndarray:
        return self.support >= _ENOUGH_TO_PUBLISH

    def publish(self, room_id: str, spreads: np.ndarray, origin: np.ndarray, unit: float, height: float) -> None:
        """Set `faces` to the established ones, from `origin` and with lengths times `unit`."""
        established = self.established
        shift = OUTWARD @ origin
        bounds = (np.where(established, self.offsets, self.reach) - shift) * unit
        sides = bounds[np.arange(6)[:, None], NEIGHBOURS]
        shape = np.nan_to_num(np.column_stack([sides, bounds.diagonal()]), neginf=0.0)
        # What was seen of a face may lie behind a neighbour that has since moved in.
        shape[:, 1:4:2] = np.maximum(shape[:, 1:4:2], 0.01 * height * unit - shape[:, 0:4:2])
        moved = (np.abs(shape - self._published) > _REPUBLISH * (np.abs(shape) + height * unit)).any(axis=1)
        met = (self.met & established)[np.arange(6)[:, None], NEIGHBOURS].tolist()
        confidences = (self.support / (self.support + 1)).tolist()
        faces = {}
        for index in np.flatnonzero(established).tolist():
            old = self.faces.get(index)
            seen = tuple(side for side, flag in zip(SIDES, met[index], strict=True) if flag)
            if old and not moved[index] and seen == old.seen_edges and abs(confidences[index] - old.confidence) < 0.05:
                faces[index] = old
                continue
            self._published[index] = shape[index]
            left, right, bottom, top, offset = shape[index] * (-1, 1, -1, 1, 1)
            axes = AXES[index]
            centre = old.room_from_face[:3, 3] @ axes[:, :2] if old else np.array([left + right, bottom + top]) / 2
            pose = pose_of(axes, axes @ (*centre, -offset))
            polygon = np.array([(left, bottom), (right, bottom), (right, top), (left, top)]) - centre
            pose.flags.writeable = polygon.flags.writeable = False
            uncertainty = float(np.hypot(spreads[index], self.scatter[index]) * unit)
            faces[index] = Face(
                f"{room_id}:{NAMES[index]}", label_of(index), pose, polygon, confidences[index], uncertainty, seen
            )
        self.faces, self.stale = faces, False
