import logging
import os
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.onnx_runtime import cpu_session
from roombox.errors import BackendError, InputError, ModelError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@pytest.fixture(autouse=True)
def no_gpu_libraries(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CPU])


@pytest.fixture
def claimed_cuda(monkeypatch):
    """ONNX Runtime lists CUDA, as its GPU package always does, but computes on the CPU."""

    class Session(onnxruntime.InferenceSession):
        reported, bias = CPU, 0

        def __init__(self, model, options, providers, **settings):
            if providers == [CUDA]:
                print("EP Error: falling back")
            super().__init__(model, options, providers=[CPU], **settings)

        def get_providers(self):
            return [self.reported]

        def run(self, *arguments):
            return [maps + self.bias for maps in super().run(*arguments)]

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    return Session


def test_auto_says_that_it_took_the_cpu_but_does_not_warn(tiny_model, caplog):
    caplog.set_level(logging.INFO, "roombox")
    engine = open_engine(tiny_model, threads=1)
    assert (engine.backend, engine.precision) == ("cpu", "fp32")
    assert [(record.levelname, record.message) for record in caplog.records] == [("INFO", "running on cpu at fp32")]


@pytest.mark.parametrize(("backend", "remedy"), [("tensorrt", "`tensorrt` extra"), ("cuda", "onnxruntime-gpu")])
def test_a_named_backend_that_is_missing_is_an_error(tiny_model, backend, remedy):
    with pytest.raises(BackendError, match=remedy):
        open_engine(tiny_model, backend)


def test_onnx_runtimes_quiet_fall_back_is_caught(tiny_model, claimed_cuda, caplog, capsys):
    with pytest.raises(BackendError, match="cannot load its CUDA provider"):
        open_engine(tiny_model, "cuda", threads=1)
    assert open_engine(tiny_model, threads=1).backend == "cpu"
    assert "running on cpu, because cuda cannot run" in caplog.text
    assert not capsys.readouterr().out


def test_cuda_defaults_to_fp16_and_must_reproduce_the_reference(tiny_model, claimed_cuda):
    claimed_cuda.reported = CUDA
    engine = open_engine(tiny_model, threads=1)
    assert (engine.backend, engine.precision) == ("cuda", "fp16")
    claimed_cuda.bias = 0.1
    with pytest.raises(BackendError, match="wrong maps"):
        open_engine(tiny_model, "cuda", threads=1)


def test_with_no_backend_the_error_lists_each_remedy(tiny_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(BackendError, match=r"tensorrt: .*extra.*\n.*cuda: .*\n.*cpu: .*install onnxruntime "):
        open_engine(tiny_model)


def test_fp16_is_derived_from_the_fp32_file(tiny_model, frames):
    half = Graph.load(tiny_model, "fp16").model
    onnx.checker.check_model(half, full_check=True)
    inside = onnx.shape_inference.infer_shapes(half).graph.value_info
    assert {tensor.type.tensor_type.elem_type for tensor in inside} == {onnx.TensorProto.FLOAT16}
    full, narrow = (open_engine(tiny_model, "cpu", precision, 1).infer(frames[1]) for precision in ("fp32", "fp16"))
    assert narrow.dtype == np.float32
    np.testing.assert_allclose(narrow, full, atol=2e-3)


def test_a_precision_that_the_file_cannot_give_is_an_error(tiny_model):
    with pytest.raises(ModelError, match="roombox calibrate int8"):
        open_engine(tiny_model, precision="int8")
    Graph.load(tiny_model, "fp16").save(tiny_model)
    assert open_engine(tiny_model, threads=1).precision == "fp16"
    with pytest.raises(ModelError, match="cannot run at fp32"):
        open_engine(tiny_model, precision="fp32")


@pytest.mark.parametrize("precision", ["auto", "fp16"])
@pytest.mark.parametrize("length", [0, 200])
def test_a_damaged_file_is_named(tiny_model, precision, length):
    tiny_model.write_bytes(tiny_model.read_bytes()[:length])
    with pytest.raises(ModelError, match=r"tiny\.onnx is damaged"):
        open_engine(tiny_model, precision=precision)


@pytest.mark.parametrize("precision", ["auto", "fp16"])
@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("pthread_create failed"), Exception("std::bad_alloc")])
def test_a_lack_of_memory_or_threads_is_not_blamed_on_the_model(tiny_model, monkeypatch, capsys, precision, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(onnxruntime.InferenceSession, "_create_inference_session", fail)
    with pytest.raises(BackendError, match=f"cannot start .* on the CPU: {str(error) or 'MemoryError'}"):
        open_engine(tiny_model, "cpu", precision, 1)
    assert not capsys.readouterr().out


def test_a_model_that_is_too_new_is_not_called_damaged(tiny_model):
    model = onnx.load(tiny_model)
    model.opset_import[0].version = 99
    onnx.save(model, tiny_model)
    with pytest.raises(BackendError, match=r"(?i)opset 99.*upgrade onnxruntime"):
        open_engine(tiny_model, "cpu", threads=1)
    model.ir_version = 99
    onnx.save(model, tiny_model)
    with pytest.raises(ModelError, match="too new: upgrade onnx"):
        open_engine(tiny_model, "cpu", threads=1)


def test_a_file_that_cannot_be_read_is_not_called_damaged(tmp_path):
    with pytest.raises(ModelError, match=r"cannot read .*: No such file"):
        cpu_session(tmp_path / "gone.onnx", tmp_path / "gone.onnx", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse names that are not UTF-8")
@pytest.mark.parametrize("name", ["model.ort", os.fsdecode(b"mod\xe8le.onnx")], ids=ascii)
def test_a_model_opens_whatever_its_name(tiny_model, name):
    assert open_engine(tiny_model.rename(tiny_model.with_name(name)), "cpu", threads=1).input_size == (16, 12)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.parametrize("child", ["pass", "engine.close()", "assert np.allclose(engine.infer(frame), maps)"])
def test_a_forked_child_can_use_an_engine_with_threads_and_exits(child):
    script = f"""
import os, signal, sys
import numpy as np
from roombox.engines.choose import open_engine
engine = open_engine(backend="cpu", threads=3)
frame = np.zeros((*engine.input_size[::-1], 3), np.uint8)
maps = engine.infer(frame)
if not os.fork():
    signal.alarm(30)
    {child}
    sys.exit()
print(os.wait()[1], np.allclose(engine.infer(frame), maps))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "True"]


def test_someone_elses_onnx_file_is_named(tiny_model):
    model = onnx.load(tiny_model)
    del model.metadata_props[:]
    onnx.save(model, tiny_model)
    with pytest.raises(ModelError, match="not a roombox model"):
        open_engine(tiny_model)


@pytest.mark.parametrize(
    "option",
    [{"backend": "gpu"}, {"precision": "fp8"}, {"model": None}, *({"threads": n} for n in (0, 1.5, 2**40))],
    ids=str,
)
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        open_engine(**option)


def test_a_closed_engine_says_so(tiny_model, frames):
    engine = open_engine(tiny_model, threads=1)
    engine.close()
    engine.close()
    with pytest.raises(BackendError, match="closed"):
        engine.infer(frames[0])


def test_the_cpu_path_loads_nothing_heavy():
    script = (
        "import sys; sys.modules['tensorrt'] = None; at_start = set(sys.modules);"
        "import roombox; roombox.Tracker(backend='cpu', threads=1);"
        "print({'onnx', 'torch', 'cuda', 'filelock', 'scipy'} & sys.modules.keys() - at_start)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
