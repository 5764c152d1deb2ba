"""Make an INT8 model from a few frames: measure ranges, spare the sensitive layers, and check the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from roombox.comparison.agreement import Agreement, certify
from roombox.engines.graph import Graph
from roombox.engines.onnx_runtime import run_on_cpu
from roombox.errors import InputError, ModelError
from roombox_calibration.int8_graph import convolutions, pooled_layers, quantized
from roombox_calibration.int8_ranges import Activation, observe

FEWEST_FRAMES = 8
FLOAT_SHARE = 0.2
"""Of the convolutions that are not pooled, by count."""
_TRIAL_FRAMES = 6
_DULLEST = 2.0
"""Grey levels of standard deviation under which a frame is blank."""


@dataclass(frozen=True)
class Calibration:
    graph: Graph
    layers: int
    float_layers: list[str]
    """The most sensitive first, and the pooled ones last."""
    agreement: Agreement

    def __str__(self) -> str:
        return (
            f"{self.layers - len(self.float_layers)} of {self.layers} convolutions are int8; "
            f"left in float: {', '.join(self.float_layers) or 'none'}.\n"
            f"Against fp32, away from the calibration frames: {self.agreement}"
        )


def calibrate(
    source: Graph, frames: Sequence[np.ndarray], threads: int | None, float_layers: int | None = None
) -> Calibration:
    """`frames` are shuffled and of the model's input size. Raises a `ModelError` if the result has degraded badly."""
    if source.info.precision != "fp32":
        raise ModelError(f"{source.path} is an {source.info.precision} model: calibrate from the fp32 one")
    # Blank frames would set ranges that suit nothing else, and then pass the check.
    frames = [frame for frame in frames if frame.std(axis=(0, 1)).max() > _DULLEST]
    if len(frames) < FEWEST_FRAMES:
        raise InputError(
            f"only {len(frames)} of the frames are not blank, and int8 needs {FEWEST_FRAMES}: "
            "give a video or folder with a hundred or more views of rooms"
        )
    # They take no time, and one pixel a frame says little about their range.
    pooled = pooled_layers(source)
    inputs = {layer: tensor for layer, tensor in convolutions(source).items() if layer not in pooled}
    float_layers = round(FLOAT_SHARE * len(inputs)) if float_layers is None else float_layers
    if float_layers not in range(len(inputs)):
        raise InputError(f"cannot leave {float_layers} layers in float: give a number from 0 to {len(inputs) - 1}")
    held_out, fitting = frames[: len(frames) // 4], frames[len(frames) // 4 :]
    activations = observe(source, list(dict.fromkeys(inputs.values())), fitting, threads)
    ranked = list(inputs)
    if float_layers:
        ranked = rank_layers(source, ranked, activations, fitting[:_TRIAL_FRAMES], threads)
    graph = quantized(source, ranked[float_layers:], activations)
    graph, agreement = certify(graph, run_on_cpu(source, threads).infer, held_out, threads)
    return Calibration(graph, len(inputs) + len(pooled), ranked[:float_layers] + pooled, agreement)


def rank_layers(
    source: Graph,
    layers: Sequence[str],
    activations: Mapping[str, Activation],
    frames: Sequence[np.ndarray],
    threads: int | None,
) -> list[str]:
    """The layers, from the one whose rounding alone moves the maps most to the one that moves them least."""

    def maps(graph: Graph) -> np.ndarray:
        engine = run_on_cpu(graph, threads)
        return np.stack([engine.infer(frame) for frame in frames])

    expected = maps(source)
    harm = {
        layer: float(np.square(maps(quantized(source, [layer], activations)) - expected).mean())
        for layer in tqdm(layers, "Trying each layer", leave=False, disable=None)
    }
    return sorted(harm, key=harm.__getitem__, reverse=True)
