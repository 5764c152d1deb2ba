"""Our buffers, cache and checks, over stand-ins for CUDA and TensorRT. Nothing here runs on a GPU."""

import ctypes
import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier
from types import ModuleType, SimpleNamespace

import numpy as np
import onnx
import pytest

from roombox.commands.main import main
from roombox.engines import cuda_runtime, tensorrt_build
from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.models import find_model
from roombox.engines.onnx_runtime import cpu_session
from roombox.engines.tensorrt_build import build_plan
from roombox.engines.tensorrt_cache import CacheEntry
from roombox.errors import BackendError, ModelError

bindings = pytest.importorskip("cuda.bindings.runtime")
NO_DRIVER = bindings.cudaDriverGetVersion()[1] == 0
CAPTURE_CALLS = ["cudaStreamBeginCapture", "cudaStreamEndCapture", "cudaGraphInstantiate"]


class FakeCuda:
    """Work waits on the stream until it is synchronized. With no driver, the real bindings check every argument."""

    def __init__(self):
        self.calls, self.held, self.queued = [], {}, []
        self.capture = self.failing = None
        self.device = 0
        self.gpu = SimpleNamespace(name=b"Orin", major=8, minor=7, multiProcessorCount=16)

    def __getattr__(self, name):
        real = getattr(bindings, name)
        if isinstance(real, type) or not callable(real):
            return real

        def function(*arguments):
            if NO_DRIVER:
                real(*arguments)
            self.calls.append(name)
            if name == self.failing:
                self.capture = None if name == "cudaStreamEndCapture" else self.capture
                self.queued.clear()
                return bindings.cudaError_t.cudaErrorUnknown, None
            return bindings.cudaError_t.cudaSuccess, self.perform(name, *arguments)

        return function

    def perform(self, name, *arguments):
        match name:
            case "cudaDriverGetVersion":
                return 12060
            case "cudaGetDevice":
                return self.device
            case "cudaSetDevice":
                self.device = arguments[0]
            case "cudaGetLastError":
                pass
            case "cudaGetDeviceProperties":
                return self.gpu
            case "cudaStreamCreateWithFlags":
                return bindings.cudaStream_t(self.hold(None))
            case "cudaMalloc" | "cudaMallocHost":
                assert self.capture is None
                memory = ctypes.create_string_buffer(arguments[0])
                return self.hold(memory, ctypes.addressof(memory))
            case "cudaFree" | "cudaFreeHost" | "cudaStreamDestroy" | "cudaGraphDestroy" | "cudaGraphExecDestroy":
                del self.held[int(arguments[0])]
            case "cudaMemcpyAsync":
                target, origin, size = arguments[:3]
                assert len(self.held[target]) == len(self.held[origin]) == size
                self.enqueue(lambda: ctypes.memmove(target, origin, size))
            case "cudaStreamBeginCapture":
                self.capture = []
            case "cudaStreamEndCapture":
                work, self.capture = self.capture, None
                return bindings.cudaGraph_t(self.hold(work))
            case "cudaGraphInstantiate":
                return bindings.cudaGraphExec_t(self.hold(self.held[int(arguments[0])]))
            case "cudaGraphLaunch":
                self.queued += self.held[int(arguments[0])]
            case "cudaStreamSynchronize":
                assert self.capture is None
                while self.queued:
                    self.queued.pop(0)()
            case _:
                raise AssertionError(f"unexpected {name}")

    def hold(self, resource, handle=None):
        handle = handle or len(self.calls)
        self.held[handle] = resource
        return handle

    def enqueue(self, work):
        (self.queued if self.capture is None else self.capture).append(work)


class FakeTensorRT(ModuleType):
    """A plan is the build's number, the bias that the build wrongly adds, and the ONNX graph for the CPU to run."""

    __version__ = "10.3.0"
    ILogger = object

    def __init__(self, cuda):
        super().__init__("tensorrt")
        self.cuda, self.builds, self.bias, self.oldest_loadable = cuda, 0, 0, 0
        self.capturable = True

    def build(self, graph):
        self.builds += 1
        return np.float32([self.builds, self.bias]).tobytes() + graph.model.SerializeToString()

    def Runtime(self, logger):
        return SimpleNamespace(deserialize_cuda_engine=self.load)

    def load(self, plan):
        number, bias = np.frombuffer(plan[:8], np.float32)
        if number < self.oldest_loadable:
            return None
        session, memory = cpu_session(plan[8:], Path("plan"), 1), {}
        shapes = {tensor.name: tensor.shape for tensor in (*session.get_inputs(), *session.get_outputs())}

        def compute():
            frame = np.frombuffer(memory["frame"], np.uint8).reshape(shapes["frame"])
            memory["maps"].raw = (session.run(None, {"frame": frame})[0] + bias).tobytes()

        def execute(stream):
            self.cuda.enqueue(compute)
            return stream in self.cuda.held and (self.capturable or self.cuda.capture is None)

        context = SimpleNamespace(
            set_tensor_address=lambda name, address: memory.update({name: self.cuda.held[address]}) or True,
            execute_async_v3=execute,
        )
        return SimpleNamespace(create_execution_context=lambda: context, get_tensor_shape=shapes.get)


