"""Annotated pictures in a folder, which may hold an earlier run's and the user's own."""

from __future__ import annotations

import logging
import re
import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from roombox.files import replacing, writing
from roombox.outputs.contract import Writer
from roombox.outputs.overlay import draw_result
from roombox.outputs.writers import PICTURE_SUFFIXES, encode_picture
from roombox.result import Result
from roombox.sources.frame import Frame

NUMBERED = re.compile(r"\d{6,}\.jpg")
_log = logging.getLogger(__name__)
_SIGNATURE = struct.Struct(">2sH8s8s")
"""A JPEG comment, put just before the picture's end: marker, length, our name and a checksum."""
_JPEG_END = b"\xff\xd9"


def output_names(names: Sequence[str]) -> dict[str, str]:
    """A picture keeps its name. One in a format that we do not write gains `.jpg`, until no other has that name."""
    chosen = {name: name for name in names if name.lower().endswith(PICTURE_SUFFIXES)}
    taken = {name.casefold() for name in chosen}
    for name in names:
        if name not in chosen:
            chosen[name] = f"{name}.jpg"
            while chosen[name].casefold() in taken:
                chosen[name] += ".jpg"
            taken.add(chosen[name].casefold())
    return chosen


class FolderWriter(Writer):
    """Pictures keep their `names`, and other frames are numbered. An earlier run's stay until this one is closed."""

    def __init__(self, folder: Path, names: Sequence[str] = ()) -> None:
        super().__init__()
        self._folder, self._names = folder, output_names(names)
        self._written: set[str] = set()
        self._numbered = 0
        self._destination: Path | None = None

    def write(self, frame: Frame, result: Result) -> None:
        if frame.name:
            name = self._names.get(frame.name) or output_names([frame.name])[frame.name]
        else:
            name = f"{self._numbered:06d}.jpg"
            self._numbered += 1
        data = encode_picture(draw_result(frame.image, result), self._folder / name)
        if self._destination is None:
            self._destination = self._held.enter_context(self._filling(name))
        with replacing(self._destination / name) as scratch:
            scratch.write_bytes(data if frame.name else _signed(name, data.removesuffix(_JPEG_END)))
        self._written.add(name)

    @contextmanager
    def _filling(self, first: str) -> Iterator[Path]:
        """The folder itself where nothing in it would be replaced, and else a hidden one inside it."""
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            earlier = {path.name for path in self._folder.iterdir() if path.name.lower().endswith(PICTURE_SUFFIXES)}
            stale = set(filter(NUMBERED.fullmatch, earlier)) if self._numbered else set()
            if stale or earlier & {first, *self._names.values()}:
                with tempfile.TemporaryDirectory(prefix=".partial-", dir=self._folder) as hidden:
                    yield Path(hidden)
                    for name in self._written:
                        with replacing(self._folder / name) as scratch:
                            shutil.move(Path(hidden, name), scratch)
            else:
                yield self._folder
            for name in stale - self._written:
                if _is_our_frame(self._folder / name):
                    (self._folder / name).unlink()
                    earlier.remove(name)
        if (others := earlier - self._written) and len(self._written) > 1:
            _log.warning(
                "%s also holds pictures that this run did not write: %d, such as %s",
                *(self._folder, len(others), min(others)),
            )


def _signed(name: str, body: bytes) -> bytes:
    """The checksum covers the name too, so a frame that was edited or renamed is the user's."""
    checksum = b"%08x" % zlib.crc32(body, zlib.crc32(name.encode()))
    return body + _SIGNATURE.pack(b"\xff\xfe", _SIGNATURE.size - 2, b"roombox ", checksum) + _JPEG_END


def _is_our_frame(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    data = path.read_bytes()
    return data == _signed(path.name, data[: -_SIGNATURE.size - len(_JPEG_END)])
