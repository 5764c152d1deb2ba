"""Put explicit QuantizeLinear and DequantizeLinear nodes round chosen convolutions, in the form that TensorRT fuses.

Ranges are symmetric, kernels have a scale for each output channel, and scales and biases are stored as float32. ONNX
Runtime's quantizer can do this too, but it measures the ranges anew for each of the dozens of variants that we try.
"""

from collections.abc import Collection, Mapping

import numpy as np
from onnx import NodeProto, helper, numpy_helper, shape_inference

from roombox.engines.graph import Graph
from roombox_calibration.int8_ranges import LEVELS, Activation


def convolutions(graph: Graph) -> dict[str, str]:
    """Each convolution's input tensor, by the layer's name."""
    return {_layer_name(node): node.input[0] for node in graph.model.graph.node if node.op_type == "Conv"}


def pooled_layers(graph: Graph) -> list[str]:
    """The convolutions whose input is a single pixel, such as a classifier's."""
    tensors = shape_inference.infer_shapes(graph.model).graph.value_info
    sizes = {tensor.name: [side.dim_value for side in tensor.type.tensor_type.shape.dim[2:]] for tensor in tensors}
    return [layer for layer, tensor in convolutions(graph).items() if sizes.get(tensor) == [1, 1]]


def _layer_name(conv: NodeProto) -> str:
    """As in PyTorch. The exporter keeps that name only on the kernel."""
    return conv.input[1].removeprefix("network.").removesuffix(".weight")


def quantized(source: Graph, layers: Collection[str], activations: Mapping[str, Activation]) -> Graph:
    result = source.unpacked("int8")
    graph = result.model.graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    rounded = {tensor: f"{tensor}.rounded" for layer, tensor in convolutions(source).items() if layer in layers}
    nodes: list[NodeProto] = []

    def constant(name: str, values: np.ndarray) -> str:
        constants[name] = numpy_helper.from_array(values, name)
        return name

    def step(name: str, scale: np.ndarray) -> list[str]:
        scale = scale.astype(np.float32)
        return [constant(f"{name}.scale", scale), constant(f"{name}.zero", np.zeros_like(scale, np.int8))]

    def quantize_kernel(conv: NodeProto) -> None:
        name, kernel = conv.output[0], numpy_helper.to_array(constants[conv.input[1]])
        bias = numpy_helper.to_array(constants[conv.input[2]]) if len(conv.input) > 2 else 0
        scale = np.maximum(np.abs(kernel).max(axis=(1, 2, 3), keepdims=True), 1e-6) / LEVELS
        whole = np.round(kernel / scale).astype(np.int8)
        bias = bias - _mean_response(whole * scale - kernel, activations[conv.input[0]].channel_means)
        inputs = [constant(f"{name}.kernel.int8", whole), *step(f"{name}.kernel", scale.ravel())]
        nodes.append(helper.make_node("DequantizeLinear", inputs, [f"{name}.kernel.rounded"], axis=0))
        corrected = constant(f"{name}.bias.corrected", bias.astype(np.float32))
        conv.input[:] = [rounded[conv.input[0]], f"{name}.kernel.rounded", corrected]

    for node in graph.node:
        if node.op_type == "Conv" and _layer_name(node) in layers:
            quantize_kernel(node)
        elif node.op_type == "Add":
            # With its shortcut in INT8 as well, TensorRT runs a residual block's sum inside the convolution.
            node.input[:] = [rounded.get(name, name) for name in node.input]
        nodes.append(node)
        for name in (name for name in node.output if name in rounded):
            size = step(name, np.array(activations[name].scale))
            nodes.append(helper.make_node("QuantizeLinear", [name, *size], [f"{name}.int8"]))
            nodes.append(helper.make_node("DequantizeLinear", [f"{name}.int8", *size], [rounded[name]]))
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in constants.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    return result


def _mean_response(kernel: np.ndarray, channel_means: np.ndarray) -> np.ndarray:
    """A kernel's mean output. Rounding a kernel shifts it, and the bias can take that shift back."""
    by_group = channel_means.reshape(-1, kernel.shape[1])
    return (kernel.sum(axis=(2, 3)) * by_group.repeat(len(kernel) // len(by_group), axis=0)).sum(axis=1)
