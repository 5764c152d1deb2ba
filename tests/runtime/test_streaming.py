import itertools
import subprocess
import sys
import threading
import time
import weakref
from contextlib import closing

import numpy as np
import pytest

from roombox.errors import InputError
from roombox.result import Result
from roombox.sources.frame import Frame
from roombox.streaming import stream

both_kinds = pytest.mark.parametrize("live", [False, True], ids=["file", "live"])


class Counter:
    """Frames whose timestamp is their number. After the last it ends, raises `then`, or blocks if `then` is "stall"."""

    frame_count = fps = None

    def __init__(self, count, *, live=False, period=0.0, then=None):
        self.count, self.live, self.period, self.then = count, live, period, then
        self.closed = threading.Event()
        self.in_memory = weakref.WeakSet()

    def __iter__(self):
        for number in range(self.count):
            if self.closed.wait(self.period):
                return
            frame = Frame(np.zeros((2, 2, 3), np.uint8), number)
            self.in_memory.add(frame)
            yield frame
        if self.then == "stall":
            self.closed.wait()
        elif self.then:
            raise self.then

    def close(self):
        self.closed.set()


def perceive(frame):
    return frame.timestamp


def follow(timestamp):
    return Result("lost", None, None, timestamp=timestamp)


def released(source):
    return source.closed.is_set() and not any(thread.name.startswith("roombox") for thread in threading.enumerate())


def test_a_file_gives_every_frame_in_order_and_is_not_read_far_ahead():
    source, seen = Counter(40), []
    for frame, result in stream(source, perceive, follow):
        time.sleep(0.002)
        seen.append((frame.timestamp, result.timestamp, result.dropped))
        assert len(source.in_memory) <= 7
    assert seen == [(number, number, 0) for number in range(40)]
    assert released(source)


def test_a_slow_consumer_gets_fresh_results_and_holds_no_backlog():
    source, results = Counter(1000, live=True, period=1 / 30), []
    with closing(stream(source, perceive, follow)) as pairs:
        for _, result in itertools.islice(pairs, 8):
            results.append(result)
            time.sleep(0.2)
            assert len(source.in_memory) <= 7
    assert all(0 < result.age < 0.1 for result in results)
    assert results[-1].timestamp > 20
    assert sum(result.dropped + 1 for result in results) == results[-1].timestamp + 1


def test_age_includes_both_stages():
    def slowly(stage):
        return lambda item: time.sleep(0.02) or stage(item)

    [(_, result)] = stream(Counter(1), slowly(perceive), slowly(follow))
    assert result.age >= 0.04


def test_the_three_stages_run_at_once():
    together = threading.Barrier(3, timeout=10)

    class Meeting(Counter):
        def __iter__(self):
            for frame in super().__iter__():
                if frame.timestamp == 2:
                    together.wait()
                yield frame

    def meeting_perceive(frame):
        if frame.timestamp == 1:
            together.wait()
        return perceive(frame)

    def meeting_follow(timestamp):
        if timestamp == 0:
            together.wait()
        return follow(timestamp)

    assert len(list(stream(Meeting(4), meeting_perceive, meeting_follow))) == 4


@both_kinds
def test_leaving_early_releases_everything(live):
    source = Counter(10**9, live=live, period=0.001)
    for _ in stream(source, perceive, follow):
        break
    assert released(source)


def test_a_stalled_camera_is_released():
    source = Counter(1, live=True, then="stall")
    for _ in stream(source, perceive, follow):
        break
    assert released(source)


@both_kinds
def test_a_failed_read_is_raised_after_the_last_good_frame(live):
    source, seen = Counter(3, live=live, then=InputError("unplugged")), []
    with pytest.raises(InputError, match="unplugged"):
        for frame, _ in stream(source, perceive, follow):
            seen.append(frame.timestamp)
    assert seen[-1] == 2
    assert released(source)


@both_kinds
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("stage", ["perceive", "follow"])
def test_an_exception_in_a_stage_releases_everything(live, error, stage):
    def fail(_):
        raise error

    source = Counter(10**9, live=live, period=0.001)
    with pytest.raises(error):
        list(stream(source, **{"perceive": perceive, "follow": follow, stage: fail}))
    assert released(source)


def test_a_stream_left_open_is_released_before_python_shuts_down():
    script = f"""
import runpy, sys
tests = runpy.run_path({__file__!r})
source = tests["Counter"](1, live=True, then="stall")
source.close = lambda: (print(sys.is_finalizing()), source.closed.set())
pairs = tests["stream"](source, tests["perceive"], tests["follow"])
next(pairs)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["False"], "")
