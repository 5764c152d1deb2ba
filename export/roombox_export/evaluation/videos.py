"""Score the tracker on clips: against solving each frame cold, for steadiness, and by the room it ends with."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import cv2
import numpy as np
from tqdm import tqdm

from roombox import Layout, estimate
from roombox_export.evaluation.clips import Clip, Moment
from roombox_export.evaluation.figures import Figures, median, percent
from roombox_export.evaluation.metrics import pixel_error
from roombox_export.evaluation.playback import Capture, Options, Recording, play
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


def score_clip(
    clip: Clip, moments: Sequence[Moment], given: Collection[str], stride: int, options: Options
) -> ClipScore:
    recording = clip.recording(moments, given, stride)
    results = list(play(recording, given, options))
    sightings = [(r.room, moment.room_from_camera) for r, moment in zip(results, moments, strict=True) if r.room]
    scored = range(0, len(moments), _SCORED_EVERY)
    tracked = [_error(results[n].layout, moments[n]) for n in scored]
    cold = [_error(_cold(recording, recording.captures[n], given, options), moments[n]) for n in scored]
    pairs = list(pairwise(result.layout for result in results))
    moves = [np.linalg.norm(a.corners - b.corners, axis=1).max() for a, b in pairs if a and b and a.type == b.type]
    return ClipScore(
        float(np.mean(tracked)),
        float(np.mean(cold)),
        float(np.mean([result.state == "tracking" for result in results])),
        len({result.room.id for result in results if result.room}),
        max(moves, default=0) / np.hypot(*clip.camera.size),
        sum((a and a.type) != (b and b.type) for a, b in pairs),
        *compare_rooms(results[-1].room, clip.bounds, moments[-1].room_from_camera),
        [rotation_error(*sighting) for sighting in sightings],
        anchor_drift(sightings),
    )


def _error(layout: Layout | None, moment: Moment) -> float:
    mask = layout.mask() if layout else np.zeros_like(moment.faces)
    return pixel_error(cv2.resize(mask, moment.faces.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), moment.faces)


def _cold(recording: Recording, capture: Capture, given: Collection[str], options: Options) -> Layout | None:
    return estimate(capture.image, **options, **recording.setup(given), **capture.inputs(given)).layout


def score_clips(
    clips: Iterable[Callable[[], Clip]], runs: Sequence[Collection[str]], stride: int, options: Options
) -> list[list[ClipScore]]:
    """The clips' scores for each run, which is a list of what the tracker is given."""
    scores: list[list[ClipScore]] = [[] for _ in runs]
    for clip in (load() for load in tqdm(clips, leave=False, disable=None)):
        moments = list(clip.moments(stride))
        for found, given in zip(scores, runs, strict=True):
            found.append(score_clip(clip, moments, given, stride, options))
    return scores


def score_cuts(
    clips: Iterable[Callable[[], Clip]], runs: Sequence[Collection[str]], stride: int, options: Options
) -> list[Figures]:
    """One tracker watches the start of each clip in turn, and is scored a few frames after each cut."""
    moments: list[Moment] = []
    for clip in (load() for load in tqdm(clips, leave=False, disable=None)):
        start = list(islice(clip.moments(stride), _BEFORE_A_CUT))
        moments += start
    names = (f"pixel error % {_AFTER_A_CUT} frames after", "cold pixel error % there", "still tracking the old room %")
    figures = []
    for given in runs:
        recording, cuts = clip.recording(moments, given, stride), []
        results = list(play(recording, given, options))
        for cut in range(len(start), len(moments), len(start)):
            after = cut + min(_AFTER_A_CUT, len(start)) - 1
            old, result = results[cut - 1].room, results[after]
            stale = bool(old and result.room and result.room.id == old.id and result.state == "tracking")
            cold = _cold(recording, recording.captures[after], given, options)
            cuts.append((_error(result.layout, moments[after]), _error(cold, moments[after]), stale))
        figures.append({"cuts": len(cuts)} | {name: percent([cut[i] for cut in cuts]) for i, name in enumerate(names)})
    return figures


def summarise_motion(scores: list[ClipScore]) -> Figures:
    tracked, cold = np.mean([(score.tracked_error, score.cold_error) for score in scores], axis=0)
    sizes = np.array([score.size_errors for score in scores])
    return {
        "clips": len(scores),
        "tracked pixel error %": percent([tracked]),
        "cold pixel error %": percent([cold]),
        "tracked over cold": round(float(tracked / cold), 2),
        "frames tracking %": percent([score.tracking for score in scores]),
        "clips with exactly one room %": percent([score.rooms == 1 for score in scores]),
        "sizes known %": percent(np.isfinite(sizes)),
        "median size error %": median(sizes, 100),
        "median floor plan error %": median(sizes[:, :2], 100),
        "median height error %": median(sizes[:, 2], 100),
        "median 3D IoU": median([score.iou for score in scores]),
        "median rotation error, degrees": median([error for score in scores for error in score.rotation_errors]),
        "median anchor drift at the end, cm": median([score.drift[-1] for score in scores], 100),
        "median anchor drift at its worst, cm": median([score.drift.max() for score in scores], 100),
    }


def summarise_stillness(scores: list[ClipScore]) -> Figures:
    return {
        "clips": len(scores),
        "largest corner move, % of the diagonal": round(100 * max(score.jitter for score in scores), 4),
        "topology flips": sum(score.flips for score in scores),
    }
