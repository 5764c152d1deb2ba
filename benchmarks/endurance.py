"""One tracker through a long run of cuts, blackouts and size changes. It exits with 1 if memory or time drifts.

python benchmarks/endurance.py [--frames N] [--steady]
"""

import argparse
import itertools
import json
import mmap
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import roombox
from roombox.commands.demo import CAMERA_HEIGHT, CLIP

FPS = 30
LAP = 1000
"""Frames. Every lap has the same events, so the last laps can be compared with the first."""
MOST_GROWTH, MOST_SLOWING = 0.05, 0.10


def steady(clip: list[np.ndarray], start: int = 0) -> Iterator[np.ndarray]:
    """Back and forth, so that there is never a cut."""
    return itertools.islice(itertools.cycle(clip + clip[-2:0:-1]), start, None)


def disturbed(clip: list[np.ndarray], events: Counter[str]) -> Iterator[np.ndarray]:
    for lap in itertools.count():
        # Sizes differ from lap to lap, to show up any cache that has no bound.
        scaled, cropped = (320 + 4 * (lap % 100), 240 + 3 * (lap % 100)), 400 + lap % 200
        noise = np.random.default_rng(lap).integers(0, 256, clip[0].shape, np.uint8)
        walk, elsewhere = steady(clip), steady(clip, len(clip) // 2)
        for event, count, frames in (
            ("cuts", 250, walk),
            ("blackouts", 20, (np.zeros_like(image) for image in walk)),
            (None, 100, walk),
            ("size changes", 100, (cv2.resize(image, scaled) for image in walk)),
            ("size changes", 50, (cv2.resize(image, (1280, 960)) for image in walk)),
            ("cuts", 150, (cv2.flip(image, 1) for image in elsewhere)),
            ("blackouts", 80, itertools.repeat(np.zeros_like(noise))),
            (None, 100, elsewhere),
            ("size changes", 100, (image[:, :cropped] for image in elsewhere)),
            ("bursts of noise", 10, (np.roll(noise, shift, axis=0) for shift in itertools.count(0, 37))),
            ("cuts", 40, (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in walk)),
        ):
            events.update(filter(None, [event]))
            yield from itertools.islice(frames, count)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=100_000, help=f"rounded to whole laps of {LAP}, 3 at least")
    parser.add_argument("--steady", action="store_true", help="no disturbances: one room, tracked throughout")
    args = parser.parse_args()
    laps = max(round(args.frames / LAP), 3)
    clip = [frame.image for frame in roombox.open_source(CLIP)]
    held = sum(image.nbytes for image in clip)
    events, states = Counter[str](), Counter[str]()
    frames = steady(clip) if args.steady else disturbed(clip, events)
    milliseconds, network, megabytes = np.full((3, laps * LAP), np.nan)

    with roombox.Tracker(camera_height=CAMERA_HEIGHT, threads=1) as tracker:
        for number, image in enumerate(itertools.islice(frames, laps * LAP)):
            # Processor time, so that other work on the machine does not pass for drift.
            started = time.process_time()
            result = tracker.update(image, timestamp=number / FPS)
            milliseconds[number] = 1e3 * (time.process_time() - started)
            network[number] = result.timings.get("network", np.nan)
            json.dumps(result.to_dict(), allow_nan=False)
            megabytes[number] = (resident_bytes() - held) / 2**20
            states[result.state] += 1

    # The first lap warms up.
    span = max(laps // 10, 1) * LAP
    early, late = slice(LAP, LAP + span), slice(-span, None)
    print(f"{laps * LAP:,} frames with no exception, and no NaN in their JSON")
    print(", ".join(f"{count:,} {name}" for name, count in (*events.items(), *states.most_common())))
    print(f"\n| | {span:,} frames after the first {LAP:,} | last {span:,} | change |\n|---|---|---|---|")
    changes = []
    for name, values, summary in (
        ("resident MB, without the clip", megabytes, np.median),
        ("processor ms a frame, median", milliseconds, np.median),
        ("processor ms a frame, mean", milliseconds, np.mean),
        ("network ms, median: constant work, so the machine's own drift", network, np.nanmedian),
    ):
        before, after = summary(values[early]), summary(values[late])
        changes.append(after / before - 1)
        print(f"| {name} | {before:.2f} | {after:.2f} | {changes[-1]:+.1%} |")
    slowing = (1 + max(changes[1:3])) / (1 + changes[3]) - 1
    print(f"\nTime a frame, net of the machine's drift: {slowing:+.1%}")
    return int(changes[0] > MOST_GROWTH or slowing > MOST_SLOWING)


if __name__ == "__main__":
    sys.exit(main())
