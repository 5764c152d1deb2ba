"""Reading a model's ONNX graph, and changing the float type that it computes in."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, numpy_helper

from roombox.engines.models import OUTPUT_NAME, ModelInfo, damaged
from roombox.errors import ModelError
from roombox.files import replacing

_HALF_SCALES_OPSET = 19


@dataclass(frozen=True)
class Graph:
    """A roombox model in memory."""

    model: onnx.ModelProto
    path: Path
    """Where it came from, for messages."""

    @staticmethod
    def load(path: Path, precision: str = "auto") -> "Graph":
        """At the file's own precision, or at `precision`."""
        try:
            model = onnx.load_model_from_string(path.read_bytes())
            if model.ir_version > onnx.IR_VERSION and model.graph.node:
                raise ModelError(f"{path} is in an ONNX format that is too new: upgrade onnx and onnxruntime")
            onnx.checker.check_model(model)
        except OSError as error:
            raise ModelError(f"cannot read {path}: {error.strerror}. Check the file and who may read it") from error
        except (DecodeError, ValueError, onnx.checker.ValidationError) as error:
            raise damaged(path) from error
        graph = Graph(model, path)
        if (graph.info.precision, precision) == ("fp32", "fp16"):
            return graph.to_half()
        graph.info.require(precision, path)
        return graph

    @staticmethod
    def load_for_gpu(path: Path, precision: str) -> "Graph":
        """With "auto" meaning FP16 for an FP32 file."""
        graph = Graph.load(path, precision)
        if graph.info.precision != "fp32":
            return graph
        # TensorRT's parser takes a kernel behind a Cast for one that varies, which not all its convolutions allow.
        return graph.to_half() if precision == "auto" else graph.unpacked("fp32")

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            scratch.write_bytes(self.model.SerializeToString())

    @property
    def metadata(self) -> dict[str, str]:
        return {entry.key: entry.value for entry in self.model.metadata_props}

    @property
    def info(self) -> ModelInfo:
        return ModelInfo.from_metadata(self.metadata, self.path)

    def with_metadata(self, metadata: dict[str, str]) -> "Graph":
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        helper.set_model_props(model, self.metadata | metadata)
        return Graph(model, self.path)

    def unpacked(self, precision: str) -> "Graph":
        """A copy labelled `precision`, whose kernels are plain float32 initializers, not float16 behind a Cast."""
        copy = self.with_metadata(replace(self.info, precision=precision).to_metadata())
        graph = copy.model.graph
        stored = {tensor.name: tensor for tensor in graph.initializer if tensor.data_type == TensorProto.FLOAT16}
        for node in [node for node in graph.node if node.op_type == "Cast" and node.input[0] in stored]:
            tensor = stored[node.input[0]]
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), node.output[0]))
            graph.node.remove(node)
        del graph.value_info[:]
        return copy

    def to_half(self) -> "Graph":
        """The same network in FP16, still with uint8 frames in and float32 maps out. INT8 layers stay INT8.

        ONNX Runtime has a converter, but TensorRT must work where ONNX Runtime is not installed.
        """
        half = self.unpacked("int8" if self.info.precision == "int8" else "fp16")
        graph = half.model.graph
        steps = {node.input[1] for node in graph.node if node.op_type == "DequantizeLinear"}
        for opset in half.model.opset_import:
            if steps and not opset.domain:
                opset.version = max(opset.version, _HALF_SCALES_OPSET)
        # Resize's scales are float32 whatever it resizes.
        scales = {name for node in graph.node if node.op_type == "Resize" for name in node.input[1:]}
        for tensor in graph.initializer:
            if tensor.data_type == TensorProto.FLOAT and tensor.name not in scales:
                values = numpy_helper.to_array(tensor)
                if np.abs(values).max(initial=0) > np.finfo(np.float16).max:
                    raise ModelError(f"{self.path} has weights too large for fp16, in {tensor.name}: run it at fp32")
                if tensor.name in steps:
                    # A dead channel's scale would round to zero, which TensorRT refuses.
                    values = np.maximum(values, np.nextafter(np.float16(0), np.float16(1)))
                tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), tensor.name))
        for node in graph.node:
            for attribute in node.attribute:
                if (node.op_type, attribute.name, attribute.i) == ("Cast", "to", TensorProto.FLOAT):
                    attribute.i = TensorProto.FLOAT16
            node.output[:] = [f"{name}.half" if name == OUTPUT_NAME else name for name in node.output]
        graph.node.append(helper.make_node("Cast", [f"{OUTPUT_NAME}.half"], [OUTPUT_NAME], to=TensorProto.FLOAT))
        return half
