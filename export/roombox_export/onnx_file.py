"""Write a trained network as an ONNX file that needs nothing else to run."""

import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from roombox.engines.models import INPUT_NAME, OUTPUT_NAME, ModelInfo
from roombox_export.lean_graph import make_lean
from roombox_export.network.transfer import TransferNetwork

OPSET = 18
_PARTNER_SHARE = 0.4


class Deployed(nn.Module):
    """uint8 frames in, maps out, both with channels last."""

    def __init__(self, network: TransferNetwork, partner: TransferNetwork | None = None) -> None:
        """A `partner` with another backbone makes other mistakes, so the blend of their maps beats either."""
        super().__init__()
        self.network, self.partner = network, partner

    def forward(self, frame: Tensor) -> Tensor:
        maps = self.network(frame).maps()
        if self.partner:
            planes = frame.float().permute(0, 3, 1, 2)
            resized = nn.functional.interpolate(planes, self.partner.input_size[::-1], mode="bilinear")
            maps = maps + _PARTNER_SHARE * (self.partner(resized.permute(0, 2, 3, 1)).maps() - maps)
        return maps.permute(0, 2, 3, 1)

    @torch.inference_mode()
    def infer(self, frame: np.ndarray) -> np.ndarray:
        """As `Engine.infer`, to check an export against."""
        return self(torch.from_numpy(frame)[None])[0].numpy()


def to_onnx(deployed: Deployed) -> onnx.ModelProto:
    network = deployed.network
    width, height = network.input_size
    # Laid out channels first in memory, or the tracer would record gathers that keep every tensor channels last.
    frame = torch.zeros((1, 3, height, width), dtype=torch.uint8).permute(0, 2, 3, 1)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            deployed.eval(),
            (frame,),
            input_names=[INPUT_NAME],
            output_names=[OUTPUT_NAME],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    make_lean(model.graph)
    # The exporter notes each node's Python stack, with the paths of the machine that it ran on.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
    _store_kernels_as_half(model)
    helper.set_model_props(model, ModelInfo(network.input_size, network.backbone_name).to_metadata())
    return model


def _store_kernels_as_half(model: onnx.ModelProto) -> None:
    """Halve the file. Runtimes fold the casts when they load it, and compute in float32."""
    kernels = {node.input[1] for node in model.graph.node if node.op_type == "Conv"}
    for tensor in model.graph.initializer:
        if tensor.name in kernels:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
