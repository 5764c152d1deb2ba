import sys
from types import SimpleNamespace

import pytest

from roombox.commands.main import main
from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.models import PRECISIONS
from roombox.engines.onnx_runtime import open_cpu
from roombox_export import conversion


@pytest.fixture(autouse=True)
def quick_and_without_torch(monkeypatch):
    monkeypatch.setattr(conversion, "_CHECK_FRAMES", 2)
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "onnxscript", None)


def export(*arguments):
    return main(["export", "--threads", "1", *map(str, arguments)])


@pytest.mark.parametrize("precision", PRECISIONS)
def test_fast_exports_at_each_precision(tmp_path, capsys, precision):
    assert export("--precision", precision, "--output", tmp_path / "model.onnx") == 0
    assert "on 2 frames the maps differ by" in capsys.readouterr().out
    assert open_engine(tmp_path / "model.onnx", "cpu", threads=1).precision == precision


def test_int8_is_calibrated_on_the_frames_given(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(conversion, "_CALIBRATION_FRAMES", 12)
    monkeypatch.setattr("roombox_calibration.int8.rank_layers", lambda *_: pytest.fail("not needed"))
    monkeypatch.setattr("roombox_calibration.int8.FLOAT_SHARE", 0)
    assert export("--precision", "int8", "--frames", conversion.DEMO_CLIP, "--output", tmp_path / "model.onnx") == 0
    # Layers that read a pooled summary are never quantized.
    assert "left in float: decoder.summary.1, decoder.summary.3, recogniser.kinds." in capsys.readouterr().out
    assert Graph.load(tmp_path / "model.onnx").info.precision == "int8"


def test_a_conversion_that_changes_the_maps_is_not_written(tmp_path, monkeypatch, capsys):
    to_half = Graph.to_half

    def with_a_layer_lost(graph):
        half = to_half(graph)
        next(node for node in half.model.graph.node if node.op_type == "Relu").op_type = "Neg"
        return half

    monkeypatch.setattr(Graph, "to_half", with_a_layer_lost)
    assert export("--precision", "fp16", "--output", tmp_path / "model.onnx") == 2
    assert "fp16 model has degraded" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("bias", "exit_code"), [(0, 0), (0.1, 2)])
def test_an_engine_is_written_only_if_it_agrees_with_the_cpu(tmp_path, monkeypatch, bias, exit_code):
    def stand_in(path, precision):
        cpu = open_cpu(path, precision, 1)
        return SimpleNamespace(infer=lambda frame: cpu.infer(frame) + bias, precision="fp16", plan=b"plan", close=int)

    monkeypatch.setattr(conversion, "open_tensorrt", stand_in)
    assert export("--output", tmp_path / "fast.engine") == exit_code
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ([] if exit_code else [b"plan"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "add --output"),
        (["--output", "model.txt"], "end its name with .onnx or .engine"),
        (["--model", "a.onnx", "--output", "a.onnx"], "would overwrite"),
        (["--model", "absent.onnx", "--output", "a.onnx"], "absent.onnx is not a file"),
        (["--model", "weights.safetensors", "--output", "a.onnx"], "`train` extra"),
        (["--output", "a.engine"], "TensorRT is not installed"),
    ],
)
def test_bad_requests_name_the_remedy(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert export(*arguments) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
