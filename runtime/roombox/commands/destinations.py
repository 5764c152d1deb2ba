"""Checks on where a command will write, made before any work is done."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from roombox.errors import OutputError
from roombox.files import is_stream


def check_destinations(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input under any of its names, is given twice, or cannot be made."""
    outputs = list(outputs)
    read = {identity for path in inputs if (identity := _identity(path))}
    for path in outputs:
        if _identity(path) in read:
            raise OutputError(f"{path} is an input, and would be overwritten: give the output another name")
        existing = next(place for place in (path, *path.absolute().parents) if _identity(place))
        if existing != path and not existing.is_dir():
            raise OutputError(f"cannot write {path}: {existing} is not a folder. Choose another place")
        # A file is replaced by one that is written beside it.
        replaced = existing.is_file() and not is_stream(existing)
        for place in (existing, existing.resolve().parent) if replaced else (existing,):
            if not os.access(place, os.W_OK):
                raise OutputError(f"cannot write {path}: {place} is read-only. Choose another place")
    places: set[str] = set()
    for path in outputs:
        if os.path.realpath(path) in places:
            raise OutputError(f"{path} is given for two outputs: give each its own name")
        places.add(os.path.realpath(path))


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every link to a file; None where there is no file."""
    # "new/../photo.jpg" names nothing yet, but will be the photo once its folder has been made.
    for name in (path, Path(os.path.realpath(path))):
        with suppress(OSError):
            status = name.stat()
            return status.st_dev, status.st_ino
    return None
