"""In a stream, run the network ahead of the tracker on the frames that it is likely to ask about."""

from collections.abc import Callable
from itertools import count

from roombox.result import Result
from roombox.sources.frame import Frame
from roombox.tracking.sight import Sight


class Prefetcher:
    """A wrong guess costs only time: the tracker runs the network itself where it must."""

    def __init__(self, look: Callable[[Frame], Sight], follow: Callable[[Sight], Result], live: bool) -> None:
        """Any frame of a `live` source may be the one that is not dropped, so all of those are run."""
        self._look, self._follow, self._live = look, follow, live
        self._numbers = count()
        self._last, self._gap = -1, 1

    def perceive(self, frame: Frame) -> tuple[int, Sight]:
        number, sight = next(self._numbers), self._look(frame)
        if self._live or (number - self._last) % self._gap == 0:
            sight.prefetch()
        return number, sight

    def follow(self, numbered: tuple[int, Sight]) -> Result:
        number, sight = numbered
        result = self._follow(sight)
        if sight.consulted:
            self._last, self._gap = number, number - self._last
        return result
