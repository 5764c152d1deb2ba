"""The heavy steps run two at a time. Each half writes its own part, so the result does not depend on timing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def together(first: Callable[[], A], second: Callable[[], B]) -> tuple[A, B]:
    with ThreadPoolExecutor(1, "roombox-stereo") as helper:
        other = helper.submit(second)
        return first(), other.result()


def in_halves(work: Callable[[slice], object], height: int) -> None:
    """Call `work` on the upper and the lower rows."""
    together(lambda: work(slice(0, height // 2)), lambda: work(slice(height // 2, height)))
