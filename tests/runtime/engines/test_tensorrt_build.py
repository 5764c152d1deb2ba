"""Real engines from the shipped model, through our build code. Running them takes a GPU: see test_on_a_gpu.py."""

import pytest

from roombox.engines.graph import Graph
from roombox.engines.models import PRECISIONS, find_model
from roombox.engines.tensorrt_build import build_plan
from roombox.errors import BackendError


def test_the_shipped_model_builds_at_each_precision_with_visible_progress(tensorrt_rtx, capsys):
    sizes = []
    for precision in PRECISIONS:
        sizes.append(len(build_plan(Graph.load_for_gpu(find_model("fast", precision), precision))))
        printed = capsys.readouterr()
        assert f"Building the {precision} TensorRT engine" in printed.err
        assert ": 0 steps" not in printed.err.split("\r")[-1]
        assert not printed.out
    assert min(sizes) > 1e6
    assert sizes[1] < 0.7 * sizes[0], "the FP16 plan should hold its weights at half the width"


def test_a_graph_that_tensorrt_rejects_is_an_error_with_its_reason(tensorrt_rtx, tiny_model):
    graph = Graph.load_for_gpu(tiny_model, "auto")
    graph.model.graph.node[2].op_type = "NoSuchLayer"
    with pytest.raises(BackendError, match=r"cannot read .*tiny.onnx at fp16: .+ Use fp32"):
        build_plan(graph)
