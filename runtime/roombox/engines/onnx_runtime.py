"""The ONNX Runtime engines, on the CPU and on CUDA."""

from __future__ import annotations

import contextlib
import io
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from roombox.engines.contract import ClosedError, NotInstalledError
from roombox.engines.models import INPUT_NAME, OUTPUT_NAME, ModelInfo, damaged
from roombox.errors import BackendError

if TYPE_CHECKING:
    from roombox.engines.graph import Graph

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_MOST_DEFAULT_THREADS = 4
"""The layers are too small to keep more busy, and a robot has other work for its cores."""
_SMALL_MODEL_BYTES = 20e6


class OnnxRuntimeEngine:
    def __init__(self, session: Any, backend: str, path: Path) -> None:
        self._session, self.backend = session, backend
        self.info = ModelInfo.from_metadata(session.get_modelmeta().custom_metadata_map, path)
        self.input_size, self.precision = self.info.input_size, self.info.precision

    def infer(self, frame: np.ndarray) -> np.ndarray:
        session = self._session
        if session is None:
            raise ClosedError
        try:
            return session.run([OUTPUT_NAME], {INPUT_NAME: frame[None]})[0][0]
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise BackendError(f"the {self.backend} backend failed: {_gist(error)}. Run `roombox doctor`") from error

    def close(self) -> None:
        self._session = None


def open_cpu(path: Path, precision: str, threads: int | None) -> OnnxRuntimeEngine:
    if precision == "fp16":
        # Imported only here, since onnx would slow every start.
        from roombox.engines.graph import Graph

        return run_on_cpu(Graph.load(path, precision), threads)
    engine = OnnxRuntimeEngine(cpu_session(path, path, threads), "cpu", path)
    engine.info.require(precision, path)
    return engine


def run_on_cpu(graph: Graph, threads: int | None) -> OnnxRuntimeEngine:
    return OnnxRuntimeEngine(cpu_session(graph.model.SerializeToString(), graph.path, threads), "cpu", graph.path)


def cpu_session(model: Path | bytes, origin: Path, threads: int | None) -> Any:
    onnxruntime = _import_onnxruntime("onnxruntime")
    try:
        return _session(onnxruntime, model, _CPU, threads)
    except Exception as error:
        raise damaged(origin) from error


def open_cuda(path: Path, precision: str, threads: int | None) -> OnnxRuntimeEngine:
    onnxruntime = _import_onnxruntime("onnxruntime-gpu")
    if _CUDA not in onnxruntime.get_available_providers():
        raise NotInstalledError(
            "this ONNX Runtime has no CUDA provider: run `pip uninstall -y onnxruntime onnxruntime-gpu`, "
            "then install onnxruntime-gpu as docs/install.md shows"
        )
    from roombox.engines.graph import Graph
    from roombox.engines.reference import Reference

    graph = Graph.load_for_gpu(path, precision)
    reference = Reference.from_metadata(graph.metadata, path)
    remedy = "Check the NVIDIA driver, and that CUDA and cuDNN are the versions that onnxruntime-gpu was built for"
    try:
        # It prints its complaints to standard output, where results may be going.
        with contextlib.redirect_stdout(io.StringIO()):
            if hasattr(onnxruntime, "preload_dlls"):  # From 1.21: finds the CUDA libraries that pip installed.
                onnxruntime.preload_dlls()
            session = _session(onnxruntime, graph.model.SerializeToString(), _CUDA, threads)
    except Exception as error:
        raise BackendError(f"ONNX Runtime cannot start CUDA: {_gist(error)}. {remedy}") from error
    # When it cannot load the provider, it hands back a CPU session as if all were well.
    if _CUDA not in session.get_providers():
        raise BackendError(f"ONNX Runtime cannot load its CUDA provider. {remedy}")
    engine = OnnxRuntimeEngine(session, "cuda", path)
    reference.vouch_for(engine)
    return engine


def _import_onnxruntime(package: str) -> ModuleType:
    try:
        import onnxruntime
    except ModuleNotFoundError as error:
        raise NotInstalledError(f"ONNX Runtime is not installed: install {package} as docs/install.md shows") from error
    except ImportError as error:
        raise BackendError(f"ONNX Runtime does not load: {error}. Run `roombox doctor` for the fix") from error
    # Uninstalling one of its two packages deletes the other's files, and leaves an empty folder that still imports.
    if not hasattr(onnxruntime, "InferenceSession"):
        raise BackendError(
            f"ONNX Runtime is half removed: run `pip uninstall -y onnxruntime onnxruntime-gpu`, then install {package}"
        )
    return onnxruntime


def _session(onnxruntime: ModuleType, model: Path | bytes, provider: str, threads: int | None) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or _default_threads(model)
    options.log_severity_level = 4
    # Between frames its threads would spin, on the cores that the solver needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Without this, INT8 products overflow on x86 processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, providers=[provider])
    session.disable_fallback()
    return session


def _default_threads(model: Path | bytes) -> int:
    """A small network leaves a core free: sharing one with OpenCV's workers stalls it for longer than it runs."""
    small = (model.stat().st_size if isinstance(model, Path) else len(model)) < _SMALL_MODEL_BYTES
    return min(max(cv2.getNumberOfCPUs() - small, 1), _MOST_DEFAULT_THREADS)


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".")
