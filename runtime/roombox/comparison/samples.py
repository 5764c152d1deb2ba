"""A fair sample of frames from any source, in bounded memory."""

import logging
import random
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from roombox.engines.maps import shrink
from roombox.sources.open import open_source

DEMO_CLIP = Path(__file__).parents[1] / "demo.mp4"
LIVE_SECONDS = 30
_log = logging.getLogger(__name__)


def sample_frames(sources: Sequence[str | Path], count: int, size: tuple[int, int]) -> list[np.ndarray]:
    """Up to `count` frames of `size`, shuffled, with an equal share for each source. Files always give the same."""
    chance = random.Random(0)
    share = -(-count // len(sources))
    frames = [frame for source in sources for frame in _sample(source, share, size, chance)]
    chance.shuffle(frames)
    return frames[:count]


def _sample(name: str | Path, count: int, size: tuple[int, int], chance: random.Random) -> list[np.ndarray]:
    reservoir: list[np.ndarray] = []
    with closing(open_source(name)) as source:
        if source.live:
            _log.warning("sampling the camera for %d s: show it the rooms and light that it will work in", LIVE_SECONDS)
        deadline = time.monotonic() + LIVE_SECONDS
        for number, frame in enumerate(source):
            place = number if number < count else chance.randint(0, number)
            if place < count:
                reservoir[place : place + 1] = [shrink(frame.image, size)]
            if source.live and time.monotonic() > deadline:
                break
    return reservoir
