"""Watch what each convolution is fed on real frames, and choose the range that INT8 should cover."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from tqdm import tqdm

from roombox.engines.graph import Graph
from roombox.engines.models import INPUT_NAME
from roombox.engines.onnx_runtime import cpu_session

LEVELS = 127
"""On each side of zero. TensorRT takes only ranges that are symmetric about it."""

# The top 16 bits of a float32, less the sign, are a histogram bin: 128 to the octave, whatever the range.
_BINS = 1 << 15
_BIN_VALUES = (np.arange(_BINS, dtype=np.uint32) << 16).view(np.float32)


@dataclass(frozen=True)
class Activation:
    scale: float
    """The size of one INT8 step."""
    channel_means: np.ndarray


def observe(
    graph: Graph, tensors: Sequence[str], frames: Sequence[np.ndarray], threads: int | None
) -> dict[str, Activation]:
    watched = onnx.ModelProto()
    watched.CopyFrom(graph.model)
    watched.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tensors)
    session = cpu_session(watched.SerializeToString(), graph.path, threads)
    counts = np.zeros((len(tensors), _BINS), np.int64)
    means: list[list[np.ndarray]] = [[] for _ in tensors]
    for frame in tqdm(frames, "Measuring ranges", leave=False, disable=None):
        for index, values in enumerate(session.run(tensors, {INPUT_NAME: frame[None]})):
            counts[index] += histogram(values)
            means[index].append(values.mean(axis=(0, 2, 3)))
    return {
        name: Activation(best_limit(counts[index]) / LEVELS, np.mean(means[index], axis=0))
        for index, name in enumerate(tensors)
    }


def histogram(values: np.ndarray) -> np.ndarray:
    """Counts of float32 magnitudes."""
    return np.bincount((values.ravel().view(np.uint32) >> 16).astype(np.uint16) & (_BINS - 1), minlength=_BINS)


def best_limit(counts: np.ndarray) -> float:
    """The limit with the least squared error: a higher one rounds more coarsely, a lower one clips more."""
    seen = (counts > 0) & (_BIN_VALUES > 0) & np.isfinite(_BIN_VALUES)
    if not seen.any():
        return 1.0
    values, counts = _BIN_VALUES[seen].astype(float), counts[seen]
    limits = values[-1] * np.geomspace(1 / 16, 1, 100)[:, None]
    errors = np.where(values > limits, (values - limits) ** 2, (limits / LEVELS) ** 2 / 12)
    return float(limits[(errors @ counts).argmin(), 0])
