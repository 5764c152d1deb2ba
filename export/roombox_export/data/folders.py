"""What the readers of data sets share: finding pictures, naming a bad file, and keeping a part aside."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scipy.io.matlab import MatReadError

from roombox.errors import InputError

_PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp"}


@contextmanager
def reading(path: Path, expected: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, IndexError, AttributeError, InputError, MatReadError) as error:
        raise InputError(f"cannot use {path} ({error}): expected {expected}") from error


def pictures_in(folder: Path) -> list[Path]:
    pictures = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in _PICTURE_SUFFIXES)
    if not pictures:
        raise InputError(f"{folder} holds no pictures: check the path against docs/training.md")
    return pictures


def is_held_out(name: str, one_in: int = 10) -> bool:
    """Whether a picture is kept for scoring. Only its name decides, so adding pictures moves none."""
    return zlib.crc32(name.encode()) % one_in == 0
