"""A plain install has these packages' commands, but not what they run on."""

from collections.abc import Iterator
from contextlib import contextmanager

from roombox.errors import RoomboxError


@contextmanager
def train_extra() -> Iterator[None]:
    """Wrap the imports that need the `train` extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise RoomboxError(f"this needs {error.name}: install roombox's `train` extra") from error
