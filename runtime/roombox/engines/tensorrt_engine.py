"""The native TensorRT engine. It needs no ONNX Runtime."""

import logging
import os
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from roombox.engines.contract import ClosedError, CudaStartError, ForkedError
from roombox.engines.cuda_runtime import Stream, gpu_name
from roombox.engines.forks import never_free_in_a_child
from roombox.engines.models import INPUT_NAME, OUTPUT_NAME, ModelInfo
from roombox.engines.reference import Reference
from roombox.engines.tensorrt_cache import CacheEntry
from roombox.engines.tensorrt_library import create, import_tensorrt, tensorrt_logger
from roombox.errors import BackendError, ModelError

_log = logging.getLogger(__name__)


class TensorRTEngine:
    """Everything is allocated once. A frame costs one CUDA graph launch: upload, network and download."""

    backend = "tensorrt"

    def __init__(self, plan: bytes, info: ModelInfo) -> None:
        self.plan, self.input_size, self.precision = plan, info.input_size, info.precision
        self._lock, self._process = threading.Lock(), os.getpid()
        tensorrt = import_tensorrt()
        runtime = create(tensorrt.Runtime, tensorrt_logger(tensorrt))
        engine = runtime.deserialize_cuda_engine(plan)
        context = None if engine is None else engine.create_execution_context()
        if context is None:
            raise BackendError("TensorRT cannot load its engine; it logged why. Check that the GPU has memory free")
        self._stream, self._parents_first = Stream(), [runtime, engine, context]
        self._release = weakref.finalize(self, _release, self._stream, self._parents_first)
        never_free_in_a_child(self)
        # At exit another thread may still be using the buffers, and the driver frees them anyway.
        self._release.atexit = False
        try:
            self._frame = self._stream.pinned_array(tuple(engine.get_tensor_shape(INPUT_NAME))[1:], np.uint8)
            self._maps = self._stream.pinned_array(tuple(engine.get_tensor_shape(OUTPUT_NAME))[1:], np.float32)
            self._run = self._record(context)
        except BaseException:
            self.close()
            raise

    def _record(self, context: Any) -> Callable[[], None]:
        # `enqueue` is kept, and must hold neither the engine nor the context: that would put off their release.
        stream, host_frame, host_maps, parents_first = self._stream, self._frame, self._maps, self._parents_first
        frame, maps = stream.device_twin(host_frame), stream.device_twin(host_maps)
        if not (context.set_tensor_address(INPUT_NAME, frame) and context.set_tensor_address(OUTPUT_NAME, maps)):
            raise BackendError("TensorRT refused its buffers; it logged why. Run `roombox doctor`")

        def enqueue() -> None:
            stream.upload(host_frame, frame)
            if not parents_first[-1].execute_async_v3(int(stream.handle)):
                raise BackendError("TensorRT could not run its engine; it logged why. Run `roombox doctor`")
            stream.download(maps, host_maps)

        return stream.record(enqueue)

    def infer(self, frame: np.ndarray) -> np.ndarray:
        if self._process != os.getpid():
            raise ForkedError
        with self._lock:
            if not self._release.alive:
                raise ClosedError
            np.copyto(self._frame, frame, casting="no")
            self._run()
            return self._maps.copy()

    def close(self) -> None:
        if self._process == os.getpid():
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

    def build() -> TensorRTEngine:
        if graph.info.precision == "int8":
            # Not every TensorRT takes FP16 scales on every GPU: 10.16 has refused them on an Orin.
            try:
                return start(build_plan(graph.to_half()))
            except CudaStartError:
                raise
            except (BackendError, ModelError) as error:
                _log.warning("building the int8 engine again, with its float layers in fp32, not fp16: %s", error)
        return start(build_plan(graph))

    cached = entry.read()
    if cached is not None:
        try:
            return start(cached)
        except CudaStartError:
            raise
        except BackendError as error:
            _log.warning("building the TensorRT engine again, because the cached one failed: %s", error)
    with entry.building():
        # Another process may have built it while this one waited.
        newest = entry.read()
        if newest is not None and newest != cached:
            return start(newest)
        engine = build()
        entry.write(engine.plan)
        return engine
