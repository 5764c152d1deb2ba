import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from roombox.commands.main import main
from roombox.comparison.samples import DEMO_CLIP, sample_frames
from roombox.engines import models
from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.onnx_runtime import cpu_session
from roombox.engines.reference import Reference, map_difference
from roombox_export import conversion
from roombox_export.lean_graph import make_lean
from roombox_export.network.weights import load_weights
from roombox_export.onnx_file import Deployed

WEIGHTS = models.SHIPPED / "fast.safetensors"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The fast weights, put through `export --model accurate`, which real accurate weights need the model hub for."""
    folder = tmp_path_factory.mktemp("export")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROOMBOX_CACHE", str(folder))
        patch.setattr(conversion, "ACCURATE_WEIGHTS", [WEIGHTS])
        assert main(["export", "--model", "accurate", "--threads", "1"]) == 0
        return models.find_model("accurate")


def test_the_export_and_the_shipped_file_give_the_maps_that_the_weights_do(exported):
    network = load_weights(WEIGHTS)
    frame = sample_frames([DEMO_CLIP], 1, network.input_size)[0]
    expected = Deployed(network).infer(frame)
    for model in (exported, "fast"):
        with closing(open_engine(model, "cpu", threads=1)) as engine:
            assert map_difference(engine.infer(frame), expected) < 0.005


def test_version_1_weights_give_the_maps_that_they_always_did(version_1_model):
    network = load_weights(version_1_model("fast.safetensors"))
    path = version_1_model("fast.onnx")
    reference = Reference.from_metadata(Graph.load(path).metadata, path)
    assert not network.has_surfaces
    assert map_difference(Deployed(network).infer(reference.frame), reference.maps) < 0.005


def test_a_partner_is_blended_in(demo_frames):
    network, partner = load_weights(WEIGHTS), load_weights(WEIGHTS)
    partner.layout.bias.data += 1
    frame = cv2.resize(demo_frames[0], network.input_size)
    alone, other, blend = (Deployed(*nets).infer(frame) for nets in ([network], [partner], [network, partner]))
    np.testing.assert_allclose(blend, 0.6 * alone + 0.4 * other, atol=1e-4)


def test_the_export_carries_its_reference_and_no_paths(exported):
    assert Reference.from_metadata(Graph.load(exported).metadata, exported).maps.shape == (48, 64, 24)
    for path in (Path(__file__).parents[2], Path(sys.prefix), exported.parents[1], Path("site-packages")):
        assert str(path).encode() not in exported.read_bytes()


def test_the_export_is_lean(exported):
    graph = Graph.load(exported).unpacked("fp32").model.graph
    counts = Counter(node.op_type for node in graph.node)
    assert [node.op_type for node in graph.node[:4]] == ["Cast", "Transpose", "Sub", "Conv"]
    assert (counts["Transpose"], counts["Gather"], counts["Reshape"], counts["Softmax"]) == (2, 0, 0, 0)
    assert not any(37 in tensor.dims for tensor in graph.initializer)


@pytest.mark.parametrize(
    ("middle", "first_kernel", "convolutions"),
    [(37, 1, 1), (2, 1, 2), (37, 3, 2)],
    ids=["wide", "bottleneck", "not-pointwise"],
)
def test_convolutions_merge_only_where_that_is_exact_and_less_work(middle, first_kernel, convolutions):
    rng = np.random.default_rng(0)
    shapes = {"a": (middle, 8, first_kernel, first_kernel), "a_bias": (middle,), "b": (8, middle, 1, 1)}
    weights = [numpy_helper.from_array(rng.normal(size=shape).astype("f4"), name) for name, shape in shapes.items()]
    nodes = [
        helper.make_node("Conv", ["x", "a", "a_bias"], ["middle"]),
        helper.make_node("Conv", ["middle", "b"], ["logits"]),
        helper.make_node("Softmax", ["logits"], ["y"], axis=1),
    ]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 8, None, None]) for name in "xy")
    graph = helper.make_graph(nodes, "pair", [x], [y], weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])
    # Large enough to overflow a softmax that did not subtract the peak.
    inputs = {"x": 5 * rng.normal(size=(1, 8, 5, 5)).astype("f4")}
    before = cpu_session(model.SerializeToString(), Path("pair"), 1).run(None, inputs)
    make_lean(model.graph)
    onnx.checker.check_model(model)
    after = cpu_session(model.SerializeToString(), Path("pair"), 1).run(None, inputs)
    assert sum(node.op_type == "Conv" for node in model.graph.node) == convolutions
    np.testing.assert_allclose(after, before, atol=1e-4)
