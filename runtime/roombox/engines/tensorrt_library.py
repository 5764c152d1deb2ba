"""Importing TensorRT, and passing its log on to Python's."""

import logging
from functools import cache
from types import ModuleType
from typing import Any

from roombox.engines.contract import NotInstalledError
from roombox.errors import BackendError

OLDEST = (10, 3)
_log = logging.getLogger(__name__)


def import_tensorrt() -> ModuleType:
    try:
        import tensorrt
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "tensorrt":
            raise NotInstalledError(
                "TensorRT is not installed: install roombox's `tensorrt` extra. On a Jetson it comes with JetPack, "
                "and a virtual environment needs --system-site-packages to see it"
            ) from error
        raise BackendError(f"TensorRT does not load: {error}. Install it again as docs/install.md shows") from error
    version = tuple(int(part) for part in tensorrt.__version__.split(".")[:2])
    # TensorRT-RTX, which can stand in for it, counts its versions from 1.
    if tensorrt.__name__ == "tensorrt" and version < OLDEST:
        raise BackendError(
            f"TensorRT {tensorrt.__version__} is too old: install {OLDEST[0]}.{OLDEST[1]} or later "
            "(on a Jetson, JetPack 6.1 or later)"
        )
    return tensorrt


@cache
def tensorrt_logger(tensorrt: ModuleType) -> Any:
    """One for the whole process: TensorRT keeps a pointer to the first that it is given."""
    base: Any = tensorrt.ILogger

    class Logger(base):
        def log(self, severity: Any, message: str) -> None:
            _log.log(logging.ERROR if int(severity) <= int(base.ERROR) else logging.DEBUG, "TensorRT: %s", message)

    return Logger()
