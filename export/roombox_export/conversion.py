"""The steps of `roombox export`, from weights to ONNX to other precisions to TensorRT. Each reports its check."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np

from roombox.comparison.agreement import Network, certify, compare
from roombox.comparison.samples import DEMO_CLIP, sample_frames
from roombox.engines.graph import Graph
from roombox.engines.models import ACCURATE_WEIGHTS, accurate_path, find_model
from roombox.engines.onnx_runtime import run_on_cpu
from roombox.engines.tensorrt_engine import open_tensorrt
from roombox.errors import ModelError
from roombox.files import replacing

_CHECK_FRAMES = 8
_CALIBRATION_FRAMES = 200


@dataclass(frozen=True)
class Conversion:
    sources: Sequence[str]
    """Of the frames to check and calibrate on; the demo clip if empty."""
    threads: int | None

    def graph(self, model: str, precision: str) -> Graph:
        source = self._source(model, precision)
        if precision in ("auto", source.info.precision):
            from_torch = model == "accurate" or model.endswith(".safetensors")
            return source if from_torch else self._checked(source, self._on_cpu(source), "its source")
        if (source.info.precision, precision) == ("fp32", "int8"):
            # An entry point, so that this package and the calibration package need not import each other.
            calibrate = entry_points(group="roombox.quantizers")["int8"].load()
            calibration = calibrate(source, self._frames(source, _CALIBRATION_FRAMES), self.threads)
            print(f"{calibration}.")
            return calibration.graph
        source.info.require("fp32" if precision == "fp16" else precision, source.path)
        return self._checked(source.to_half(), self._on_cpu(source), "fp32")

    def write_engine(self, model: str, precision: str, output: Path) -> None:
        # The engine derives FP16 by itself, and so leaves in its cache the very plan that a Tracker will look for.
        graph = self.graph(model, "int8" if precision == "int8" else "auto")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"{graph.path.stem}.onnx"
            graph.save(path)
            with closing(open_tensorrt(path, precision)) as engine:
                agreement = compare(self._on_cpu(graph), engine.infer, self._frames(graph, _CHECK_FRAMES))
        agreement.require(engine.precision)
        print(f"TensorRT at {engine.precision} against the CPU: {agreement}.")
        with replacing(output) as scratch:
            scratch.write_bytes(engine.plan)

    def accurate(self) -> Graph:
        """Built into the cache, unless it is there already and whole."""
        path = accurate_path()
        try:
            return Graph.load(path)
        except ModelError:
            self._from_weights(*ACCURATE_WEIGHTS).save(path)
            return Graph.load(path)

    def _source(self, model: str, precision: str) -> Graph:
        if model == "accurate":
            return self.accurate()
        if model.endswith(".safetensors"):
            return self._from_weights(Path(model))
        # The shipped INT8 model was calibrated on far more varied frames than the demo clip's.
        return Graph.load(find_model(model, "auto" if self.sources else precision))

    def _from_weights(self, *paths: Path) -> Graph:
        try:
            import onnxscript  # noqa: F401 - torch would import it only in the middle of the export.
            import torch

            from roombox_export.network.weights import load_weights
            from roombox_export.onnx_file import Deployed, to_onnx
        except ImportError as error:
            raise ModelError(f"exporting weights needs {error.name}: install roombox's `train` extra") from error
        if self.threads:
            torch.set_num_threads(self.threads)
        deployed = Deployed(*map(load_weights, paths))
        return self._checked(Graph(to_onnx(deployed), paths[0]), deployed.infer, "PyTorch")

    def _checked(self, graph: Graph, source: Network, source_name: str) -> Graph:
        graph, agreement = certify(graph, source, self._frames(graph, _CHECK_FRAMES), self.threads)
        print(f"ONNX at {graph.info.precision} against {source_name}: {agreement}.")
        return graph

    def _on_cpu(self, graph: Graph) -> Network:
        return run_on_cpu(graph, self.threads).infer

    def _frames(self, graph: Graph, count: int) -> list[np.ndarray]:
        return sample_frames(self.sources or [DEMO_CLIP], count, graph.info.input_size)
