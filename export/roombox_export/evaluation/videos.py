"""Score the tracker on clips: against solving each frame cold, for steadiness, and by the room it ends with."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from roombox.engines.contract import Engine
from roombox.layout.layout import Layout
from roombox.sources.frame import Frame
from roombox.tracking.follower import Follower
from roombox.tracking.sight import Sight, look
from roombox_export.evaluation.clips import FPS, Clip, Moment
from roombox_export.evaluation.metrics import pixel_error
from roombox_export.evaluation.pictures import percent
from roombox_export.evaluation.rooms import anchor_drift, compare_rooms, rotation_error

_SCORED_EVERY = 4
_BEFORE_A_CUT, _AFTER_A_CUT = 30, 5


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
    rotation_errors: list[float]
    drift: np.ndarray


def score_clip(clip: Clip, frames: Iterable[tuple[Moment, Sight]], camera_height: float | None) -> ClipScore:
    follower = Follower(camera_height)
    tracked, cold, results, sightings = [], [], [], []
    for number, (moment, sight) in enumerate(frames):
        results.append(follower.follow(sight))
        if room := results[-1].room:
            sightings.append((room, moment.room_from_camera))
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
        [rotation_error(*sighting) for sighting in sightings],
        anchor_drift(sightings),
    )


def _error(layout: Layout | None, moment: Moment) -> float:
    mask = layout.mask() if layout else np.zeros_like(moment.faces)
    return pixel_error(cv2.resize(mask, moment.faces.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), moment.faces)


def _watch(clip: Clip, engine: Engine, given: Collection[str], start: int = 0) -> Iterator[tuple[Moment, Sight]]:
    for number, moment in enumerate(clip.moments(), start):
        pose, depth = moment.odometry if "odometry" in given else None, moment.depth if "depth" in given else None
        frame = Frame(moment.image, number / FPS, None, pose, None, depth)
        yield moment, look(frame, engine, clip.camera if "lens" in given else None)


def score_clips(clips: Iterable[Callable[[], Clip]], engine: Engine, given: Collection[str]) -> list[ClipScore]:
    """The tracker is `given` any of "lens", "height", "depth" and "odometry"."""
    return [
        score_clip(clip, _watch(clip, engine, given), clip.camera_height if "height" in given else None)
        for clip in (load() for load in tqdm(clips, leave=False, disable=None))
    ]


def score_cuts(clips: Iterable[Callable[[], Clip]], engine: Engine, given: Collection[str]) -> dict[str, float | None]:
    """One tracker watches the start of each clip in turn, and is scored a few frames after each cut."""
    follower, room, cuts = Follower(None), None, []
    for index, load in enumerate(tqdm(clips, leave=False, disable=None)):
        frames = islice(_watch(load(), engine, given, index * _BEFORE_A_CUT), _BEFORE_A_CUT)
        for number, (moment, sight) in enumerate(frames, 1):
            result = follower.follow(sight)
            if index and number == _AFTER_A_CUT:
                stale = bool(room and result.room and result.room.id == room.id and result.state == "tracking")
                cuts.append((_error(result.layout, moment), _error(Follower(None).follow(sight).layout, moment), stale))
        room = result.room
    names = (f"pixel error % {_AFTER_A_CUT} frames after", "cold pixel error % there", "still tracking the old room %")
    return {"cuts": len(cuts)} | {name: percent([cut[i] for cut in cuts]) for i, name in enumerate(names)}


def _median(values: ArrayLike, factor: float = 1) -> float | None:
    """None where most are unknown."""
    middle = factor * float(np.median(np.ravel(values))) if np.size(values) else np.inf
    return round(middle, 2) if np.isfinite(middle) else None


def summarise_motion(scores: list[ClipScore]) -> dict[str, float | None]:
    tracked, cold = np.mean([(score.tracked_error, score.cold_error) for score in scores], axis=0)
    sizes = np.array([score.size_errors for score in scores])
    return {
        "clips": len(scores),
        "tracked pixel error %": percent([tracked]),
        "cold pixel error %": percent([cold]),
        "tracked over cold": round(float(tracked / cold), 2),
        "frames tracking %": percent([score.tracking for score in scores]),
        "clips with exactly one room %": percent([score.rooms == 1 for score in scores]),
        "sizes known %": percent(np.isfinite(sizes).ravel().tolist()),
        "median size error %": _median(sizes, 100),
        "median floor plan error %": _median(sizes[:, :2], 100),
        "median height error %": _median(sizes[:, 2], 100),
        "median 3D IoU": _median([score.iou for score in scores]),
        "median rotation error, degrees": _median([error for score in scores for error in score.rotation_errors]),
        "median anchor drift at the end, cm": _median([score.drift[-1] for score in scores], 100),
        "median anchor drift at its worst, cm": _median([score.drift.max() for score in scores], 100),
    }


def summarise_stillness(scores: list[ClipScore]) -> dict[str, float | None]:
    return {
        "clips": len(scores),
        "largest corner move, % of the diagonal": round(100 * max(score.jitter for score in scores), 4),
        "topology flips": sum(score.flips for score in scores),
    }
