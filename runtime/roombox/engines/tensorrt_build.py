"""From an ONNX graph to a TensorRT plan, by the calls that TensorRT 10.3 to 11 have in common."""

from types import ModuleType
from typing import Any

from tqdm import tqdm

from roombox.engines.graph import Graph
from roombox.engines.tensorrt_library import import_tensorrt, tensorrt_logger
from roombox.errors import BackendError

_WORKSPACE_BYTES = 1 << 30
"""By default the builder may take all of the GPU's memory, which on a Jetson is the system's too."""


def build_plan(graph: Graph) -> bytes:
    """A serialized engine for the current GPU. It is strongly typed: the graph alone sets each layer's precision."""
    tensorrt = import_tensorrt()
    logger, precision = tensorrt_logger(tensorrt), graph.info.precision
    remedy = "Use another precision" if precision == "fp32" else f"Use {'fp16' if precision == 'int8' else 'fp32'}"
    builder = tensorrt.Builder(logger)
    network = builder.create_network(1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = tensorrt.OnnxParser(network, logger)
    if not parser.parse(graph.model.SerializeToString()):
        causes = "; ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
        raise BackendError(f"TensorRT cannot read {graph.path} at {precision}: {causes}. {remedy}, or another backend")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(tensorrt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    title = f"Building the {precision} TensorRT engine, once for this GPU (minutes on a Jetson)"
    with tqdm(desc=title, bar_format="{desc}: {n} steps, {elapsed}{postfix}", mininterval=1) as progress:
        config.progress_monitor = monitor = _monitor(tensorrt, progress)
        plan = builder.build_serialized_network(network, config)
    del monitor  # It had to outlive the build.
    if plan is None:
        raise BackendError(
            f"TensorRT could not build {graph.path} at {precision}; it logged why. {remedy}, or another backend"
        )
    return bytes(plan)


def _monitor(tensorrt: ModuleType, progress: tqdm) -> Any:
    base: Any = tensorrt.IProgressMonitor

    class Monitor(base):
        def phase_start(self, phase_name: str, parent_phase: str | None, num_steps: int) -> None:
            progress.set_postfix_str(phase_name, refresh=False)

        def step_complete(self, phase_name: str, step: int) -> bool:
            progress.update()
            return True

        def phase_finish(self, phase_name: str) -> None:
            progress.update(0)

    return Monitor()
