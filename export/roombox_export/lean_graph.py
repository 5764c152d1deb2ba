"""Exact rewrites of an exported graph that ONNX Runtime does not make by itself."""

import numpy as np
from onnx import GraphProto, NodeProto, helper, numpy_helper


def make_lean(graph: GraphProto) -> None:
    _fold_into_convolutions(graph)
    _spell_out_channel_softmax(graph)
    _drop_unused(graph)


def _fold_into_convolutions(graph: GraphProto) -> None:
    """Move linear steps into the kernel that follows: the input's scale and channel order, and 1x1 convolutions."""
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    readers = [name for node in graph.node for name in node.input]
    private = {node.output[0]: node for node in graph.node if readers.count(node.output[0]) == 1}

    def constant(name: str, values: np.ndarray) -> str:
        constants[name] = values.astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(constants[name], name))
        return name

    def producer(node: NodeProto | None, op_type: str) -> NodeProto | None:
        """The node that makes `node`'s input, if it is of this type, works with constants and feeds nothing else."""
        before = private.get(node.input[0]) if node else None
        fits = before and before.op_type == op_type and all(name in constants for name in before.input[1:])
        return before if fits else None

    def kernel(node: NodeProto) -> np.ndarray:
        return constants[node.input[1]]

    def bias(node: NodeProto) -> np.ndarray:
        return constants[node.input[2]] if len(node.input) > 2 else np.zeros(len(kernel(node)))

    for conv in graph.node:
        if conv.op_type != "Conv" or conv.input[1] not in constants or _attribute(conv, "group", 1) != 1:
            continue
        name = conv.input[1].removesuffix(".weight") + ".folded"
        scale = producer(conv, "Mul")
        shift = producer(scale, "Sub")
        flip = producer(shift, "Slice")
        if scale and shift and flip and [constants[part].tolist() for part in flip.input[3:]] == [[1], [-1]]:
            # The mean stays outside, because the kernel's zero padding comes after it.
            shift.input[:] = [flip.input[0], constant(f"{name}.mean", constants[shift.input[1]][::-1])]
            conv.input[0] = shift.output[0]
            conv.input[1] = constant(f"{name}.weight", (kernel(conv) * constants[scale.input[1]])[:, ::-1])
        first = producer(conv, "Conv")
        if first and all(_is_pointwise(node, kernel(node)) for node in (first, conv)):
            inner, outer = kernel(first)[:, :, 0, 0], kernel(conv)[:, :, 0, 0]
            # Through a bottleneck, the product would be more work than its factors.
            if len(outer) * inner.shape[1] < inner.size + outer.size:
                conv.input[:] = [
                    first.input[0],
                    constant(f"{name}.weight", (outer @ inner)[:, :, None, None]),
                    constant(f"{name}.bias", outer @ bias(first) + bias(conv)),
                ]


def _spell_out_channel_softmax(graph: GraphProto) -> None:
    """ONNX Runtime's Softmax transposes, then loops over pixels; these five steps each run along whole rows."""
    axes = "softmax.axes"
    graph.initializer.append(numpy_helper.from_array(np.array([1], np.int64), axes))
    for position, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Softmax" and _attribute(node, "axis", -1) == 1:
            logits, output = node.input[0], node.output[0]
            peak, lowered, powers, total = (f"{output}.{part}" for part in ("peak", "lowered", "powers", "total"))
            del graph.node[position]
            steps = [
                ("ReduceMax", [logits, axes], peak),
                ("Sub", [logits, peak], lowered),
                ("Exp", [lowered], powers),
                ("ReduceSum", [powers, axes], total),
                ("Div", [powers, total], output),
            ]
            for op_type, inputs, result in reversed(steps):
                graph.node.insert(position, helper.make_node(op_type, inputs, [result], result))


def _drop_unused(graph: GraphProto) -> None:
    needed = {output.name for output in graph.output}
    for position, node in reversed(list(enumerate(graph.node))):
        if needed.isdisjoint(node.output):
            del graph.node[position]
        else:
            needed.update(node.input)
    for position, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.name not in needed:
            del graph.initializer[position]
    del graph.value_info[:]


def _is_pointwise(conv: NodeProto, kernel: np.ndarray) -> bool:
    plain = {"group": 1, "strides": [1, 1], "pads": [0, 0, 0, 0]}
    return kernel.shape[2:] == (1, 1) and all(_attribute(conv, name, value) == value for name, value in plain.items())


def _attribute(node: NodeProto, name: str, default: object) -> object:
    return next((helper.get_attribute_value(item) for item in node.attribute if item.name == name), default)