@pytest.fixture
def cuda(monkeypatch):
    fake = FakeCuda()
    monkeypatch.setattr(cuda_runtime, "_runtime", lambda: fake)
    return fake


@pytest.fixture
def tensorrt(cuda, monkeypatch):
    fake = FakeTensorRT(cuda)
    monkeypatch.setitem(sys.modules, "tensorrt", fake)
    monkeypatch.setattr(tensorrt_build, "build_plan", fake.build)
    return fake


def plans(cache):
    return list(cache.glob("tensorrt/*.cached-plan"))


def test_auto_takes_tensorrt_at_fp16_without_onnx_runtime(tiny_model, tensorrt, monkeypatch):
    session = cpu_session(tiny_model, tiny_model, 1)
    monkeypatch.setitem(globals(), "cpu_session", lambda *_: session)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    engine = open_engine(tiny_model)
    assert (engine.backend, engine.precision, engine.input_size) == ("tensorrt", "fp16", (16, 12))
    engine.close()


def test_a_frame_costs_one_launch_and_gives_maps_of_its_own(tiny_model, frames, tensorrt, cuda):
    engine, cpu = open_engine(tiny_model, "tensorrt", "fp32"), open_engine(tiny_model, "cpu", threads=1)
    cuda.calls.clear()
    with ThreadPoolExecutor(4) as pool:
        maps = list(pool.map(engine.infer, list(frames) * 10))
    assert cuda.calls == ["cudaGraphLaunch", "cudaStreamSynchronize"] * 40
    engine.close()
    np.testing.assert_allclose(maps, [cpu.infer(frame) for frame in frames] * 10, atol=1e-6)


def test_closing_or_dropping_an_engine_frees_everything(tiny_model, frames, tensorrt, cuda):
    engine = open_engine(tiny_model, "tensorrt")
    assert cuda.held
    engine.close()
    engine.close()
    assert not cuda.held
    with pytest.raises(BackendError, match="closed"):
        engine.infer(frames[0])
    open_engine(tiny_model, "tensorrt")
    gc.collect()
    assert not cuda.held


def test_any_failing_cuda_call_is_an_error_and_leaks_nothing(tiny_model, tensorrt, cuda):
    engine = open_engine(tiny_model, "tensorrt")
    names = set(cuda.calls) - set(CAPTURE_CALLS)
    engine.close()
    assert len(names) > 8
    for cuda.failing in names:
        with pytest.raises(BackendError, match=f"{cuda.failing} failed with cudaErrorUnknown"):
            open_engine(tiny_model, "tensorrt")
        assert not cuda.held


@pytest.mark.parametrize("failing", [*CAPTURE_CALLS, "execute_async_v3"])
def test_where_no_graph_can_be_captured_frames_are_enqueued(tiny_model, frames, tensorrt, cuda, caplog, failing):
    cuda.failing, tensorrt.capturable = failing, failing in CAPTURE_CALLS
    engine, cpu = open_engine(tiny_model, "tensorrt", "fp32"), open_engine(tiny_model, "cpu", threads=1)
    np.testing.assert_allclose(list(map(engine.infer, frames)), list(map(cpu.infer, frames)), atol=1e-6)
    assert "without a CUDA graph" in caplog.text
    assert "cudaGetLastError" in cuda.calls and "cudaGraphLaunch" not in cuda.calls
    del engine
    assert not cuda.held


def test_plain_enqueues_go_to_the_engines_gpu_from_any_thread(tiny_model, frames, tensorrt, cuda, monkeypatch):
    cuda.device, tensorrt.capturable = 1, False
    engine, devices = open_engine(tiny_model, "tensorrt"), []
    cuda.device = 0
    monkeypatch.setattr(cuda, "enqueue", lambda _: devices.append(cuda.device))
    engine.infer(frames[0])
    engine.close()
    assert (devices, cuda.device) == ([1, 1, 1], 0)


def test_a_forked_child_is_told_and_leaves_the_gpu_alone(tiny_model, frames, tensorrt, cuda, monkeypatch):
    engine = open_engine(tiny_model, "tensorrt")
    cuda.calls.clear()
    with monkeypatch.context() as child:
        child.setattr(os, "getpid", lambda: 0)
        with pytest.raises(BackendError, match=r"fork.*spawn"):
            engine.infer(frames[0])
        engine.close()
    assert not cuda.calls
    engine.close()


