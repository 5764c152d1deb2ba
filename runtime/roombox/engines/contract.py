"""What every backend provides."""

from typing import Protocol

import numpy as np

from roombox.errors import BackendError


class Engine(Protocol):
    backend: str
    precision: str
    input_size: tuple[int, int]
    """Width and height."""

    def infer(self, frame: np.ndarray) -> np.ndarray:
        """A uint8 BGR frame of `input_size` in; new float32 maps out, height x width x channels (see `maps.py`).

        Several threads may call it at once.
        """
        ...

    def close(self) -> None:
        """Free what it holds. A second call does nothing."""
        ...


class NotInstalledError(BackendError):
    """The backend's library is absent, as opposed to present and broken."""


class CudaStartError(BackendError):
    """No other graph or plan would fare better."""


class ClosedError(BackendError):
    def __init__(self) -> None:
        super().__init__("the engine has been closed: open a new Tracker")


class ForkedError(BackendError):
    def __init__(self) -> None:
        super().__init__('CUDA does not survive a fork: start child processes with "spawn", or use backend "cpu"')
