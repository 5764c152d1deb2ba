"""Score every frame of a real walk. Faces are put where the user sees them: by the camera's true pose."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from roombox import Result, Room
from roombox.geometry.poses import inverse
from roombox_export.evaluation.alignment import degrees_of, rotation_errors, transformed, true_from_room
from roombox_export.evaluation.figures import Figures, largest, median, percent
from roombox_export.evaluation.playback import Capture
from roombox_export.evaluation.real_walks import Truth
from roombox_export.evaluation.walls import SAME_WALL

_GIVE_METRES = {"height", "depth", "poses"}
_GRACE_SECONDS = 2.0
_SAME_METRES, _SAME_DEGREES = 0.01, 0.5
_CACHE_STEP = 0.05

Reading = tuple[float, float]
"""A face's error and its stated uncertainty, in metres."""


@dataclass(frozen=True)
class _FaceErrors:
    floor: Reading | None
    ceiling: Reading | None
    walls: dict[int, Reading]
    """By true wall, of the nearest tracked wall that faces the same way and overlaps it."""
    false_walls: int

    def has(self, wall: int) -> bool:
        return wall in self.walls and self.walls[wall][0] <= SAME_WALL


def score_walk(captures: Sequence[Capture], results: Sequence[Result], truth: Truth, given: Collection[str]) -> Figures:
    rooms = [result.room for result in results]
    faces = _face_figures(captures, rooms, truth)
    return {
        "frames": len(results),
        "depth maps given": sum(capture.inputs(given)["depth"] is not None for capture in captures),
        "frames tracking %": percent([result.state == "tracking" for result in results]),
        "frames with a room %": percent([room is not None for room in rooms]),
        "frames with metres %": percent([bool(room and room.scale_source) for room in rooms]),
        "room ids": len({room.id for room in rooms if room}),
        **_pose_figures(captures, rooms, given),
        **_rotation_figures(captures, results),
        **(faces if _GIVE_METRES & set(given) else dict.fromkeys(faces)),
        **_anchor_figures(captures, results),
    }


def _differ(pose: np.ndarray, other: np.ndarray) -> bool:
    step = inverse(pose) @ other
    return bool(np.linalg.norm(step[:3, 3]) > _SAME_METRES or degrees_of(step[:3, :3]) > _SAME_DEGREES)


def _pose_figures(captures: Sequence[Capture], rooms: Sequence[Room | None], given: Collection[str]) -> Figures:
    stale, held, off_the_host = 0, None, []
    for capture, room in zip(captures, rooms, strict=True):
        if room is None:
            continue
        if held is None or not np.allclose(room.room_from_camera, held[0], rtol=0, atol=1e-9):
            held = room.room_from_camera, capture.true_pose
        stale += _differ(held[1], capture.true_pose)
        host = capture.inputs(given)["world_from_camera"]
        if host is not None and room.world_from_room is not None:
            off_the_host.append(_differ(host, room.world_from_room @ room.room_from_camera))
    return {"stale poses": stale, "poses that are not the host's": sum(off_the_host) if off_the_host else None}


def _rotation_figures(captures: Sequence[Capture], results: Sequence[Result]) -> Figures:
    pairs = zip(captures, results, strict=True)
    errors = rotation_errors([(r.room, capture.true_pose) for capture, r in pairs if r.room and r.state == "tracking"])
    return {
        "median rotation error, degrees": median(errors),
        "frames tracking within 3 degrees %": round(100 * int((errors <= 3).sum()) / len(results), 2),
        "tracking frames over 10 degrees off %": percent(errors > 10),
    }