@pytest.mark.parametrize("cached", [False, True], ids=["Builder", "Runtime"])
def test_a_tensorrt_that_cannot_start_cuda_is_passed_over(tiny_model, tensorrt, monkeypatch, caplog, capsys, cached):
    def null(logger):
        raise TypeError("pybind11::init(): factory function returned nullptr")

    if cached:
        open_engine(tiny_model, "tensorrt").close()
    tensorrt.Builder = tensorrt.Runtime = null
    monkeypatch.setattr(tensorrt_build, "build_plan", build_plan)
    assert open_engine(tiny_model, threads=1).backend != "tensorrt"
    assert "cannot start CUDA" in caplog.text and "again" not in caplog.text
    assert main(["doctor", "--model", str(tiny_model)]) == 0
    assert "- tensorrt: does not run. TensorRT cannot start CUDA" in capsys.readouterr().out


@pytest.mark.parametrize("fault", [None, "refused", "wrong maps"])
def test_int8_has_its_float_layers_in_fp16_if_that_works(tensorrt, monkeypatch, caplog, fault):
    def build(graph):
        half = any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in graph.model.graph.initializer)
        tried.append("fp16" if half else "fp32")
        if half and fault == "refused":
            raise BackendError("TensorRT could not build it")
        tensorrt.bias = float(half and fault == "wrong maps")
        return tensorrt.build(graph)

    tried = []
    monkeypatch.setattr(tensorrt_build, "build_plan", build)
    for _ in range(2):
        engine = open_engine(find_model("fast", "int8"), "tensorrt")
        engine.close()
    assert engine.precision == "int8"
    assert tried == (["fp16", "fp32"] if fault else ["fp16"])
    assert ("float layers in fp32" in caplog.text) == bool(fault)


def test_the_cache_is_keyed_by_model_precision_version_and_gpu(tiny_model, tensorrt, cuda):
    def builds_after_opening(precision="auto"):
        open_engine(tiny_model, "tensorrt", precision).close()
        return tensorrt.builds

    assert [builds_after_opening(), builds_after_opening("fp16"), builds_after_opening("fp32")] == [1, 1, 2]
    tensorrt.__version__ = "10.16.0"
    assert builds_after_opening() == 3
    cuda.gpu.multiProcessorCount = 8
    assert builds_after_opening() == 4
    Graph.load(tiny_model).with_metadata({"trained": "again"}).save(tiny_model)
    assert [builds_after_opening(), builds_after_opening()] == [5, 5]


@pytest.mark.parametrize("harm", ["emptied", "cut", "flipped", "stale"])
def test_a_damaged_or_stale_entry_is_rebuilt(tiny_model, tensorrt, cache, harm):
    open_engine(tiny_model, "tensorrt").close()
    [path] = plans(cache)
    whole = path.read_bytes()
    flipped = whole[:36] + bytes([whole[36] ^ 1]) + whole[37:]
    path.write_bytes({"emptied": b"", "cut": whole[:-9], "flipped": flipped, "stale": whole}[harm])
    tensorrt.oldest_loadable = 2 if harm == "stale" else 0
    for _ in range(2):
        open_engine(tiny_model, "tensorrt").close()
    assert tensorrt.builds == 2


@pytest.mark.parametrize("bias", [0.1, np.nan])
def test_a_build_that_gives_wrong_maps_is_refused_and_not_kept(tiny_model, tensorrt, cuda, cache, caplog, bias):
    tensorrt.bias = bias
    with pytest.raises(BackendError, match=r"wrong maps at fp16.*fp32"):
        open_engine(tiny_model, "tensorrt")
    assert not plans(cache) and not cuda.held
    assert open_engine(tiny_model, threads=1).backend != "tensorrt"
    assert "tensorrt cannot run" in caplog.text


def test_a_model_with_no_reference_is_not_run(tiny_model, tensorrt):
    Graph.load(tiny_model).with_metadata({"roombox.reference": ""}).save(tiny_model)
    with pytest.raises(ModelError, match=r"no reference output.*roombox export"):
        open_engine(tiny_model, "tensorrt")


def test_two_starts_at_once_build_once(tiny_model, tensorrt, monkeypatch):
    both_missed, building = Barrier(2, timeout=10), CacheEntry.building

    def meet_then_build(entry):
        both_missed.wait()
        return building(entry)

    monkeypatch.setattr(CacheEntry, "building", meet_then_build)
    with ThreadPoolExecutor(2) as pool:
        for engine in list(pool.map(open_engine, [tiny_model] * 2, ["tensorrt"] * 2)):
            engine.close()
    assert tensorrt.builds == 1


def test_a_cache_that_cannot_be_written_names_the_variable(tiny_model, tensorrt, cache):
    cache.write_text("a file, not a folder")
    with pytest.raises(BackendError, match="ROOMBOX_CACHE"):
        open_engine(tiny_model, "tensorrt")


def test_an_old_tensorrt_is_refused(tiny_model, tensorrt):
    tensorrt.__version__ = "8.6.2"
    with pytest.raises(BackendError, match=r"8\.6\.2 is too old.*JetPack 6\.1"):
        open_engine(tiny_model, "tensorrt")
