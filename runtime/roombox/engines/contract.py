"""What every backend provides."""

from typing import Protocol

import numpy as np


class Engine(Protocol):
    backend: str
    precision: str
    input_size: tuple[int, int]
    """Width and height."""

    def infer(self, frame: np.ndarray) -> np.ndarray:
        """A uint8 BGR frame of `input_size` in; new float32 maps out, height x width x CHANNELS (see `maps.py`).

        Several threads may call it at once.
        """
        ...

    def close(self) -> None: ...
