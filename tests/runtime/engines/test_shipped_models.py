from contextlib import closing

import numpy as np
import onnx
import pytest

from roombox.engines import models
from roombox.engines.choose import open_engine
from roombox.engines.graph import Graph
from roombox.engines.maps import EDGES
from roombox.engines.onnx_runtime import run_on_cpu
from roombox.engines.reference import TOLERANCES, Reference, map_difference
from roombox.errors import BackendError


def reference_for(precision):
    path = models.find_model("fast", precision)
    return Reference.from_metadata(Graph.load(path).metadata, path)


def without_edges(maps):
    maps[..., EDGES] = 0
    return maps


@pytest.mark.parametrize("precision", models.PRECISIONS)
def test_fast_reproduces_its_reference_and_comes_from_one_set_of_weights(precision):
    with closing(open_engine("fast", "cpu", precision, 1)) as engine:
        assert engine.precision == precision
        reference_for(precision).vouch_for(engine)
        full = reference_for("fp32")
        assert map_difference(engine.infer(full.frame), full.maps) < TOLERANCES[precision]


@pytest.mark.parametrize(
    "fault",
    [lambda maps: maps[:, ::-1], lambda maps: np.roll(maps, 2, axis=0), without_edges],
    ids=["mirrored", "shifted", "no-edges"],
)
def test_even_the_loosest_tolerance_catches_a_faulty_engine(fault, monkeypatch):
    engine = open_engine("fast", "cpu", "int8", 1)
    infer = engine.infer
    monkeypatch.setattr(engine, "infer", lambda frame: fault(infer(frame)))
    with pytest.raises(BackendError, match="wrong maps"):
        reference_for("int8").vouch_for(engine)


def test_int8_for_tensorrt_keeps_its_int8_layers_and_has_nothing_in_fp32():
    stored = Graph.load(models.find_model("fast", "int8"))
    half = stored.to_half()
    tensors = onnx.shape_inference.infer_shapes(half.model, strict_mode=True, check_type=True).graph.value_info
    types = {tensor.type.tensor_type.elem_type for tensor in tensors}
    assert types - {onnx.TensorProto.INT64} == {onnx.TensorProto.INT8, onnx.TensorProto.FLOAT16}
    assert [node.op_type for node in half.model.graph.node] == [*(n.op_type for n in stored.model.graph.node), "Cast"]
    engine = run_on_cpu(half, 1)
    assert engine.precision == "int8"
    reference_for("int8").vouch_for(engine)


def test_everything_for_fast_fits_in_ten_megabytes():
    assert sum(path.stat().st_size for path in models.SHIPPED.glob("fast*")) <= 10e6
