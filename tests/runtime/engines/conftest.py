import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from roombox.engines.graph import Graph
from roombox.engines.models import ModelInfo
from roombox.engines.onnx_runtime import run_on_cpu
from roombox.engines.reference import Reference


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROOMBOX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def frames():
    return np.random.default_rng(0).integers(0, 256, (4, 12, 16, 3), np.uint8)


@pytest.fixture
def tiny_model(tmp_path, frames):
    """A roombox model of one convolution, 16x12 in and 8x6 out, with its reference output."""
    kernel = np.random.default_rng(1).normal(0, 0.001, (8, 3, 1, 1)).astype(np.float16)
    constants = {"kernel.half": kernel, "scales": np.float32([1, 1, 0.5, 0.5])}
    nodes = [
        helper.make_node("Cast", ["kernel.half"], ["kernel"], to=TensorProto.FLOAT),
        helper.make_node("Cast", ["frame"], ["float"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["float"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("Conv", ["planes", "kernel"], ["features"]),
        helper.make_node("Resize", ["features", "", "scales"], ["small"]),
        helper.make_node("Transpose", ["small"], ["maps"], perm=[0, 2, 3, 1]),
    ]
    network = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("frame", TensorProto.UINT8, [1, 12, 16, 3])],
        [helper.make_tensor_value_info("maps", TensorProto.FLOAT, [1, 6, 8, 8])],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    model = helper.make_model(network, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])
    helper.set_model_props(model, ModelInfo((16, 12), "tiny").to_metadata())
    graph = Graph(model, tmp_path / "tiny.onnx")
    graph.with_metadata(Reference(frames[0], run_on_cpu(graph, 1).infer(frames[0])).to_metadata()).save(graph.path)
    return graph.path


@pytest.fixture
def tensorrt_rtx(monkeypatch):
    """NVIDIA's TensorRT-RTX in TensorRT's place. It has the same API, and builds with no GPU."""
    module = pytest.importorskip("tensorrt_rtx")
    monkeypatch.setitem(sys.modules, "tensorrt", module)
    return module
