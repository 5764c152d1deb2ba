"""In a stream, run the network ahead of the tracker on the frames that it is likely to ask about."""

from collections.abc import Callable
from itertools import count

from roombox.perception.inputs import PreparedFrame
from roombox.result import Result
from roombox.sources.frame import Frame


class Prefetcher:
    """A wrong guess costs only time: the tracker runs the network itself where it must."""

    def __init__(
        self, prepare: Callable[[Frame], PreparedFrame], follow: Callable[[PreparedFrame], Result], live: bool
    ) -> None:
        """Any frame of a `live` source may be the one that is not dropped, so all of those are run."""
        self._prepare, self._follow, self._live = prepare, follow, live
        self._numbers = count()
        self._last, self._gap, self._roll = -1, 1, 0

    def perceive(self, frame: Frame) -> tuple[int, PreparedFrame]:
        number, prepared = next(self._numbers), self._prepare(frame)
        if self._live or (number - self._last) % self._gap == 0:
            prepared.prefetch(self._roll)
        return number, prepared

    def follow(self, numbered: tuple[int, PreparedFrame]) -> Result:
        number, prepared = numbered
        result = self._follow(prepared)
        if prepared.consulted:
            self._roll = prepared.consulted.roll
            self._last, self._gap = number, number - self._last
        return result
