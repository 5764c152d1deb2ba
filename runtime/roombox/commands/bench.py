"""Time each stage for each backend and precision, as a Markdown table to paste."""

import argparse
import itertools
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from roombox.commands.options import add_engine_options, positive_int
from roombox.comparison.samples import DEMO_CLIP
from roombox.engines.choose import BACKENDS
from roombox.engines.models import PRECISIONS, find_model
from roombox.errors import BackendError, RoomboxError
from roombox.sources.frame import Frame
from roombox.sources.open import open_source
from roombox.tracker import Tracker

_WARM_UP_FRAMES = 5
_MOST_BYTES = 200 << 20
_PERIOD = 1 / 30


@dataclass
class _Replay:
    """Frames held in memory, so that decoding is not timed, played back and forth so that there is never a cut."""

    frames: Sequence[Frame]
    frame_count: int | None
    live: bool = False
    fps: float | None = 1 / _PERIOD

    def __iter__(self) -> Iterator[Frame]:
        endless = itertools.cycle([*self.frames, *self.frames[-2:0:-1]])
        for number, frame in enumerate(itertools.islice(endless, self.frame_count)):
            yield replace(frame, timestamp=number * _PERIOD)

    def close(self) -> None:
        """It holds no device or file, and can be played again."""


@dataclass(frozen=True)
class _Timing:
    stages: dict[str, list[float]]
    """Milliseconds, for each frame on which the stage ran."""
    totals: list[float]
    streamed_fps: float

    def cells(self, stages: Sequence[str]) -> list[str]:
        spans = [*(self.stages.get(stage) for stage in stages), self.totals]
        times = ["{:.2f} / {:.2f}".format(*np.percentile(span, [50, 99])) if span else "-" for span in spans]
        return [*times, f"{1000 / np.mean(self.totals):.0f}", f"{self.streamed_fps:.0f}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", default=DEMO_CLIP, help="frames to time on (default: the demo clip)")
    parser.add_argument("--frames", type=positive_int, default=200, metavar="N", help="for each row (default: 200)")
    add_engine_options(parser)
    parser.epilog = 'Here "auto" means every backend, or every precision.'


def run(args: argparse.Namespace) -> None:
    from roombox.engines.machine import Machine

    find_model(args.model)
    replay = _Replay(_load(args.source, args.frames), args.frames)
    timings, failures = {}, defaultdict(list)
    for backend, precision in itertools.product(
        BACKENDS if args.backend == "auto" else [args.backend],
        PRECISIONS if args.precision == "auto" else [args.precision],
    ):
        try:
            tracker = Tracker(model=args.model, backend=backend, precision=precision, threads=args.threads)
        except RoomboxError as error:
            failures[backend, str(error)].append(precision)
            continue
        with tracker:
            timings[backend, precision] = _time(tracker, replay)
    not_run = "".join(f"\n- {backend} {', '.join(which)}: {why}" for (backend, why), which in failures.items())
    if not timings:
        raise BackendError(f"there is nothing to time.{not_run}")
    height, width = replay.frames[0].image.shape[:2]
    print(Machine.detect().describe())
    print(f"- Timed: model {args.model}, {args.frames} frames of {width}x{height}, p50 / p99 in ms\n")
    print(_table(timings))
    if failures:
        print(f"\nNot run:{not_run}")


def _load(name: str, count: int) -> list[Frame]:
    frames = []
    with closing(open_source(name)) as source:
        for frame in itertools.islice(source, count):
            frames.append(Frame(frame.image))
            if len(frames) * frame.image.nbytes > _MOST_BYTES:
                break
    return frames


def _time(tracker: Tracker, replay: _Replay) -> _Timing:
    for frame in replace(replay, frame_count=_WARM_UP_FRAMES):
        tracker.update(frame.image, timestamp=frame.timestamp)
    tracker.reset()
    stages, totals = defaultdict(list), []
    for frame in replay:
        start = time.perf_counter()
        result = tracker.update(frame.image, timestamp=frame.timestamp)
        totals.append(1000 * (time.perf_counter() - start))
        for stage, spent in result.timings.items():
            stages[stage].append(spent)
    tracker.reset()
    start = time.perf_counter()
    streamed = sum(1 for _ in tracker.stream(replay))
    return _Timing(stages, totals, streamed / (time.perf_counter() - start))


def _table(timings: dict[tuple[str, str], _Timing]) -> str:
    stages = list(dict.fromkeys(stage for timing in timings.values() for stage in timing.stages))
    rows = [["backend", "precision", *stages, "update", "fps", "streamed fps"]]
    rows += [[*names, *timing.cells(stages)] for names, timing in timings.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
