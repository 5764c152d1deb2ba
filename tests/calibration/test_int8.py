import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from roombox.commands.main import main
from roombox.comparison.samples import DEMO_CLIP, sample_frames
from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.models import ModelInfo, find_model
from roombox.engines.onnx_runtime import run_on_cpu
from roombox.engines.reference import TOLERANCES, Reference, map_difference
from roombox_calibration import int8
from roombox_calibration.int8_graph import convolutions, pooled_layers, quantized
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
    pooled = len(pooled_layers(Graph.load(find_model("fast"))))
    assert pooled and len(layers) - len(in_int8) == pooled + round(int8.FLOAT_SHARE * (len(layers) - pooled))
    assert all(constants[node.input[2]].dtype == np.float32 for node in in_int8)


def test_a_network_with_many_channels_and_heads_quantizes_and_halves(tmp_path):
    model = parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18]>
        heads (uint8[1, 6, 8, 3] frame) => (float[1, 6, 8, 24] maps)
        <int64[2] plane = {2, 3}, int64[4] whole = {1, 4, 6, 8}> {
            pixels = Cast <to = 1> (frame)
            planes = Transpose <perm = [0, 3, 1, 2]> (pixels)
            features = Conv(planes, stem)
            a = Conv(features, first)
            b = Conv(features, second)
            mean = ReduceMean(features, plane)
            c = Conv(mean, classifier)
            edges = Softmax <axis = 1> (a)
            classes = Softmax <axis = 1> (b)
            kind = Sigmoid(c)
            kinds = Expand(kind, whole)
            joined = Concat <axis = 1> (edges, classes, kinds)
            maps = Transpose <perm = [0, 2, 3, 1]> (joined)
        }
    """)
    rng = np.random.default_rng(0)
    for name, shape in {"stem": (8, 3), "first": (4, 8), "second": (16, 8), "classifier": (4, 8)}.items():
        kernel = rng.normal(0, 0.004 if name == "stem" else 0.5, (*shape, 1, 1)).astype(np.float32)
        kernel[0] = 0
        model.graph.initializer.append(numpy_helper.from_array(kernel, name))
    source = Graph(model, tmp_path).with_metadata(ModelInfo((8, 6), "heads").to_metadata())
    assert pooled_layers(source) == ["classifier"]
    frames = list(rng.integers(0, 256, (8, 6, 8, 3), np.uint8))
    full = quantized(source, ["stem", "second"], observe(source, ["planes", "features"], frames, 1))
    half = full.to_half()
    onnx.checker.check_model(half.model, full_check=True)
    scales = [numpy_helper.to_array(tensor) for tensor in half.model.graph.initializer if ".scale" in tensor.name]
    assert len(scales) == 4 and all(scale.dtype == np.float16 and (scale > 0).all() for scale in scales)
    expected = run_on_cpu(source, 1).infer(frames[0])
    for graph in (full, half):
        assert 0 < map_difference(run_on_cpu(graph, 1).infer(frames[0]), expected) < TOLERANCES["int8"] / 3


def test_a_layer_whose_range_is_ruined_ranks_first():
    source = Graph.load(find_model("fast"))
    few = dict(list(convolutions(source).items())[:3])
    frames = sample_frames([DEMO_CLIP], 1, source.info.input_size)
    activations = observe(source, list(few.values()), frames, 1)
    layer, tensor = list(few.items())[1]
    activations[tensor] = Activation(100 * activations[tensor].scale, activations[tensor].channel_means)
    assert int8.rank_layers(source, list(few), activations, frames, 1)[0] == layer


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
