"""Real engines from the shipped model, through our build code. Running them takes a GPU: see test_on_a_gpu.py."""

import signal
import threading

import pytest

from roombox.engines import tensorrt_build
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


def test_int8_builds_with_its_float_layers_in_fp16(tensorrt_rtx):
    assert len(build_plan(Graph.load(find_model("fast", "int8")).to_half())) > 1e6


@pytest.mark.parametrize(("number", "stop"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_a_signal_stops_a_build(tensorrt_rtx, monkeypatch, request, number, stop):
    def handle(*_):
        raise stop

    def monitor(tensorrt, progress, cancelled):
        def update(count=1):
            steps.append(count)
            if count and sum(steps) == 1:
                signal.raise_signal(number)
                cancelled.wait(30)

        monkeypatch.setattr(progress, "update", update)
        return real_monitor(tensorrt, progress, cancelled)

    steps, real_monitor, before = [], tensorrt_build._monitor, signal.signal(number, handle)
    request.addfinalizer(lambda: signal.signal(number, before))
    monkeypatch.setattr(tensorrt_build, "_monitor", monitor)
    with pytest.raises(stop):
        build_plan(Graph.load_for_gpu(find_model("fast"), "auto"))
    assert 1 <= sum(steps) < 20, "a whole build takes hundreds of steps"
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("roombox-build")]


def test_a_graph_that_tensorrt_rejects_is_an_error_with_its_reason(tensorrt_rtx, tiny_model):
    graph = Graph.load_for_gpu(tiny_model, "auto")
    graph.model.graph.node[2].op_type = "NoSuchLayer"
    with pytest.raises(BackendError, match=r"cannot read .*tiny.onnx at fp16: .+ Use fp32"):
        build_plan(graph)
