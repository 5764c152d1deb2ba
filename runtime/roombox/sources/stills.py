"""A picture, or a folder of them, as a source."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from roombox.errors import InputError
from roombox.sources.frame import Frame
from roombox.sources.pictures import FORMAT_NAMES, SUFFIXES, read_picture
from roombox.sources.skipping import skip_damaged


class PictureSource:
    live = False
    frame_count: int | None = 1
    fps: float | None = None

    def __init__(self, path: Path) -> None:
        self.paths, self.frame = [path], read_picture(path)

    def __iter__(self) -> Iterator[Frame]:
        yield self.frame

    def close(self) -> None:
        """The file was closed as soon as it was read."""


class FolderSource:
    """The pictures directly inside a folder, numbers in their names counted as numbers: 1, 2, 10."""

    live = False
    fps: float | None = None

    def __init__(self, folder: Path) -> None:
        self._folder, self.paths = folder, pictures_in(folder)
        if not self.paths:
            raise InputError(f"{folder} holds no pictures: give a folder with {FORMAT_NAMES} files")
        self.frame_count: int | None = len(self.paths)

    def __iter__(self) -> Iterator[Frame]:
        return skip_damaged(self.paths, read_picture, str(self._folder))

    def close(self) -> None:
        """Each file is closed as soon as it is read."""


def pictures_in(folder: Path) -> list[Path]:
    return sorted(filter(_is_picture, folder.iterdir()), key=_counting_order)


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


def _counting_order(path: Path) -> tuple[list[str | int], str]:
    # Names that are times have fractions of unequal length: 1.5 comes after 1.25.
    name = re.sub(r"(?<=\d\.)\d+$", lambda fraction: fraction[0].ljust(12, "0"), path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", name))], path.name
