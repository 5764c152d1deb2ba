"""One damaged picture does not end a long run."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from roombox.errors import InputError
from roombox.sources.frame import Frame

T = TypeVar("T")
_log = logging.getLogger(__name__)


def skip_damaged(items: Iterable[T], read: Callable[[T], Frame], name: str) -> Iterator[Frame]:
    """Warn of each item that cannot be read. Warnings wait for a good one, so a wholly bad source is one error."""
    failures: list[str] = []
    any_read = False
    for item in items:
        try:
            frame = read(item)
        except InputError as error:
            failures.append(str(error))
        else:
            any_read = True
            yield frame
        while any_read and failures:
            _log.warning("skipped a picture: %s", failures.pop(0))
    if not any_read:
        raise InputError(f"{name} holds no usable picture: {failures[0] if failures else 'it is damaged'}")
