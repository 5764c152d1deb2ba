"""Sources whose frames carry the right view too."""

from collections.abc import Iterator
from dataclasses import replace

from roombox.errors import InputError
from roombox.sources.frame import Frame, Source
from roombox.sources.stills import FolderSource

SAME_MOMENT_SECONDS = 0.002
"""A camera that turns moves the picture by a pixel in a few milliseconds, and that would read as depth."""


class SideBySide:
    """Each picture holds the left view and then the right, as many USB stereo cameras send them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.live, self.frame_count, self.fps = source.live, source.frame_count, source.fps

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._source:
            half, odd = divmod(frame.image.shape[1], 2)
            if odd:
                raise InputError(f"the picture is {frame.image.shape[1]} wide, so it is not two views side by side")
            yield replace(frame, image=frame.image[:, :half].copy(), right=frame.image[:, half:], depth=None)

    def close(self) -> None:
        self._source.close()


class Paired:
    """Two recordings. Frames are paired by their timestamps where they have them, and else in order."""

    live = False

    def __init__(self, left: Source, right: Source) -> None:
        if left.live or right.live:
            raise InputError(
                "two live sources do not deliver the same moments: use a side-by-side stream or the ROS node"
            )
        if isinstance(left, FolderSource) and left.frame_count != right.frame_count:
            raise InputError(f"there are {left.frame_count} left and {right.frame_count} right pictures: pair them up")
        self._left, self._right = left, right
        self.frame_count, self.fps = left.frame_count, left.fps

    def __iter__(self) -> Iterator[Frame]:
        rights = iter(self._right)
        right = next(rights, None)
        for left in self._left:
            while right and (lead := self._lead(left, right)) > SAME_MOMENT_SECONDS:
                right = next(rights, None)
            if right and lead >= -SAME_MOMENT_SECONDS:
                yield replace(left, right=right.image)
                right = next(rights, None)
            else:
                yield left

    def close(self) -> None:
        self._left.close()
        self._right.close()

    def _lead(self, left: Frame, right: Frame) -> float:
        """How far the left frame is ahead. In folders that is by place, as a damaged picture is skipped."""
        if isinstance(self._left, FolderSource) and isinstance(self._right, FolderSource):
            return _place(self._left, left) - _place(self._right, right)
        return 0.0 if left.timestamp is None or right.timestamp is None else left.timestamp - right.timestamp


def _place(folder: FolderSource, frame: Frame) -> int:
    return next(place for place, path in enumerate(folder.paths) if path.name == frame.name)
