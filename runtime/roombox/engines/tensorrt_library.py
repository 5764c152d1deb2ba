"""Importing TensorRT, and passing its log on to Python's."""

import logging
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from roombox.engines.contract import CudaStartError, NotInstalledError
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
        remedy = (
            "Run `sudo apt install nvidia-l4t-dla-compiler` on the Jetson itself, outside any container"
            if "libnvdla_compiler" in str(error)
            else "Install it again as docs/install.md shows"
        )
        raise BackendError(f"TensorRT does not load: {error}. {remedy}") from error
    version = tuple(int(part) for part in tensorrt.__version__.split(".")[:2])
    # TensorRT-RTX, which can stand in for it, counts its versions from 1.
    if tensorrt.__name__ == "tensorrt" and version < OLDEST:
        raise BackendError(
            f"TensorRT {tensorrt.__version__} is too old: install {OLDEST[0]}.{OLDEST[1]} or later "
            "(on a Jetson, JetPack 6.1 or later)"
        )
    return tensorrt


def create(kind: Callable[..., Any], *arguments: Any) -> Any:
    """A `Builder`, `OnnxParser` or `Runtime`. Where TensorRT gives a null pointer, its bindings raise a TypeError."""
    try:
        return kind(*arguments)
    except TypeError as error:
        raise CudaStartError(
            "TensorRT cannot start CUDA. It may be made for a newer CUDA than the driver's, "
            "or the GPU may have no memory free: run `roombox doctor`"
        ) from error


@cache
def tensorrt_logger(tensorrt: ModuleType) -> Any:
    """One for the whole process: TensorRT keeps a pointer to the first that it is given."""
    base: Any = tensorrt.ILogger

    class Logger(base):
        def log(self, severity: Any, message: str) -> None:
            _log.log(logging.ERROR if int(severity) <= int(base.ERROR) else logging.DEBUG, "TensorRT: %s", message)

    return Logger()
