"""Capture, inference and solving at the same time, without ever queueing up a live source."""

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from roombox.result import Result
from roombox.sources.frame import Frame, Source

T = TypeVar("T")


@dataclass(frozen=True)
class _Arrival:
    frame: Frame
    number: int
    time: float


class _Stage(Generic[T]):
    """Runs an iterable on its own thread, one item ahead of whoever iterates over the stage.

    With `newest_wins` it never waits: a new item replaces one that was not taken. Whatever the iterable raises
    reaches the reader, after the items that came before it.
    """

    def __init__(self, name: str, items: Iterable[T], newest_wins: bool) -> None:
        self._newest_wins = newest_wins
        self._waiting: deque[T] = deque(maxlen=1)
        self._changed = threading.Condition()
        self._ended = False
        self._error: BaseException | None = None
        self.thread = threading.Thread(target=self._produce, args=(items,), name=f"roombox-{name}", daemon=True)
        self.thread.start()

    def _produce(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                with self._changed:
                    self._changed.wait_for(lambda: self._ended or self._newest_wins or not self._waiting)
                    if self._ended:
                        return
                    self._waiting.append(item)
                    self._changed.notify_all()
        except BaseException as error:
            self._error = error
        finally:
            self.end()

    def __iter__(self) -> Iterator[T]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._ended or self._waiting)
                if not self._waiting:
                    break
                item = self._waiting.popleft()
                self._changed.notify_all()
            yield item
        if self._error is not None:
            raise self._error

    def end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()


def stream(
    source: Source, perceive: Callable[[Frame], T], follow: Callable[[T], Result]
) -> Generator[tuple[Frame, Result], None, None]:
    """Yield frames with their results, and close the source however the loop ends.

    A live source's newest frame wins; any other source's frames all come, in order. `perceive` must change no result:
    it runs ahead on its own thread, and its work may be dropped. `follow` runs on the caller's thread when the caller
    asks for a result, so no result is lost, and none grows old while the caller is busy.
    """

    def arrivals() -> Iterator[_Arrival]:
        for number, frame in enumerate(source):
            yield _Arrival(frame, number, time.monotonic())

    captured = _Stage("capture", arrivals(), source.live)
    perceived = _Stage("perceive", ((arrival, perceive(arrival.frame)) for arrival in captured), source.live)

    def release() -> None:
        perceived.end()
        captured.end()
        if not source.live:
            # Only a live source may be closed in the middle of a read, and only its reads can block for good.
            captured.thread.join()
        try:
            source.close()
        finally:
            captured.thread.join()
            perceived.thread.join()

    # A finalizer also runs at exit, where an open stream's threads would be killed in native code, aborting Python.
    release_once = weakref.finalize(perceived, release)
    try:
        expected = 0
        for arrival, perception in perceived:
            result = follow(perception)
            yield arrival.frame, replace(result, age=time.monotonic() - arrival.time, dropped=arrival.number - expected)
            expected = arrival.number + 1
    finally:
        release_once()
