"""The few CUDA runtime calls that TensorRT needs round it, with every return code checked."""

import ctypes
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType
from typing import Any

import numpy as np

from roombox.errors import BackendError

_log = logging.getLogger(__name__)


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


def current_device() -> int | None:
    """This thread's GPU, if there is one."""
    with suppress(BackendError):
        return call("cudaGetDevice")
    return None


@contextmanager
def on_device(device: int | None) -> Iterator[None]:
    """Each thread has a current GPU of its own, and a new thread starts on the first."""
    with ExitStack() as restore:
        if device is not None and (before := call("cudaGetDevice")) != device:
            call("cudaSetDevice", device)
            restore.callback(call, "cudaSetDevice", before)
        yield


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

    def record(self, enqueue: Callable[[], None]) -> Callable[[], None]:
        """A call that does the work of `enqueue` to its end: as one CUDA graph, unless it cannot be captured."""
        device = call("cudaGetDevice")

        def run_plainly() -> None:
            with on_device(device):
                enqueue()
                call("cudaStreamSynchronize", self.handle)

        def replay() -> None:
            call("cudaGraphLaunch", graph, self.handle)
            call("cudaStreamSynchronize", self.handle)

        # The first run may allocate and load kernels, which a capture forbids.
        run_plainly()
        try:
            graph = self._capture(enqueue)
        except BackendError as error:
            # As text: a handler that kept the error would keep the engine too, through its traceback.
            _log.warning("running TensorRT without a CUDA graph, which is slower: %s", str(error))
            # Or TensorRT's next check would find the capture's error, and take it for its own.
            _runtime().cudaGetLastError()
            return run_plainly
        return replay

    def _capture(self, enqueue: Callable[[], None]) -> Any:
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

    def close(self) -> None:
        self._owned.close()