def _face_errors(
    room: Room | None, pose: np.ndarray, truth: Truth, see_through: Callable[[tuple[float, ...]], bool]
) -> _FaceErrors:
    if room is None or room.scale_source is None:
        return _FaceErrors(None, None, {}, 0)
    placing, levels, walls, false_walls = true_from_room(room, pose), {}, dict[int, Reading](), 0
    for face in room.faces:
        if face.label != "wall":
            # Straight below or above the camera.
            height = pose[2, 3] + face.room_from_face[2, 3] - room.room_from_camera[2, 3]
            true_height = 0 if face.label == "floor" else truth.ceiling
            if true_height is not None:
                levels[face.label] = abs(height - true_height), face.distance_uncertainty
            continue
        corners = transformed(placing, face.corners)
        offsets = np.array([wall.offset_of(corners) for wall in truth.walls])
        behind = False
        if np.isfinite(offsets).any():
            nearest = int(abs(offsets).argmin())
            reading = abs(offsets[nearest]), face.distance_uncertainty
            walls[nearest] = min(reading, walls.get(nearest, reading))
            behind = offsets[nearest] < -SAME_WALL
        false_walls += bool(behind or see_through(tuple(np.round(corners.ravel() / _CACHE_STEP) * _CACHE_STEP)))
    return _FaceErrors(levels.get("floor"), levels.get("ceiling"), walls, false_walls)


def _face_figures(captures: Sequence[Capture], rooms: Sequence[Room | None], truth: Truth) -> Figures:
    see_through = cache(lambda corners: truth.sight_lines.see_through(np.reshape(corners, (4, 3))))
    frames = [_face_errors(room, c.true_pose, truth, see_through) for c, room in zip(captures, rooms, strict=True)]
    floors, ceilings = [f.floor for f in frames if f.floor], [f.ceiling for f in frames if f.ceiling]
    walls = [reading for frame in frames for reading in frame.walls.values()]
    readings, last = floors + ceilings + walls, frames[-1]
    times = [capture.timestamp for capture in captures]
    seen = [truth.sight_lines.first_seen(wall) for wall in truth.walls]
    due = np.interp(seen, range(len(times)), times, right=np.inf) + _GRACE_SECONDS
    missing = [not f.has(wall) for f, now in zip(frames, times, strict=True) for wall, t in enumerate(due) if t <= now]
    return {
        "median floor error, cm": median([error for error, _ in floors], 100),
        "floor error at the end, cm": median(last.floor[0] if last.floor else [], 100),
        "median ceiling error, cm": median([error for error, _ in ceilings], 100),
        "median wall error, cm": median([error for error, _ in walls], 100),
        "median wall error at the end, cm": median([error for error, _ in last.walls.values()], 100),
        "true walls": len(truth.walls),
        "walls never found": sum(not any(frame.has(wall) for frame in frames) for wall in range(len(truth.walls))),
        "walls missing at the end": sum(not last.has(wall) for wall in range(len(truth.walls))),
        "walls missing once seen well %": percent(missing),
        "frames with a false wall %": percent([frame.false_walls > 0 for frame in frames]),
        "false walls at the end": last.false_walls,
        "errors within 3 sigma %": percent([error <= 3 * sigma for error, sigma in readings]),
        "median stated sigma, cm": median([sigma for _, sigma in readings], 100),
    }


def _anchor_figures(captures: Sequence[Capture], results: Sequence[Result]) -> Figures:
    places: dict[str, np.ndarray] = {}
    jumps = []
    for capture, room in zip(captures, (result.room for result in results), strict=True):
        if room is None or room.scale_source is None:
            continue
        for face in room.faces:
            place = transformed(true_from_room(room, capture.true_pose), face.room_from_face[:3, 3])
            if face.id in places:
                jumps.append(np.linalg.norm(place - places[face.id]))
            places[face.id] = place
    return {
        "largest anchor jump, cm": largest(jumps, 100),
        "anchor jumps over 10 cm": sum(bool(jump > 0.1) for jump in jumps) if jumps else None,
        "changes not listed": sum(_unlisted(before, after) for before, after in pairwise(results)),
    }


def _unlisted(before: Result, after: Result) -> int:
    old, new = ({face.id: face.corners for face in r.room.faces} if r.room else {} for r in (before, after))
    moved = {id for id in old.keys() & new.keys() if not np.allclose(old[id], new[id], rtol=0, atol=1e-6)}
    return len(
        (moved | (old.keys() ^ new.keys())) - {*after.changes.added, *after.changes.updated, *after.changes.removed}
    )
