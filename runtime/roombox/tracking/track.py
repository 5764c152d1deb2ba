"""One unbroken stretch of frames in one room: odometry on every frame, and the map's update on keyframes."""

import hashlib

import numpy as np

from roombox.engines.maps import MAP_SIZE, PictureKind, Surface
from roombox.geometry.box import FLOOR, OUTWARD, Boxes
from roombox.geometry.poses import inverse, pose_of, rotation_vector
from roombox.layout.motion import FARTHEST
from roombox.mapping.lens_check import LensCheck
from roombox.mapping.observations import Observation, Sensor, observe_edges, observe_open_floor, observe_points, rays_of
from roombox.mapping.orientation import nearest_quarter_turn, quarter_turns
from roombox.mapping.room_map import RoomMap
from roombox.odometry.features import Picture
from roombox.odometry.host import Host, Trust
from roombox.odometry.visual import Odometry, Source, Triangulated
from roombox.perception.depth import depth_at, depth_points
from roombox.perception.inputs import PreparedFrame
from roombox.perception.timing import timed
from roombox.perception.upright import roll_of
from roombox.room.room import Room
from roombox.settings import Settings
from roombox.tracking.picture_box import PictureBox, solve_cold

_ACROSS = np.column_stack([np.linspace(0, MAP_SIZE[0], 9), np.full(9, MAP_SIZE[1] / 2)])
_EAGER_KEYFRAMES = 8
_BELIED = 0.15, 0.3
"""Radians, and a share of a wall's distance."""
_COLD_SIGMA, _DOUBTFUL_SIGMA = 0.025, 0.1
"""Radians, of a cold solve's rotation."""


