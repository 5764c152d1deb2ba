"""The native TensorRT engine. It needs no ONNX Runtime."""

import logging
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from roombox.engines.contract import ClosedError
from roombox.engines.cuda_runtime import Stream, gpu_name
from roombox.engines.models import INPUT_NAME, OUTPUT_NAME, ModelInfo
from roombox.engines.reference import Reference
from roombox.engines.tensorrt_cache import CacheEntry
from roombox.engines.tensorrt_library import import_tensorrt, tensorrt_logger
from roombox.errors import BackendError

_log = logging.getLogger(__name__)


class TensorRTEngine:
    """Everything is allocated once. A frame costs one CUDA graph launch: upload, network and download."""

    backend = "tensorrt"

    def __init__(self, plan: bytes, info: ModelInfo) -> None:
        self.plan, self.input_size, self.precision = plan, info.input_size, info.precision
        self._lock = threading.Lock()
        tensorrt = import_tensorrt()
        runtime = tensorrt.Runtime(tensorrt_logger(tensorrt))
        engine = runtime.deserialize_cuda_engine(plan)
        context = None if engine is None else engine.create_execution_context()
        if context is None:
            raise BackendError("TensorRT cannot load its engine; it logged why. Check that the GPU has memory free")
        self._stream = Stream()
        self._release = weakref.finalize(self, _release, self._stream, [runtime, engine, context])
        # At exit another thread may still be using the buffers, and the driver frees them anyway.
        self._release.atexit = False
        try:
            self._frame = self._stream.pinned_array(tuple(engine.get_tensor_shape(INPUT_NAME))[1:], np.uint8)
            self._maps = self._stream.pinned_array(tuple(engine.get_tensor_shape(OUTPUT_NAME))[1:], np.float32)
            self._graph = self._record(context)
        except BaseException:
            self.close()
            raise

    def _record(self, context: Any) -> Any:
        stream = self._stream
        frame, maps = stream.device_twin(self._frame), stream.device_twin(self._maps)
        if not (context.set_tensor_address(INPUT_NAME, frame) and context.set_tensor_address(OUTPUT_NAME, maps)):
            raise BackendError("TensorRT refused its buffers; it logged why. Run `roombox doctor`")

        def enqueue() -> None:
            stream.upload(self._frame, frame)
            if not context.execute_async_v3(int(stream.handle)):
                raise BackendError("TensorRT could not run its engine; it logged why. Run `roombox doctor`")
            stream.download(maps, self._maps)

        return stream.record(enqueue)

    def infer(self, frame: np.ndarray) -> np.ndarray:
        with self._lock:
            if not self._release.alive:
                raise ClosedError
            np.copyto(self._frame, frame, casting="no")
            self._stream.replay(self._graph)
            return self._maps.copy()

    def close(self) -> None:
        with self._lock:
            self._release()


def _release(stream: Stream, parents_first: list[Any]) -> None:
    try:
        stream.close()
    finally:
        # Each of TensorRT's objects must be destroyed before the one that made it.
        while parents_first:
            parents_first.pop()


def open_tensorrt(path: Path, precision: str, threads: int | None = None) -> TensorRTEngine:
    """From the cache, or built now. Either way it has just reproduced the model's reference output."""
    version, gpu = import_tensorrt().__version__, gpu_name()
    # Imported only now, so that looking for this backend where it cannot run does not load onnx.
    from roombox.engines.graph import Graph
    from roombox.engines.tensorrt_build import build_plan

    graph = Graph.load_for_gpu(path, precision)
    reference = Reference.from_metadata(graph.metadata, path)
    entry = CacheEntry(graph.model.SerializeToString(), version, gpu)

    def start(plan: bytes) -> TensorRTEngine:
        engine = TensorRTEngine(plan, graph.info)
        reference.vouch_for(engine)
        return engine

    cached = entry.read()
    if cached is not None:
        try:
            return start(cached)
        except BackendError as error:
            _log.warning("building the TensorRT engine again, because the cached one failed: %s", error)
    with entry.building():
        # Another process may have built it while this one waited.
        newest = entry.read()
        if newest is not None and newest != cached:
            return start(newest)
        engine = start(build_plan(graph))
        entry.write(engine.plan)
        return engine
