"""From whatever the user names to the source that reads it."""

from __future__ import annotations

import os
import re
from pathlib import Path

from roombox.errors import InputError
from roombox.sources import streams
from roombox.sources.frame import Source
from roombox.sources.pictures import SUFFIXES
from roombox.sources.stills import FolderSource, PictureSource
from roombox.sources.video import VideoSource

_KINDS = "give a camera index, picture, folder, video, bag, URL or GStreamer pipeline"


def open_source(source: int | str | os.PathLike[str] | Source) -> Source:
    """Open a camera index, picture, folder, video, bag, URL or GStreamer pipeline. An open source passes through."""
    if isinstance(source, str) and re.fullmatch(r"[0-9]{1,3}", source):
        source = int(source)
    if isinstance(source, int):
        if isinstance(source, bool) or source not in range(100):
            raise InputError(f"there is no camera {source}: cameras count from 0 to 99. For a file, write ./{source}")
        return streams.open_camera(source)
    if not isinstance(source, (str, os.PathLike)):
        if all(hasattr(source, name) for name in ("live", "__iter__", "close")):
            return source
        raise InputError(f"the source is of type {type(source).__name__}: {_KINDS}. Arrays go to Tracker.update")
    text = os.fspath(source)
    if os.path.exists(text):  # noqa: PTH110 - Path.exists raises on a pipeline that is too long for a file name.
        try:
            return _open_path(Path(text))
        except OSError as error:
            raise InputError(f"cannot read {text}: {error.strerror}. Check its permissions") from error
    if re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", text):
        return streams.open_url(text)
    if re.match(r"\s*\w+(\s.*)?\s!\s", text, re.DOTALL):
        return streams.open_pipeline(text)
    raise InputError(f"{streams.redact(text) or 'a source with no name'} does not exist: {_KINDS}")


def _open_path(path: Path) -> Source:
    if path.is_char_device():
        return streams.open_camera(str(path))
    if path.is_dir():
        return FolderSource(path)
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty: copy or record it again")
    if path.suffix.lower() in SUFFIXES:
        return PictureSource(path)
    return VideoSource.from_file(path)
