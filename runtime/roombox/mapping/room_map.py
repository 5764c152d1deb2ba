"""All that is known of one room, and the camera's pose in it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from roombox.geometry.box import CEILING, FLOOR, OUTWARD
from roombox.geometry.camera import Camera
from roombox.geometry.poses import inverse, pose_of, rotation_matrix, rotation_vector
from roombox.mapping.faces import make_faces, number_of, renewed
from roombox.mapping.keyframes import Keyframes
from roombox.mapping.observations import Observation, Sensor
from roombox.mapping.orientation import LinePool, agreement, fit_rotation, turned
from roombox.mapping.planes import Planes
from roombox.mapping.scale import Verdict
from roombox.mapping.walls import Wall
from roombox.odometry.places import Places
from roombox.room.face import Face
from roombox.room.room import Room
from roombox.settings import Settings

_SQUARED, _ASKEW = 0.3, 0.17
"""Shares of the lines that run along the axes: enough to trust those, and too few to go on doing so."""
_REALIGN, _MISLABELLED = 0.04, 0.15
"""Radians. A smaller error is left to the filter. After a larger one, what was seen of walls is worthless."""
_MANY_LINES = 15.0
_MOSTLY_TILT = np.array([1, 1, 0.15])
"""Lines that disagree cast less doubt on the heading: a wall may stand askew, but it stands upright."""
_SURE_WALL = 4.0
_THROUGH = 0.3
_SAVED_WEIGHT = 10.0
_WORLD_MOVE = 0.01


class RoomMap:
    """Its frame has z up and its origin at the first keyframe. Its unit is metres, or else a guess at them."""

    def __init__(self, rotation: np.ndarray, sigma: float, camera_height: float | None, settings: Settings) -> None:
        self.keyframes = Keyframes(pose_of(rotation, np.zeros(3)), sigma, settings.most_keyframes)
        self.planes, self.places = Planes(camera_height, settings), Places(settings.most_places)
        self.id: str | None = None
        """None until first lock."""
        self.squared = False
        """Recent lines bear out its axes."""
        self.settled = False
        """They have done so once, so a later error is the odometry's and not the whole map's."""
        self.dissent: np.ndarray | None = None
        """The turn that the last confident cold solve asked for, if that was large."""
        self.hosted = False
        """The camera's travel is in the host's metres."""
        self.world_from_map: np.ndarray | None = None
        self._settings, self._lines, self._looks = settings, LinePool(), 0
        self._origin = np.zeros(2)
        self._faces: tuple[Face, ...] = ()
        self._stale = True
        self._announced: np.ndarray | None = None
        """world_from_room when the faces were last listed as changed."""
        self._crossed: Wall | None = None

    @staticmethod
    def of(room: Room, camera_height: float | None, settings: Settings) -> RoomMap:
        """A saved room, in its own frame and metres."""
        self = RoomMap(np.eye(3), 0.01, None, settings)
        self.id, self.world_from_map, self._faces = room.id, room.world_from_room, room.faces
        self.squared = self.settled = True
        self.places.kept = room._places
        planes = self.planes
        planes.saved = planes.unit = room.scale_source
        planes.verdict, planes.floor = Verdict(room.scale_source), 0.0
        planes.height = camera_height or max(float(room.room_from_camera[2, 3]), 0.05)
        for face in room.faces:
            corners, sigma = face.corners, face.distance_uncertainty
            eye = corners.mean(axis=0) - OUTWARD[face.index] / 2
            self.keyframes.place(pose_of(np.eye(3), eye), 0.01, 0.01)
            sight = np.array([corners.mean(axis=0), corners[0], corners[2]]) - eye
            number = self.keyframes.add()
            self.keyframes.table["novelty"][-1] = 1
            self.keyframes.observe(
                number, [Observation(face.index, Sensor.SAVED, sight, 2 * sigma + 1e-3, _SAVED_WEIGHT)]
            )
            if face.index == FLOOR:
                planes.floor_sigma = sigma
            elif face.index != CEILING:
                offset, number = float(corners[0] @ OUTWARD[face.index]), number_of(face.id)
                planes.walls.append(Wall(face.index, offset, sigma, 0, 0, 0, True, number=number))
                planes.numbers[face.index] = max(planes.numbers[face.index], number + 1)
        self.keyframes.table["novelty"] = np.inf
        self.refit()
        return self

    @property
    def pose(self) -> np.ndarray:
        """Map from camera."""
        return self.keyframes.pose

    def level(self, up: np.ndarray) -> None:
        """Correct the rotation by gravity, given in the camera's axes."""
        turn = np.cross(self.pose[:3, :3] @ up, (0, 0, 1))
        self._turn_toward(turn, np.diag([1, 1, 0]) / self._settings.gravity_sigma**2)

    def _turn_toward(self, turn: np.ndarray, information: np.ndarray) -> None:
        prior = np.linalg.inv(self.keyframes.rotation_covariance)
        self._turn(np.linalg.solve(prior + information, information @ turn), information)

    def weigh_opinion(self, rotation: np.ndarray, sigma: float) -> None:
        """Take a cold solve's rotation. It overrules the lines only if the last one was as far off, the same way."""
        turn = rotation_vector(rotation @ self.pose[:3, :3].T)
        angle, before = float(np.linalg.norm(turn)), self.dissent
        self.dissent = turn if angle > 1.5 * _MISLABELLED else None
        if self.dissent is not None and before is not None and np.linalg.norm(turn - before) < angle / 2:
            self.keyframes.doubt(angle**2, 0)
            self._lines.clear()
            self.squared, self.dissent = False, None
        if not self.squared and (self.dissent is None or not self.settled):
            self._turn_toward(turn, np.eye(3) / sigma**2)

    def _turn(self, turn: np.ndarray, information: np.ndarray) -> None:
        self.keyframes.turn(turn, information)
        self._lines.turn(rotation_matrix(turn * (1 if self.hosted or not self.settled else 0.5)))

    def square(self, lines: np.ndarray, proposal: np.ndarray | None) -> None:
        """Correct the rotation by lines in the camera's axes. `proposal` is another rotation worth trying."""
        self._lines.add(lines := turned(lines, self.pose[:3, :3]))
        covariance, sigma = self.keyframes.rotation_covariance, self._settings.lines_sigma
        turn, information = fit_rotation(lines, covariance, sigma)
        # Some lines agree with any rotation, by chance.
        trust = (float(agreement(lines, rotation_matrix(turn))) - _ASKEW) / (_SQUARED - _ASKEW)
        if trust > 0:
            self._turn(*((turn, information) if trust >= 1 else fit_rotation(lines, covariance, sigma / trust)))
        elif not self.hosted and lines[:, 6].sum() > _MANY_LINES:
            self.keyframes.doubt(sigma**2 * _MOSTLY_TILT, 0)
        self._looks += 1
        if self.squared and self._looks % 4 and self._looks > 8 and (trust > 0 or self.hosted):
            return
        proposals = [] if proposal is None else [proposal @ self.pose[:3, :3].T]
        turn, best, present = self._lines.search(20 if self.hosted else 4, proposals)
        angle = float(np.linalg.norm(turn))
        if angle > _REALIGN and best > max(1.3 * present, 0.8 * _SQUARED) and self.planes.saved is None:
            present = best if self._realign(turn) else present
        was_squared = self.squared
        self.squared = len(self._lines) > 1 and present > (_ASKEW if self.squared else _SQUARED)
        self.settled |= self.squared
        if was_squared and not self.squared and not self.hosted:
            self.keyframes.doubt(self._settings.tracking_rotation_sigma**2 / 2 * _MOSTLY_TILT, 0)

    def _realign(self, turn: np.ndarray) -> bool:
        """Take a turn that the filter would not have found."""
        keyframes, angle = self.keyframes, float(np.linalg.norm(turn))
        if self.hosted or not self.settled:
            keyframes.table["share"][:, 0] = 1
            if angle > _MISLABELLED:
                self.forget()
        elif abs(turn[2]) > 0.1 + 3 * keyframes.rotation_covariance[2, 2] ** 0.5 + np.hypot(*turn[:2]):
            # More likely something askew fills the view. If it goes on, the doubt grows until it wins.
            keyframes.doubt(keyframes.rotation_covariance[2, 2] / 4, 0)
            return False
        else:
            keyframes.doubt(angle**2 / 10, 0)
        keyframes.turn(turn, np.eye(3) / (2 * self._settings.lines_sigma) ** 2)
        self._lines.turn(rotation_matrix(turn))
        return True

    def forget(self) -> None:
        """Drop what was measured from poses that have proved wrong. The walls return as they are seen again."""
        if self.planes.saved is None:
            self.keyframes.forget()
            self.places.clear()

    def discount(self) -> None:
        """The poses so far were somewhat wrong. Points triangulated by them go, and all else gives way to new looks."""
        rows = self.keyframes.rows
        doubted = rows["sensor"] != Sensor.SAVED
        rows["weight"][doubted] *= 0.3
        rows["sigma"][doubted] *= 2
        self.keyframes.rows = rows[rows["sensor"] != Sensor.POINTS]
        self.keyframes.table["share"][:, 0] /= 2
        self._lines.clear()
        self.keyframes.doubt(0.05**2, 0)

    def observe(self, number: int, rows: list[Observation], weight: float = 1.0) -> None:
        """Add to a keyframe. If it is the latest, the planes that it sees again correct the camera's position."""
        keyframes, planes, count = self.keyframes, self.planes, len(self.keyframes.rows)
        keyframes.observe(number, rows, weight)
        new = keyframes.rows[count:]
        if not len(new) or number != keyframes.table["number"][-1]:
            return
        new = planes.usable(new[new["sensor"] < Sensor.CEILING_EDGE], self.hosted)
        placed = keyframes.placed(new, planes.floor)
        known = [(wall.face, wall.offset, wall.sigma) for wall in planes.walls if wall.support > _SURE_WALL]
        if planes.unit in ("depth", "stereo", "poses"):
            known.append((FLOOR, -planes.floor, planes.floor_sigma))
        for face, offset, sigma in known:
            gaps, variances = offset - placed.offsets, placed.sigmas**2 + sigma**2
            axis = int(np.abs(OUTWARD[face]).argmax())
            same = (new["face"] == face) & (gaps**2 < 6 * (variances + keyframes.position_variance[axis]))
            if same.any():
                variances = np.where(same, 4 * variances / np.minimum(new["weight"], 1), np.inf)
                best = variances.argmin()
                keyframes.shift(axis, gaps[best] * OUTWARD[face, axis], variances[best])

    def refit(self) -> float:
        """Place the planes anew. Returns the factor by which the odometry's lengths must change to suit a new unit."""
        planes, keyframes, factor = self.planes, self.keyframes, 1.0
        unit, height = planes.unit, planes.height
        if not len(keyframes.table):
            return factor
        planes.fit_floor(keyframes, self.hosted)
        if planes.unit != unit:
            factor, eye = planes.height / height, self.pose[:3, 3] * self.hosted
            for index, wall in enumerate(planes.walls):
                near = OUTWARD[wall.face] @ eye
                planes.walls[index] = replace(wall, offset=near + factor * (wall.offset - near), sigma=3 * wall.sigma)
            if not self.hosted:
                keyframes.rescale(factor)
                self._origin = self._origin * factor
                self.places.clear()
        planes.fit_walls(keyframes, self.hosted)
        self._stale = True
        return 1.0 if self.hosted else factor

    def left_by(self, before: np.ndarray) -> bool:
        """Whether the camera, having stepped here from a position, is now well through a wall that was well seen."""
        eye = self.pose[:3, 3]
        for wall in self.planes.walls:
            near, far = (OUTWARD[wall.face] @ position - wall.offset for position in (before, eye))
            if near < 0 <= far and wall.support > _SURE_WALL:
                place = (before + (eye - before) * near / (near - far))[wall.along]
                self._crossed = wall if wall.low + _THROUGH < place < wall.high - _THROUGH else self._crossed
        if self._crossed is None:
            return False
        wall = self._crossed
        beyond = OUTWARD[wall.face] @ eye - wall.offset
        self._crossed = wall if 0 <= beyond <= _THROUGH + wall.sigma else None
        return bool(beyond > _THROUGH + wall.sigma)

    def contains(self, position: np.ndarray) -> bool:
        """Whether a place is over the floor that is known, and clear of the outermost walls."""
        low, high = self.planes.seen + np.array([[-0.5], [0.5]])
        limits = np.concatenate([high, -low])
        for face in {wall.face for wall in self.planes.walls}:
            limits[face] = max(wall.offset for wall in self.planes.walls if wall.face == face) - 0.1
        return bool((OUTWARD[:FLOOR] @ position < limits).all() and position[2] > self.planes.floor)

    def lock(self, id: str) -> None:
        """The room begins, with its origin under the camera."""
        self.id, self._origin, self._stale = id, self.pose[:2, 3], True

    def room(self, camera: Camera, estimated: bool, host: np.ndarray | None) -> Room:
        assert self.id is not None
        planes, keyframes, source = self.planes, self.keyframes, self.planes.verdict.source
        origin, unit = np.append(self._origin, planes.floor), 1.0 if source else 1 / planes.height
        pose = pose_of(self.pose[:3, :3], (self.pose[:3, 3] - origin) * unit)
        if self._stale:
            doubt = np.sqrt(keyframes.position_variance) + max(keyframes.rotation_sigma, 0.008) * np.array([2, 2, 1])
            self._faces, self._stale = make_faces(self.id, planes, origin, unit, doubt, self._faces), False
        if host is not None or not self.hosted:
            self.world_from_map = None if host is None else host @ inverse(self.pose)
        world = None
        if source and self.world_from_map is not None:
            world = self.world_from_map @ pose_of(np.eye(3), origin)
            if self._announced is None or np.abs((world - self._announced) * (3, 3, 3, 1)).max() > _WORLD_MOVE:
                self._faces, self._announced = renewed(self._faces), world
        places = self.places.kept if source else ()
        return Room(self.id, self._faces, pose, camera, estimated, source, world, places, origin)
