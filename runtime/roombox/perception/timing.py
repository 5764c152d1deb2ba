"""The stopwatch behind `Result.timings`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def timed(timings: dict[str, float], stage: str) -> Iterator[None]:
    """Add the block's milliseconds to a stage."""
    started = time.perf_counter()
    yield
    timings[stage] = timings.get(stage, 0) + 1e3 * (time.perf_counter() - started)
