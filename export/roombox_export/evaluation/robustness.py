"""Score disturbed runs of a clip against its undisturbed run."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from roombox import InputError, Result
from roombox_export.evaluation.alignment import true_from_room
from roombox_export.evaluation.clips import Clip
from roombox_export.evaluation.disturbances import DISTURBANCES, Disturbance
from roombox_export.evaluation.figures import Figures, median, percent
from roombox_export.evaluation.playback import Options, Recording, play

_TOLERANCE = 0.1
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Run:
    """Of N frames. Those after a refusal have no room."""

    room_ids: int
    tracking: np.ndarray
    metric: np.ndarray
    lengths: np.ndarray
    """N x 4 metres: the room along the true x, y and z, and the camera's height. NaN where unknown."""
    refused: bool

    @staticmethod
    def of(recording: Recording, results: Sequence[Result]) -> "Run":
        count = len(recording.captures)
        tracking, metric, lengths = np.zeros(count, bool), np.zeros(count, bool), np.full((count, 4), np.nan)
        for number, (capture, result) in enumerate(zip(recording.captures, results, strict=False)):
            tracking[number] = result.state == "tracking"
            if room := result.room:
                turn = abs(true_from_room(room, capture.true_pose))
                size = room.size[[0, 1, 2] if turn[0, 0] >= turn[1, 0] else [1, 0, 2]]
                metric[number] = room.scale_source is not None
                lengths[number] = *size, room.room_from_camera[2, 3]
                lengths[number] *= 1 if room.scale_source else recording.camera_height
        return Run(len({r.room.id for r in results if r.room}), tracking, metric, lengths, len(results) < count)


@dataclass(frozen=True)
class Outcome:
    room_ids: int
    tracking: float
    size_change: float
    """Along the worst axis that the undisturbed run knows: infinite if it was lost, NaN if there is none."""
    wrong_claims: float
    """The share of frames."""
    ends_wrong: bool
    refused: bool


def compare(run: Run, undisturbed: Run, true_lengths: np.ndarray) -> Outcome:
    size, usual = run.lengths[-1, :3], undisturbed.lengths[-1, :3]
    changes = np.where(np.isnan(size), np.inf, abs(size / usual - 1))[np.isfinite(usual)]
    # An error that the undisturbed run makes too, then or in the end, is not the disturbance's.
    then = undisturbed.lengths[np.minimum(np.arange(len(run.lengths)), len(undisturbed.lengths) - 1)]
    right = [abs(run.lengths / other - 1) <= _TOLERANCE for other in (true_lengths, then, undisturbed.lengths[-1])]
    wrong = run.tracking & run.metric & (np.isfinite(run.lengths) & ~np.any(right, axis=0)).any(axis=1)
    change = float(changes.max()) if changes.size else np.nan
    return Outcome(run.room_ids, float(run.tracking.mean()), change, float(wrong.mean()), bool(wrong[-1]), run.refused)


def summarise(outcomes: Sequence[Outcome]) -> Figures:
    changes = np.array([outcome.size_change for outcome in outcomes if not np.isnan(outcome.size_change)])
    return {
        "clips": len(outcomes),
        "most ids": max(outcome.room_ids for outcome in outcomes),
        "one room %": percent([outcome.room_ids == 1 for outcome in outcomes]),
        "tracking %": percent([outcome.tracking for outcome in outcomes]),
        "size kept %": percent(changes <= _TOLERANCE),
        "size change %": median(changes, 100),
        "ever wrong %": percent([outcome.wrong_claims > 0 for outcome in outcomes]),
        "frames wrong %": percent([outcome.wrong_claims for outcome in outcomes]),
        "ends wrong %": percent([outcome.ends_wrong for outcome in outcomes]),
        "refused %": percent([outcome.refused for outcome in outcomes]),
    }


def _run(name: str, recording: Recording, given: Collection[str], options: Options) -> Run:
    results: list[Result] = []
    try:
        # `extend` keeps the results that came before a refusal.
        results.extend(play(recording, given, options))
    except InputError as refusal:
        _log.warning("%s: refused at frame %d: %s", name, len(results), refusal)
    return Run.of(recording, results)


def _with_needs(given: Sequence[str], disturbance: Disturbance) -> tuple[str, ...]:
    needs = "odometry" if disturbance.needs == "poses" and "odometry" in given else disturbance.needs
    return tuple(given) if needs is None or needs in given else (*given, needs)


def score_disturbances(
    clips: Iterable[Callable[[], Clip]],
    names: Sequence[str],
    runs: Sequence[Sequence[str]],
    stride: int,
    options: Options,
) -> dict[str, Figures]:
    """Figures for each disturbance and each list of what is given, and for the undisturbed runs that they need."""
    outcomes = defaultdict(list)
    for clip in (load() for load in tqdm(clips, leave=False, disable=None)):
        true_lengths = np.append(clip.bounds[1] - clip.bounds[0], clip.camera_height)
        rolls = {0, *(DISTURBANCES[name].roll_degrees for name in names)}
        moments = {roll: list(clip.moments(stride, roll)) for roll in rolls}
        undisturbed: dict[tuple[str, ...], Run] = {}
        for name, given in dict.fromkeys(
            (name, _with_needs(run, DISTURBANCES[name])) for run in runs for name in names
        ):
            told = " ".join(given) or "nothing"
            if given not in undisturbed:
                upright = clip.recording(moments[0], given, stride)
                usual = undisturbed[given] = Run.of(upright, list(play(upright, given, options)))
                outcomes[f"undisturbed: {told}"].append(compare(usual, usual, true_lengths))
            recording = clip.recording(moments[DISTURBANCES[name].roll_degrees], given, stride)
            recording = replace(recording, captures=list(DISTURBANCES[name].change(recording.captures)))
            run = _run(f"{clip.name}, {name}", recording, given, options)
            outcomes[f"{name}: {told}"].append(compare(run, undisturbed[given], true_lengths))
    return {name: summarise(found) for name, found in outcomes.items()}
