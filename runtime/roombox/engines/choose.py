"""From the user's options to a running engine."""

import logging
import numbers
import os
from collections.abc import Callable
from pathlib import Path

from roombox.engines.contract import Engine, NotInstalledError
from roombox.engines.models import PRECISIONS, find_model
from roombox.engines.onnx_runtime import open_cpu, open_cuda
from roombox.engines.tensorrt_engine import open_tensorrt
from roombox.errors import BackendError, InputError

BACKENDS: dict[str, Callable[[Path, str, int | None], Engine]] = {
    "tensorrt": open_tensorrt,
    "cuda": open_cuda,
    "cpu": open_cpu,
}
"""Best first. Each takes the model's file, the precision and the number of CPU threads."""
_MOST_THREADS = 1024
_log = logging.getLogger(__name__)


def open_engine(
    model: str | os.PathLike[str] = "fast", backend: str = "auto", precision: str = "auto", threads: int | None = None
) -> Engine:
    """A named backend runs or raises. "auto" takes the best that works, and warns if a better one is broken."""
    _check_choice("backend", backend, tuple(BACKENDS))
    _check_choice("precision", precision, PRECISIONS)
    whole = isinstance(threads, numbers.Integral) and not isinstance(threads, bool)
    if threads is not None and not (whole and 1 <= threads <= _MOST_THREADS):
        raise InputError(f"threads is {threads!r}: give a whole number from 1 to {_MOST_THREADS}, or None")
    if not isinstance(model, (str, os.PathLike)):
        raise InputError(f'model is {model!r}: use "fast", "accurate" or the path of an ONNX file')
    path = find_model(model, precision)
    if backend != "auto":
        return BACKENDS[backend](path, precision, threads)
    failures: dict[str, BackendError] = {}
    for name, open_backend in BACKENDS.items():
        try:
            engine = open_backend(path, precision, threads)
        except BackendError as error:
            failures[name] = error
            continue
        for failed, cause in failures.items():
            if not isinstance(cause, NotInstalledError):
                _log.warning("running on %s, because %s cannot run: %s", name, failed, cause)
        _log.info("running on %s at %s", name, engine.precision)
        return engine
    raise BackendError("no backend can run here." + "".join(f"\n  {name}: {why}" for name, why in failures.items()))


def _check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in ("auto", *choices):
        raise InputError(f"{option} {value!r} does not exist: use auto, {', '.join(choices)}")
