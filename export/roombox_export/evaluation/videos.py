"""Score the tracker on clips: against solving each frame cold, for steadiness, and by the room it ends with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from tqdm import tqdm

from roombox.engines.contract import Engine
from roombox.layout.layout import Layout
from roombox.poses import inverse
from roombox.room.room import Room
from roombox.sources.frame import Frame
from roombox.tracking.follower import Follower
from roombox.tracking.sight import Sight, look
from roombox_export.evaluation.clips import FPS, Clip, Moment
from roombox_export.evaluation.metrics import pixel_error
from roombox_export.evaluation.pictures import percent

_SCORED_EVERY = 4


@dataclass(frozen=True, eq=False)
class ClipScore:
    tracked_error: float
    cold_error: float
    tracking: float
    rooms: int
    jitter: float
    """The most that a corner moved between two frames, in diagonals."""
    flips: int
    size_errors: np.ndarray
    """Relative, along the true room's x, y and z; infinite where the size is unknown."""
    iou: float


def score_clip(clip: Clip, frames: Iterable[tuple[Moment, Sight]], camera_height: float | None) -> ClipScore:
    follower = Follower(camera_height)
    tracked, cold, results = [], [], []
    for number, (moment, sight) in enumerate(frames):
        results.append(follower.follow(sight))
        if number % _SCORED_EVERY == 0:
            tracked.append(_error(results[-1].layout, moment))
            cold.append(_error(Follower(None).follow(sight).layout, moment))
    pairs = list(pairwise(result.layout for result in results))
    moves = [np.linalg.norm(a.corners - b.corners, axis=1).max() for a, b in pairs if a and b and a.type == b.type]
    return ClipScore(
        float(np.mean(tracked)),
        float(np.mean(cold)),
        float(np.mean([result.state == "tracking" for result in results])),
        len({result.room.id for result in results if result.room}),
        max(moves, default=0) / np.hypot(*clip.camera.size),
        sum((a and a.type) != (b and b.type) for a, b in pairs),
        *compare_rooms(results[-1].room, clip.bounds, moment.room_from_camera),
    )


def _error(layout: Layout | None, moment: Moment) -> float:
    mask = layout.mask() if layout else np.zeros_like(moment.faces)
    return pixel_error(cv2.resize(mask, moment.faces.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), moment.faces)


def compare_rooms(room: Room | None, bounds: np.ndarray, true_pose: np.ndarray) -> tuple[np.ndarray, float]:
    """Size errors and 3D IoU. The rooms are aligned by the last camera pose, turned to the nearest right angle."""
    if room is None or room.scale_source is None:
        return np.full(3, np.inf), 0.0
    axes = np.eye(3)
    turn = (true_pose @ inverse(room.room_from_camera))[:3, :3]
    quarter = np.round(np.arctan2(turn[1, 0], turn[0, 0]) / (np.pi / 2)) * np.pi / 2
    axes[:2, :2] = np.round([[np.cos(quarter), -np.sin(quarter)], [np.sin(quarter), np.cos(quarter)]])
    true_size = bounds[1] - bounds[0]
    errors = np.nan_to_num(np.abs(room.size[np.abs(axes).argmax(axis=1)] / true_size - 1), nan=np.inf, posinf=np.inf)
    corners = np.concatenate([face.corners for face in room.faces]) - room.room_from_camera[:3, 3]
    corners = corners @ axes.T + true_pose[:3, 3]
    low, high = corners.min(axis=0), corners.max(axis=0)
    shared = np.prod(np.maximum(np.minimum(high, bounds[1]) - np.maximum(low, bounds[0]), 0))
    return errors, float(shared / (np.prod(high - low) + np.prod(true_size) - shared))


def score_clips(clips: Iterable[Callable[[], Clip]], engine: Engine, scale: str, known_lens: bool) -> list[ClipScore]:
    """`scale` says what the tracker is given: "camera_height", "depth" or "poses"."""

    def see(clip: Clip, number: int, moment: Moment) -> tuple[Moment, Sight]:
        pose = moment.room_from_camera if scale == "poses" else None
        frame = Frame(moment.image, number / FPS, None, pose, None, moment.depth if scale == "depth" else None)
        return moment, look(frame, engine, clip.camera if known_lens else None)

    scores = []
    for clip in (load() for load in tqdm(clips, leave=False, disable=None)):
        frames = (see(clip, number, moment) for number, moment in enumerate(clip.moments()))
        scores.append(score_clip(clip, frames, clip.camera_height if scale == "camera_height" else None))
    return scores


def summarise_motion(scores: list[ClipScore]) -> dict[str, float | None]:
    tracked, cold = np.mean([(score.tracked_error, score.cold_error) for score in scores], axis=0)
    sizes = np.array([score.size_errors for score in scores])
    medians = {"size": np.median(sizes), "floor plan": np.median(sizes[:, :2]), "height": np.median(sizes[:, 2])}
    return {
        "clips": len(scores),
        "tracked pixel error %": percent([tracked]),
        "cold pixel error %": percent([cold]),
        "tracked over cold": round(float(tracked / cold), 2),
        "frames tracking %": percent([score.tracking for score in scores]),
        "clips with exactly one room %": percent([score.rooms == 1 for score in scores]),
        "sizes known %": percent(np.isfinite(sizes).ravel().tolist()),
        **{
            f"median {name} error %": percent([value]) if np.isfinite(value) else None
            for name, value in medians.items()
        },
        "median 3D IoU": round(float(np.median([score.iou for score in scores])), 2),
    }


def summarise_stillness(scores: list[ClipScore]) -> dict[str, float | None]:
    return {
        "clips": len(scores),
        "largest corner move, % of the diagonal": round(100 * max(score.jitter for score in scores), 4),
        "topology flips": sum(score.flips for score in scores),
    }
