"""Where the tracked box stands: the room's own frame, its metres, and its place in the host's world."""

import hashlib

import numpy as np

from roombox.engines.maps import MAP_SIZE
from roombox.layout.box import FLOOR, Boxes
from roombox.poses import inverse, pose_of
from roombox.room.room import Room, ScaleSource
from roombox.solver.motion import FARTHEST
from roombox.tracking.belief import Belief
from roombox.tracking.scale import Scale
from roombox.tracking.sight import Sight
from roombox.tracking.survey import Survey

_LEAST_UNCERTAINTY = 0.03
"""Of a face's distance. The network makes the same mistake in frame after frame, which no filter averages out."""


class Placement:
    def __init__(self, scale: Scale) -> None:
        self.scale, self.survey = scale, Survey()
        self.id: str | None = None
        """None until first lock."""
        self._lock = np.zeros(3)
        self._height: float | None = None
        """The camera's at first lock, in the box's unit."""
        self._anchor: tuple[np.ndarray, np.ndarray] | None = None
        """One point, in the box's frame and in the host's world."""
        self._source: ScaleSource | None = None
        self._world_from_room: np.ndarray | None = None

    @staticmethod
    def resume(room: Room, sight: Sight) -> "tuple[Placement, Belief] | None":
        """Go on with a saved room, in its own frame and metres; None while the camera is outside it."""
        assert room.world_from_room is not None and room.scale_source and sight.world_from_camera is not None
        pose = inverse(room.world_from_room) @ sight.world_from_camera
        nearness, variance = np.full(6, FARTHEST), np.zeros(12)
        for face in room.faces:
            distance = (pose[:3, 3] - face.room_from_face[:3, 3]) @ face.room_from_face[:3, 2]
            if distance < 0.1:
                return None
            nearness[face.index] = 1 / distance
            variance[6 + face.index] = (0.3 * face.distance_uncertainty / distance) ** 2
        variance[:4] = 1e-5, 1e-5, 1e-5, 0 if sight.lens.known else 0.01
        box = Boxes(pose[None, :3, :3], nearness[None], room.camera.intrinsics[None])
        box = box.resized(room.camera.size, MAP_SIZE)
        if sight.lens.known:
            box = Boxes(box.rotation, box.nearness, sight.lens.intrinsics[None])
        placement = Placement(Scale(None, (1.0, room.scale_source)))
        placement.survey.recall(room.faces)
        placement.id, placement._lock = room.id, np.array([0.0, 0, 1])
        placement._height, placement._anchor = 1.0, (placement._lock, room.world_from_room[:3] @ (0, 0, 1, 1))
        return placement, Belief(box, np.diag(variance), pose[:3, 3])

    def metres_per_unit(self) -> tuple[float, ScaleSource] | None:
        return self.scale.metres_per_unit(self._height)

    def room(self, belief: Belief, sight: Sight) -> Room | None:
        """The room as this frame has it. The first call after the floor is established is the lock."""
        host = sight.world_from_camera
        if self.survey.established[FLOOR]:
            if self.id is None:
                # The same frames give the same id; another room gives another.
                self.id = hashlib.sha256(sight.thumbnail.tobytes()).hexdigest()[:12]
                self._lock = belief.position
                belief.measure_by_floor()
            self._height = max(float(self._lock[2] + self.survey.offsets[FLOOR]), 1e-3)
        if self.id is None or self._height is None:
            return None
        unit, source = self.metres_per_unit() or (1 / self._height, None)
        rotation = belief.box.rotation[0]
        if host is not None and self._anchor is None:
            self._anchor = belief.position, host[:3, 3]
        if host is not None and source and self._anchor:
            belief.position = self._anchor[0] + rotation @ ((host[:3, 3] - self._anchor[1]) @ host[:3, :3]) / unit
        origin = self._lock - (0, 0, self._height)
        room_from_camera = pose_of(rotation, (belief.position - origin) * unit)
        if host is not None and source:
            self._world_from_room = host @ inverse(room_from_camera)
        if self.survey.stale or source != self._source:
            spreads = np.hypot(belief.relative_spread(FLOOR), _LEAST_UNCERTAINTY) / belief.box.nearness[0]
            self.survey.publish(self.id, spreads, origin, unit, self._height)
        self._source, faces = source, tuple(self.survey.faces.values())
        camera = sight.view.source_camera(belief.box, MAP_SIZE)
        guessed = not sight.lens.known
        return Room(self.id, faces, room_from_camera, camera, guessed, source, self._world_from_room)