class Track:
    def __init__(self, frame: PreparedFrame, host: Host, camera_height: float | None, settings: Settings) -> None:
        """Start a new map from a cold solve."""
        box, self.maps = solve_cold(frame, frame.up)
        self.picture_box, self.lens = PictureBox(box, self.maps), frame.lens
        sigma = _COLD_SIGMA if self.picture_box.confident else _DOUBTFUL_SIGMA
        self.map = RoomMap(box.rotation[0], sigma, camera_height, settings)
        zoom_sigma = 0 if frame.lens.known else 0.08 if frame.lens.stated else 0.2
        self.odometry = Odometry(Picture(frame.grey), box.intrinsics[0], zoom_sigma, settings)
        self.left = False
        """The camera has passed through a wall."""
        self.keyframe, self.keyframes = 0, 0
        """The latest keyframe's number in the map, and how many this track has made."""
        self._host, self._settings, self._camera_height = host, settings, camera_height
        self._odometry_from_world: np.ndarray | None = None
        self._unseen, self._since_lines, self._since_cold = 0.0, settings.lines_shift, 0
        self._had_depth = False
        self.upright_votes, self._lens_check = 0, LensCheck()
        self._first: PreparedFrame | None = frame
        self._link(frame)
        self._map_keyframe(frame, None, 2.0 if self.picture_box.confident else 1.0)

    def enter(self, room_map: RoomMap, pose: np.ndarray, frame: PreparedFrame, sigma: float) -> None:
        """Go on in an earlier map, in which this frame has this pose. `sigma` is in radians."""
        factor = 1.0 if self.map.hosted else room_map.planes.height / self.map.planes.height
        self.odometry.rescale(factor)
        self.map, self.left = room_map, False
        room_map.keyframes.place(pose, sigma, 3 * sigma)
        self._link(frame)
        self.picture_box.solve(frame, self.maps, self._predicted(), self.picture_box.box, 0)
        self._map_keyframe(frame, None, 1.0)

    @property
    def sure(self) -> bool:
        """Whether the camera's pose in the map is to be trusted."""
        steady = self.map.keyframes.rotation_sigma < self._settings.tracking_rotation_sigma
        return steady and not self.left and (self.map.squared or self.picture_box.confident)

    @property
    def upended(self) -> bool:
        """The network keeps finding the ceiling elsewhere, so the first picture was misread."""
        return self.upright_votes <= -3

    def follow(self, frame: PreparedFrame, seconds: float, keyframe_wanted: bool = False) -> bool:
        """Take the next frame, this much later. False if its motion cannot be told."""
        odometry, settings = self.odometry, self._settings
        with timed(frame.timings, "motion"):
            if self._first:
                self._begin(self._first)
            host, before = self._host_pose(frame), odometry.pose
            if host is not None and self._odometry_from_world is not None:
                host = self._odometry_from_world @ host
            else:
                host = None
            if not odometry.track(None if frame.blank else Picture(frame.grey), host, self._host.trust):
                return False
            if odometry.source is not Source.HOST:
                self._link(frame)
            self._move(before)
        if frame.blank or (frame.featureless and odometry.source is Source.HOST and not len(odometry.tracks)):
            return True
        self._unseen += max(1 / settings.refresh_frames, seconds / settings.refresh_seconds)
        refresh = self._unseen > 0.99
        wanted = keyframe_wanted or (frame.depth is not None and not self._had_depth)
        if wanted or odometry.wants_keyframe or (refresh and odometry.shift > 0.6 * settings.keyframe_shift):
            self._add_keyframe(frame)
        elif refresh:
            self.maps, self._unseen = frame.maps(self._roll(frame)), 0
            with timed(frame.timings, "solve"):
                self.picture_box.review(self.maps)
        return True

    def _begin(self, first: PreparedFrame) -> None:
        """This waits for a second frame, so that a lone picture does not pay for it."""
        self._first = None
        self.odometry.replenish(lambda places: self._expected_depths(first, places))

    def _host_pose(self, frame: PreparedFrame) -> np.ndarray | None:
        return None if self._host.rejected else frame.world_from_camera

    def _link(self, frame: PreparedFrame) -> None:
        """Tie the host's world to the odometry: at the first pose, and after a jump."""
        if (host := self._host_pose(frame)) is not None:
            if not self.map.hosted and self.map.planes.unit is None:
                self.map.forget()
            self._odometry_from_world, self.map.hosted = self.odometry.pose @ inverse(host), True

    def _move(self, before: np.ndarray) -> None:
        """Carry the map's camera and the box along with the odometry."""
        if self.odometry.pose is before:
            return
        step, settings = inverse(before) @ self.odometry.pose, self._settings
        drifts = {Source.HOST: settings.host_drift, Source.POINTS: settings.visual_drift}
        by_travel, by_turn = drifts.get(self.odometry.source, settings.blind_drift)
        travel, turn = np.linalg.norm(step[:3, 3]), np.linalg.norm(rotation_vector(step[:3, :3]))
        position = self.map.pose[:3, 3]
        self.map.keyframes.predict(step, by_turn**2 * (turn + travel / 2), by_travel**2 * (travel + turn / 10))
        self.picture_box.carry(step)
        self.left |= self.map.id is not None and self.map.left_by(position)

    def _roll(self, frame: PreparedFrame) -> int:
        return roll_of(self.map.pose[2, :3] if frame.up is None else frame.up, self.maps.roll)

    def _add_keyframe(self, frame: PreparedFrame) -> None:
        odometry, shift = self.odometry, self.odometry.shift
        self.maps, self._unseen = frame.maps(self._roll(frame)), 0
        with timed(frame.timings, "motion"):
            seen = None if odometry.seen_pose is None else inverse(odometry.keyframes[-1]) @ odometry.seen_pose
            if self._host.check(seen, odometry.typical_inverse_depth):
                self._distrust_host()
            before, last = odometry.pose, odometry.keyframes[-1]
            triangulated = odometry.add_keyframe()
            self._move(before)
            if (factor := self._host.stretch(float(np.linalg.norm((odometry.pose - last)[:3, 3])))) != 1:
                odometry.rescale(factor)
            if odometry.source is not Source.HOST:
                self._link(frame)
        # A still camera shows nothing new, so its corners stay exactly where they are.
        if shift:
            if self.keyframes == 1 and not self.lens.known:
                self.map.keyframes.predict(pose_of(self.picture_box.recentre(), np.zeros(3)), _COLD_SIGMA**2, 0)
                odometry.intrinsics = np.append(odometry.intrinsics[:2], self.picture_box.box.intrinsics[0, 2:])
            cold = self._second_opinion(frame)
            self._orient(frame, shift, cold)
            with timed(frame.timings, "solve"):
                self.picture_box.solve(frame, self.maps, self._predicted(), cold, shift)
        else:
            self.picture_box.review(self.maps)
        self._map_keyframe(frame, triangulated, 1.0)
        with timed(frame.timings, "motion"):
            odometry.replenish(lambda places: self._expected_depths(frame, places))
            if self.map.id and self.sure:
                self.map.places.add(self.map.pose, odometry)

    def _distrust_host(self) -> None:
        self.map.discount()
        if self._host.rejected:
            self.map.hosted = False

    def _second_opinion(self, frame: PreparedFrame) -> Boxes | None:
        """A cold solve, now and then, while the layout is in doubt."""
        self._since_cold += 1
        often = self._settings.cold_every if self.map.squared and self.map.dissent is None else 2
        astray = self.map.settled and not self.map.squared
        if not (self.picture_box.doubtful or astray) or self._since_cold < often:
            return None
        self._since_cold = 0
        trusted = self.map.squared and self.odometry.source is Source.HOST
        box, maps = solve_cold(frame, self.map.pose[2, :3] if trusted else frame.up, self.maps.roll)
        quarters = nearest_quarter_turn(box.rotation[0], self.map.pose[:3, :3])
        rotation = quarter_turns(quarters) @ box.rotation[0]
        if not trusted and PictureBox(box, maps).confident:
            self.map.weigh_opinion(rotation, 2 * _COLD_SIGMA)
        walls = np.roll(box.inverse_distance[:, :FLOOR], quarters, axis=1)
        return Boxes(rotation[None], np.hstack([walls, box.inverse_distance[:, FLOOR:]]), box.intrinsics)

    def _orient(self, frame: PreparedFrame, shift: float, cold: Boxes | None) -> None:
        with timed(frame.timings, "lines"):
            if frame.up is not None:
                self.map.level(frame.up)
            self._since_lines += shift
            settled = self.map.squared and self.odometry.source in (Source.HOST, Source.POINTS)
            sparing = 2 if self.odometry.source is Source.HOST and self.keyframes > 30 else 1
            if cold or not settled or self._since_lines >= sparing * self._settings.lines_shift:
                self._since_lines = 0
                if self.lens.known:
                    self._lens_check.look(frame.lines, self.odometry.intrinsics, self.map.pose[:3, :3])
                self.map.square(frame.lines.planes(self.odometry.intrinsics), cold.rotation[0] if cold else None)

    def contradicts(self, room_map: RoomMap, pose: np.ndarray) -> bool:
        """Whether what this track has seen belies that its camera has this pose in another map."""
        if not self.sure:
            return False
        quarters = nearest_quarter_turn(self.map.pose[:3, :3], pose[:3, :3])
        turn = quarter_turns(quarters) @ self.map.pose[:3, :3] @ pose[:3, :3].T
        ours, theirs = self._mapped(), room_map.planes.distances(pose, rays_of(_ACROSS, self.odometry.intrinsics))
        ratios = np.roll(ours[:FLOOR], quarters) / ours[FLOOR] / (theirs[:FLOOR] / theirs[FLOOR])
        return bool(np.linalg.norm(rotation_vector(turn)) > _BELIED[0] or (np.abs(np.log(ratios)) > _BELIED[1]).any())

    def _mapped(self) -> np.ndarray:
        return self.map.planes.distances(self.map.pose, rays_of(_ACROSS, self.odometry.intrinsics))

    def _predicted(self) -> Boxes:
        inverse_distance = np.nan_to_num(1 / self._mapped(), nan=FARTHEST)
        return Boxes(self.map.pose[None, :3, :3], inverse_distance[None], self.odometry.intrinsics[None])

    def _map_keyframe(self, frame: PreparedFrame, triangulated: Triangulated | None, weight: float) -> None:
        with timed(frame.timings, "map"):
            room_map, maps, settings, picture = self.map, self.maps, self._settings, self.picture_box
            rotation, intrinsics = room_map.pose[:3, :3], self.odometry.intrinsics
            rows: list[Observation] = []
            if frame.depth is not None:
                places, points, normals = depth_points(frame, intrinsics)
                sigmas = np.full(len(places), settings.depth_sigma)
                rows += observe_points(maps, rotation, places, points, normals, sigmas, Sensor.DEPTH)
            if triangulated and len(triangulated.places):
                sigmas = np.hypot(triangulated.sigmas, settings.triangulated_sigma)
                rows += observe_points(maps, rotation, *triangulated[:2], None, sigmas, Sensor.POINTS)
            rows += observe_edges(maps, picture.box, picture.fit, rotation, self._mapped(), rows, settings)
            rows += observe_open_floor(maps, rotation, intrinsics)
            self.keyframe, self._had_depth = room_map.keyframes.add(), frame.depth is not None
            self.keyframes += 1
            self.upright_votes += int(maps.turned < 0.02) - int(maps.turned > 0.2 and frame.up is None)
            room_map.observe(self.keyframe, rows, weight)
            if not room_map.hosted and room_map.planes.unit in (None, "camera_height"):
                sigma = 0.02 if self._camera_height else 0.15
                planes = room_map.planes
                room_map.keyframes.shift(2, planes.floor + planes.height - room_map.pose[2, 3], sigma**2)
            # Once a map is under way, one more keyframe seldom changes it.
            if (
                self.keyframes < _EAGER_KEYFRAMES
                or self.keyframes % 2
                or room_map.id is None
                or frame.depth is not None
            ):
                self.refit()
            else:
                picture.rescale(self._mapped())
            if "poses" in room_map.planes.verdict.wrong and room_map.planes.verdict.source:
                self._host.reject("their unit of length is not the metre")
                self._distrust_host()
            settled = picture.confident or (room_map.squared and picture.kind is PictureKind.ROOM)
            if room_map.id is None and settled and self.sure and room_map.planes.floor_support >= 0.5:
                # The same frames give the same id; another room gives another.
                room_map.lock(hashlib.sha256(frame.grey.tobytes()).hexdigest()[:12])

    def refit(self) -> None:
        if (factor := self.map.refit()) != 1:
            self.odometry.rescale(factor)
        self.picture_box.rescale(self._mapped())

    def _expected_depths(self, frame: PreparedFrame, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Inverse depths and their sigmas. Furniture is somewhat nearer than the box, and people move."""
        planes, box, shown = self.map.planes, self.picture_box.box, self.maps.surfaces_at(places)
        rays = rays_of(places, self.odometry.intrinsics)
        toward = rays @ (OUTWARD @ self.map.pose[:3, :3]).T
        floor = toward[:, FLOOR] / max(self.map.pose[2, 3] - planes.floor, 0.03)
        behind = np.maximum((toward * box.inverse_distance).max(axis=1), np.maximum(floor, 0.05))
        on_floor = (shown[:, Surface.FLOOR] > 0.7) & (toward[:, FLOOR] > 0.1)
        on_box = shown[:, Surface.OTHER] < 0.3
        trusted = self.maps.has_surfaces
        depths = np.where(on_floor, floor, np.where(on_box, behind, 1.25 * behind))
        sigmas = np.where(on_floor, 0.05 if trusted else 0.2, np.where(on_box & trusted, 0.2, 0.4))
        if self._host.trust in (Trust.PROVEN, Trust.LATE):
            sigmas = np.maximum(sigmas, 0.5)
        if frame.depth is not None and planes.unit == "depth":
            measured = depth_at(frame, rays, self.odometry.intrinsics)
            depths, sigmas = np.where(measured > 0, 1 / measured, depths), np.where(measured > 0, 0.03, sigmas)
        return depths, np.where(shown[:, Surface.PERSON] > 0.5, np.nan, sigmas)

    def room(self, frame: PreparedFrame) -> Room | None:
        if self.map.id is None:
            return None
        return self.map.room(
            frame.view.source_camera(self.odometry.intrinsics, MAP_SIZE), not self.lens.known, self._host_pose(frame)
        )
