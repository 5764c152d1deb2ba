"""From the user's options to a running engine."""

import os

from roombox.engines.contract import Engine
from roombox.engines.models import find_model
from roombox.engines.onnx_runtime import OnnxRuntimeEngine


def open_engine(
    model: str | os.PathLike[str] = "fast", backend: str = "auto", precision: str = "auto", threads: int | None = None
) -> Engine:
    return OnnxRuntimeEngine(find_model(model), threads)
