"""What every output provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, TypeVar

from roombox.errors import OutputError

if TYPE_CHECKING:
    from roombox.result import Result
    from roombox.sources.frame import Frame

Self = TypeVar("Self", bound="Writer")


class Writer(ABC):
    """Use it in a `with` block. Its end, or Ctrl-C, finishes the output; an error leaves an earlier file as it was."""

    def __init__(self) -> None:
        self._held = ExitStack()

    @abstractmethod
    def write(self, frame: Frame, result: Result) -> None: ...

    def close(self) -> None:
        """Finish the output. A second call does nothing."""
        self._held.close()

    def stop_short(self) -> None:
        """As `close`, for a recording that was not read to its end: only an output that replaces none is kept."""
        self._abandon()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None or issubclass(kind, KeyboardInterrupt):
            self.close()
        else:
            self._abandon()

    def _abandon(self) -> None:
        # What is held sees an error of ours, so that it can neither relabel nor hide the caller's.
        with suppress(OutputError, BrokenPipeError), self._held:
            raise OutputError("the output was abandoned")
