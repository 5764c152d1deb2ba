"""From an ONNX graph to a TensorRT plan, by the calls that TensorRT 10.3 to 11 have in common."""

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event, current_thread, main_thread
from types import ModuleType
from typing import Any

from tqdm import tqdm

from roombox.engines.cuda_runtime import current_device, on_device
from roombox.engines.graph import Graph
from roombox.engines.tensorrt_library import create, import_tensorrt, tensorrt_logger
from roombox.errors import BackendError

_WORKSPACE_BYTES = 1 << 30
"""By default the builder may take all of the GPU's memory, which on a Jetson is the system's too."""


def build_plan(graph: Graph) -> bytes:
    """A serialized engine for the current GPU. It is strongly typed: the graph alone sets each layer's precision."""
    cancelled = Event()
    if current_thread() is not main_thread():
        return _build(graph, cancelled)
    device = current_device()

    def build() -> bytes:
        with on_device(device):
            return _build(graph, cancelled)

    # On the main thread, Ctrl-C would be raised inside one of TensorRT's callbacks, which swallow exceptions.
    with ThreadPoolExecutor(1, "roombox-build") as pool:
        try:
            building = pool.submit(build)
            # In short waits, as a signal that reaches another thread does not wake this one.
            while wait([building], timeout=0.1).not_done:
                pass
        finally:
            cancelled.set()
    return building.result()


def _build(graph: Graph, cancelled: Event) -> bytes:
    tensorrt = import_tensorrt()
    logger, precision = tensorrt_logger(tensorrt), graph.info.precision
    remedy = "Use another precision" if precision == "fp32" else f"Use {'fp16' if precision == 'int8' else 'fp32'}"
    builder = create(tensorrt.Builder, logger)
    network = builder.create_network(1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = create(tensorrt.OnnxParser, network, logger)
    if not parser.parse(graph.model.SerializeToString()):
        causes = "; ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
        raise BackendError(f"TensorRT cannot read {graph.path} at {precision}: {causes}. {remedy}, or another backend")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(tensorrt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
    title = f"Building the {precision} TensorRT engine, once for this GPU (minutes on a Jetson)"
    with tqdm(desc=title, bar_format="{desc}: {n} steps, {elapsed}{postfix}", mininterval=1) as progress:
        config.progress_monitor = monitor = _monitor(tensorrt, progress, cancelled)
        plan = builder.build_serialized_network(network, config)
    del monitor  # It had to outlive the build.
    if plan is None:
        raise BackendError(
            f"TensorRT could not build {graph.path} at {precision}; it logged why. {remedy}, or another backend"
        )
    return bytes(plan)


def _monitor(tensorrt: ModuleType, progress: tqdm, cancelled: Event) -> Any:
    base: Any = tensorrt.IProgressMonitor

    class Monitor(base):
        def phase_start(self, phase_name: str, parent_phase: str | None, num_steps: int) -> None:
            progress.set_postfix_str(phase_name, refresh=False)

        def step_complete(self, phase_name: str, step: int) -> bool:
            progress.update()
            return not cancelled.is_set()

        def phase_finish(self, phase_name: str) -> None:
            progress.update(0)

    return Monitor()
