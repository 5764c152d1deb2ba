"""The ONNX Runtime engines, on the CPU and on CUDA."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from roombox.engines.contract import ClosedError, ForkedError, NotInstalledError
from roombox.engines.forks import never_free_in_a_child
from roombox.engines.models import INPUT_NAME, OUTPUT_NAME, ModelInfo
from roombox.errors import BackendError

if TYPE_CHECKING:
    from roombox.engines.graph import Graph

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_MOST_DEFAULT_THREADS = 4
"""The layers are too small to keep more busy, and a robot has other work for its cores."""
_SMALL_MODEL_BYTES = 20e6
_GIST_LENGTH = 500


class OnnxRuntimeEngine:
    def __init__(self, session: Any, backend: str, path: Path, reopen: Callable[[], Any] | None = None) -> None:
        """`reopen` makes a session for a forked child, which has none of this one's threads."""
        self._session, self.backend = session, backend
        self._reopen, self._process = reopen, os.getpid()
        self.info = ModelInfo.from_metadata(session.get_modelmeta().custom_metadata_map, path)
        self.input_size, self.precision = self.info.input_size, self.info.precision

    def infer(self, frame: np.ndarray) -> np.ndarray:
        session = self._session
        if session is None:
            raise ClosedError
        if self._process != os.getpid():
            if self._reopen is None:
                raise ForkedError
            self._session = session = self._reopen()
            self._process = os.getpid()
        try:
            return session.run([OUTPUT_NAME], {INPUT_NAME: frame[None]})[0][0]
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise BackendError(f"the {self.backend} backend failed: {_gist(error)}. Run `roombox doctor`") from error

    def close(self) -> None:
        self._session = self._reopen = None


def open_cpu(path: Path, precision: str, threads: int | None) -> OnnxRuntimeEngine:
    if precision == "fp16":
        # Imported only here, since onnx would slow every start.
        from roombox.engines.graph import Graph

        return run_on_cpu(Graph.load(path, precision), threads)
    engine = _cpu_engine(path.absolute(), path, threads)
    engine.info.require(precision, path)
    return engine


def run_on_cpu(graph: Graph, threads: int | None) -> OnnxRuntimeEngine:
    return _cpu_engine(graph.model.SerializeToString(), graph.path, threads)


def _cpu_engine(model: Path | bytes, origin: Path, threads: int | None) -> OnnxRuntimeEngine:
    open_session = partial(cpu_session, model, origin, threads)
    return OnnxRuntimeEngine(open_session(), "cpu", origin, open_session)


def cpu_session(model: Path | bytes, origin: Path, threads: int | None) -> Any:
    onnxruntime = _import_onnxruntime("onnxruntime")
    try:
        return _session(onnxruntime, model, _CPU, threads)
    except Exception as error:
        exhausted = isinstance(error, (MemoryError, RuntimeError)) or "bad_alloc" in str(error)
        if isinstance(model, Path) and not exhausted:
            # Its errors do not tell a damaged file from one that is too new for it, but loading the graph does.
            with contextlib.suppress(ImportError, MemoryError):
                from roombox.engines.graph import Graph

                Graph.load(model)
        raise BackendError(
            f"ONNX Runtime {onnxruntime.__version__} cannot start {origin} on the CPU: {_gist(error)}. "
            "If it lacked memory or threads, free some or ask for fewer threads; otherwise upgrade onnxruntime"
        ) from error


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
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "onnxruntime":
            raise NotInstalledError(
                f"ONNX Runtime is not installed: install {package} as docs/install.md shows"
            ) from error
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
    # Whatever the file's name ends in.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    if isinstance(model, Path) and not str(model).isprintable():
        model = model.read_bytes()  # It takes only names that are valid UTF-8.
    # A fallback would print to standard output, and hide the cause. Older versions can turn it off only afterwards.
    session = onnxruntime.InferenceSession(model, options, providers=[provider], enable_fallback=False)
    session.disable_fallback()
    never_free_in_a_child(session)
    return session


def _default_threads(model: Path | bytes) -> int:
    """A small network leaves a core free: sharing one with OpenCV's workers stalls it for longer than it runs."""
    small = (model.stat().st_size if isinstance(model, Path) else len(model)) < _SMALL_MODEL_BYTES
    return min(max(cv2.getNumberOfCPUs() - small, 1), _MOST_DEFAULT_THREADS)


def _gist(error: Exception) -> str:
    """The end of its message: a C++ file and signature come before the cause."""
    text = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    return text if len(text) <= _GIST_LENGTH else f"...{text[-_GIST_LENGTH:]}"
