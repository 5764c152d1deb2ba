"""Reading the small files that users name: calibrations, parameters and saved rooms."""

import os
from pathlib import Path

from roombox.errors import InputError


def read_small_file(path: str | os.PathLike[str], kind: str, most_bytes: int) -> bytes:
    """Reads no further than the limit, as a pipe or a device has no size to check first."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        # The path may be a URL with a password, which our error hides but a chained one would print.
        raise InputError(f"cannot read the {kind} {path}: {error.strerror}. Give the path of a local file") from None
    if len(data) > most_bytes:
        limit = f"{most_bytes >> 20} MiB" if most_bytes >> 20 else f"{most_bytes >> 10} KiB"
        raise InputError(f"{path} is too large: a {kind} may hold {limit} at most. Check that it is the right file")
    return data


def excerpt(quoted: object, length: int = 60) -> str:
    """The start of something from a file, fit for one line of a message."""
    text = str(quoted)
    return "".join(each if each.isprintable() else "?" for each in text[:length]) + "..." * (len(text) > length)
