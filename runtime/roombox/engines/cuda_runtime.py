"""The few CUDA runtime calls that TensorRT needs round it, with every return code checked."""

import ctypes
import math
from collections.abc import Callable
from contextlib import ExitStack
from types import ModuleType
from typing import Any

import numpy as np

from roombox.errors import BackendError


def _runtime() -> ModuleType:
    try:
        from cuda.bindings import runtime
    except ImportError as error:
        raise BackendError(f"cuda-bindings does not load ({error}): install roombox's `tensorrt` extra") from error
    return runtime


def call(name: str, *arguments: Any) -> Any:
    """The value that a CUDA runtime function gives, if any."""
    remedy = "Run `roombox doctor` to check the GPU and its driver"
    runtime = _runtime()
    try:
        status, *values = getattr(runtime, name)(*arguments)
    except RuntimeError as error:  # Some versions raise when the driver's library is missing.
        raise BackendError(f"{name} failed: {error}. {remedy}") from error
    if status != runtime.cudaError_t.cudaSuccess:
        raise BackendError(f"{name} failed with {status.name}. {remedy}")
    return values[0] if values else None


def driver_version() -> tuple[int, int] | None:
    """The newest CUDA that the driver supports; None where there is no driver."""
    version = call("cudaDriverGetVersion")
    return (version // 1000, version % 1000 // 10) if version else None


def gpu_name() -> str:
    """The current GPU, with what sets apart boards of one name: every Orin is called "Orin"."""
    if driver_version() is None:
        raise BackendError('there is no NVIDIA driver here: install one, or use backend "cpu"')
    gpu = call("cudaGetDeviceProperties", call("cudaGetDevice"))
    return f"{gpu.name.decode().rstrip(chr(0))} (compute {gpu.major}.{gpu.minor}, {gpu.multiProcessorCount} SMs)"


class Stream:
    """A CUDA stream, and the buffers and graphs used on it. `close` frees them all."""

    def __init__(self) -> None:
        self._owned = ExitStack()
        # Non-blocking, so that the host program's work on the default stream never holds ours up.
        self.handle = call("cudaStreamCreateWithFlags", _runtime().cudaStreamNonBlocking)
        self._owned.callback(call, "cudaStreamDestroy", self.handle)

    def pinned_array(self, shape: tuple[int, ...], dtype: type) -> np.ndarray:
        """Zeros in page-locked host memory. The array must not be touched after `close`."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        address = call("cudaMallocHost", size)
        self._owned.callback(call, "cudaFreeHost", address)
        array: np.ndarray = np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address)).view(dtype)
        array.fill(0)
        return array.reshape(shape)

    def device_twin(self, array: np.ndarray) -> int:
        """The address of as much GPU memory as the array takes."""
        address = call("cudaMalloc", array.nbytes)
        self._owned.callback(call, "cudaFree", address)
        return address

    def upload(self, array: np.ndarray, address: int) -> None:
        kind = _runtime().cudaMemcpyKind.cudaMemcpyHostToDevice
        call("cudaMemcpyAsync", address, array.ctypes.data, array.nbytes, kind, self.handle)

    def download(self, address: int, array: np.ndarray) -> None:
        kind = _runtime().cudaMemcpyKind.cudaMemcpyDeviceToHost
        call("cudaMemcpyAsync", array.ctypes.data, address, array.nbytes, kind, self.handle)

    def record(self, enqueue: Callable[[], None]) -> Any:
        """A CUDA graph of the work that `enqueue` puts on this stream."""
        # The first run may allocate and load kernels, which a capture forbids.
        enqueue()
        call("cudaStreamSynchronize", self.handle)
        # Thread-local, so that the host program's other threads may go on using CUDA meanwhile.
        call("cudaStreamBeginCapture", self.handle, _runtime().cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal)
        try:
            enqueue()
        finally:
            recording = call("cudaStreamEndCapture", self.handle)
            self._owned.callback(call, "cudaGraphDestroy", recording)
        graph = call("cudaGraphInstantiate", recording, 0)
        self._owned.callback(call, "cudaGraphExecDestroy", graph)
        return graph

    def replay(self, graph: Any) -> None:
        """Run a recorded graph to its end."""
        call("cudaGraphLaunch", graph, self.handle)
        call("cudaStreamSynchronize", self.handle)

    def close(self) -> None:
        self._owned.close()
