"""From whatever the user names to the source that reads it."""

from __future__ import annotations

import os
import re
from contextlib import closing
from itertools import islice
from pathlib import Path

from roombox.errors import InputError
from roombox.sources import streams
from roombox.sources.frame import Source
from roombox.sources.live import LiveSource
from roombox.sources.pictures import SUFFIXES, heif_format
from roombox.sources.stills import FolderSource, PictureSource, pictures_in
from roombox.sources.video import VideoSource

_KINDS = "give a camera index, picture, folder, video, bag, URL or GStreamer pipeline"
_BAG_SUFFIXES = (".bag", ".db3", ".mcap")


def open_source(
    source: int | str | os.PathLike[str] | Source,
    *,
    topic: str | None = None,
    depth_topic: str | None = None,
    odom_frame: str | None = None,
    depth: bool = True,
    camera_size: tuple[int, int] | None = None,
) -> Source:
    """Open a camera index, picture, folder, video, bag, URL or GStreamer pipeline. An open source passes through.

    For a bag, the options choose its image topic, its depth topic and the fixed frame of its poses; `depth=False`
    leaves depth out. A video's pixels are made square, unless it is stored in the shape of `camera_size`, the size
    of your calibration.
    """
    if depth_topic and not depth:
        raise InputError("a depth topic was given, but depth is turned off: leave out one of the two")
    if isinstance(source, (str, os.PathLike)) and source and _is_bag(Path(source)):
        from roombox.sources.bag import BagSource

        return BagSource(Path(source), topic, depth_topic, odom_frame, depth)
    opened = _open(source)
    if topic or depth_topic or odom_frame:
        opened.close()
        raise InputError("a topic or odom frame was given, but the source is not a ROS bag: leave them out")
    if camera_size and isinstance(opened, (VideoSource, LiveSource)):
        opened.camera_size = camera_size
    return opened


def files_of(source: str) -> list[Path]:
    """What a source reads from the disk, so that no output replaces it."""
    path = Path(source)
    if _exists(path) and path.is_dir():
        return [path, *([path / "metadata.yaml", *_bag_files(path)] if _is_bag(path) else pictures_in(path))]
    named = re.findall(r"""(?:location=["']?|file://)((?<=["'])[^"']+|\S+)""", source)
    return [path, *map(Path, named)]


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises on a pipeline that is too long for a file name.


def _is_bag(path: Path) -> bool:
    if _exists(path / "metadata.yaml"):
        return bool(_bag_files(path))
    return path.suffix.lower() in _BAG_SUFFIXES and _exists(path) and path.is_file()


def _bag_files(folder: Path) -> list[Path]:
    return [path for suffix in _BAG_SUFFIXES for path in folder.glob(f"*{suffix}*")]


def _open(source: int | str | os.PathLike[str] | Source) -> Source:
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
    if _exists(text):
        try:
            return _open_path(Path(text))
        except OSError as error:
            raise InputError(f"cannot read {text}: {error.strerror}. Check its permissions") from error
    if re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", text):
        return streams.open_url(text)
    if re.match(r"\s*\w+(\s.*)?\s!\s", text, re.DOTALL):
        return streams.open_pipeline(text)
    raise InputError(f"{text or 'a source with no name'} does not exist: {_KINDS}")


def _open_path(path: Path) -> Source:
    if path.is_char_device():
        return streams.open_camera(str(path))
    if path.is_dir():
        if (bags := sorted(filter(_is_bag, _bag_files(path)))) and not pictures_in(path):
            raise InputError(
                f"{path} holds bag files but no metadata.yaml: name one, such as {bags[0]}, "
                "or run `ros2 bag reindex` on a ROS 2 recording that was cut off"
            )
        return FolderSource(path)
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path} is empty: copy or record it again")
    if path.suffix.lower() in SUFFIXES or _is_one_photo(path):
        return PictureSource(path)
    return VideoSource.from_file(path)


def _is_one_photo(path: Path) -> bool:
    """A photo with another ending, which FFmpeg would read unturned, or one tile of. MJPEG starts as a JPEG does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if heif_format(file):
            return True
        if file.read(3) != b"\xff\xd8\xff":
            return False
    with closing(VideoSource.from_file(path)) as video:
        return len(list(islice(video, 2))) == 1
