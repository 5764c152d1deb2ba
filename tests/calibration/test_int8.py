import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from roombox.commands.main import main
from roombox.comparison.samples import DEMO_CLIP, sample_frames
from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.models import find_model
from roombox.engines.reference import Reference
from roombox_calibration import int8
from roombox_calibration.int8_graph import convolutions
from roombox_calibration.int8_ranges import Activation, best_limit, histogram, observe

QUICKLY = ["--count", "12", "--threads", "1"]


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    """The whole command, in a process that cannot import torch."""
    output = tmp_path_factory.mktemp("int8") / "model.onnx"
    script = "import sys; sys.modules['torch'] = None; from roombox.commands.main import main; sys.exit(main())"
    arguments = ["calibrate", "int8", str(DEMO_CLIP), "--output", str(output), *QUICKLY]
    return output, subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)


def test_calibration_reports_and_writes_a_model_that_runs(calibrated):
    output, report = calibrated
    assert "left in float: " in report and "of pixels change surface" in report
    engine = open_engine(output, "cpu", threads=1)
    assert engine.precision == "int8"
    Reference.from_metadata(Graph.load(output).metadata, output).vouch_for(engine)


def test_the_graph_is_in_the_form_that_tensorrt_takes(calibrated):
    model = onnx.load(calibrated[0])
    onnx.checker.check_model(model, full_check=True)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    rounded = {node.output[0]: node for node in model.graph.node if node.op_type == "DequantizeLinear"}
    for node in rounded.values():
        scale, zero = constants[node.input[1]], constants[node.input[2]]
        assert (scale.dtype, zero.dtype) == (np.float32, np.int8) and (scale > 0).all() and not zero.any()
    layers = [node for node in model.graph.node if node.op_type == "Conv"]
    in_int8 = [node for node in layers if node.input[0] in rounded and node.input[1] in rounded]
    assert len(layers) - len(in_int8) == round(int8.FLOAT_SHARE * len(layers))
    assert all(constants[node.input[2]].dtype == np.float32 for node in in_int8)


def test_a_layer_whose_range_is_ruined_ranks_first(monkeypatch):
    source = Graph.load(find_model("fast"))
    few = dict(list(convolutions(source).items())[:3])
    monkeypatch.setattr(int8, "convolutions", lambda _: few)
    frames = sample_frames([DEMO_CLIP], 1, source.info.input_size)
    activations = observe(source, list(few.values()), frames, 1)
    layer, tensor = list(few.items())[1]
    activations[tensor] = Activation(100 * activations[tensor].scale, activations[tensor].channel_means)
    assert int8.rank_layers(source, activations, frames, 1)[0] == layer


def test_a_degraded_model_is_not_written(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("roombox_calibration.int8_ranges.best_limit", lambda counts: best_limit(counts) / 20)
    output = tmp_path / "model.onnx"
    output.write_text("the last good model")
    assert main(["calibrate", "int8", str(DEMO_CLIP), "-o", str(output), "--float-layers", "0", *QUICKLY]) == 2
    assert "has degraded" in capsys.readouterr().err
    assert output.read_text() == "the last good model"


def test_blank_frames_are_refused(tmp_path, capsys):
    for number in range(12):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((24, 32, 3), (10 * number, 0, 200), np.uint8))
    assert main(["calibrate", "int8", str(tmp_path), "-o", str(tmp_path / "model.onnx"), *QUICKLY]) == 2
    assert "only 0 of the frames are not blank" in capsys.readouterr().err


def test_only_fp32_models_are_calibrated(calibrated, tmp_path, capsys):
    arguments = ["calibrate", "int8", str(DEMO_CLIP), "--model", str(calibrated[0]), *QUICKLY]
    assert main([*arguments, "-o", str(tmp_path / "again.onnx")]) == 2
    assert "calibrate from the fp32 one" in capsys.readouterr().err
    assert main([*arguments, "-o", str(calibrated[0])]) == 2
    assert "would overwrite" in capsys.readouterr().err


def test_the_range_covers_even_values_but_clips_a_rare_outlier():
    even = np.random.default_rng(0).uniform(-3, 3, 4_000_000).astype(np.float32)
    assert best_limit(histogram(even)) == pytest.approx(3, rel=0.04)
    assert 3 < best_limit(histogram(np.append(even, np.float32(30)))) < 6
    assert best_limit(histogram(np.zeros(9, np.float32))) > 0
