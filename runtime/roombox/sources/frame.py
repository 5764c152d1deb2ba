"""One picture from a source, with whatever the source knows about it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

if TYPE_CHECKING:
    from roombox.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class Frame:
    image: np.ndarray
    """uint8 BGR."""
    timestamp: float | None = None
    """Seconds, on the source's own clock."""
    camera: Camera | None = None
    world_from_camera: np.ndarray | None = None
    gravity: np.ndarray | None = None
    depth: np.ndarray | None = None
    name: str | None = None
    """The picture's file name, where it has one."""
    right: np.ndarray | None = None
    """A stereo rig's other view."""
    size: tuple[int, int] | None = None
    """The picture's width and height, where `image` is a smaller copy of it."""
    focal: float | None = None
    """Roughly the focal length, in the picture's pixels, as a photo's EXIF gives it. A `camera` overrides it."""


class Source(Protocol):
    live: bool
    """Frames arrive whether or not they are read, so stale ones should be dropped."""
    frame_count: int | None
    fps: float | None

    def __iter__(self) -> Iterator[Frame]: ...

    def close(self) -> None:
        """Release the device or file. Another thread may call it to end a live source's iteration."""
        ...
