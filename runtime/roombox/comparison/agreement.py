"""How far a converted model's maps and layouts moved from its source's, and whether that is too far."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from roombox.comparison.samples import DEMO_CLIP
from roombox.engines.graph import Graph
from roombox.engines.maps import shrink
from roombox.engines.onnx_runtime import run_on_cpu
from roombox.engines.reference import TOLERANCES, Reference, map_difference
from roombox.errors import ModelError
from roombox.layout.evidence import Evidence
from roombox.layout.layout import Layout
from roombox.layout.pio import Solver
from roombox.layout.priors import Lens
from roombox.layout.projection import project
from roombox.layout.topologies import Region
from roombox.sources.open import open_source

Network = Callable[[np.ndarray], np.ndarray]
"""As `Engine.infer`."""

MOST_PIXELS_CHANGED = 0.03
"""The limit for INT8. At float precisions the maps' own limit is the stricter one."""


@dataclass(frozen=True)
class Agreement:
    frames: int
    map_difference: float
    """The mean over frames of `reference.map_difference`."""
    pixels_changed: float
    """The share of pixels that the layouts move between floor, wall and ceiling."""
    types_changed: int
    corner_shift: float
    """In diagonals, the median over the frames that kept their type; NaN if none did."""

    def __str__(self) -> str:
        return (
            f"on {self.frames} frames the maps differ by {self.map_difference:.4f}, "
            f"{self.pixels_changed:.2%} of pixels change surface, {self.types_changed} layouts change type, "
            f"and the others' corners move by {self.corner_shift:.2%} of the diagonal"
        )

    def require(self, precision: str) -> None:
        limits = f"{TOLERANCES[precision]} for the maps"
        remedy = "Use fp32" if precision == "fp16" else "Check that the weights are finite, and upgrade onnxruntime"
        degraded = self.map_difference > TOLERANCES[precision]
        if precision == "int8":
            degraded |= self.pixels_changed > MOST_PIXELS_CHANGED
            limits += f" and {MOST_PIXELS_CHANGED:.0%} of pixels"
            remedy = "Calibrate on more varied frames, leave more layers in float, or use fp16"
        if degraded:
            raise ModelError(
                f"the {precision} model has degraded, so it was not written: {self}. The limit is {limits}. {remedy}"
            )


def compare(source: Network, converted: Network, frames: Sequence[np.ndarray]) -> Agreement:
    differences, changed, shifts, types_changed = [], [], [], 0
    for frame in frames:
        expected, maps = source(frame), converted(frame)
        differences.append(map_difference(maps, expected))
        before, after = _solve(expected), _solve(maps)
        changed.append(np.mean(_surfaces(before, maps) != _surfaces(after, maps)))
        if before and after and before.type == after.type:
            shifts.append(np.linalg.norm(after.corners - before.corners, axis=1).mean() / np.hypot(*before.size))
        elif before or after:
            types_changed += 1
    corner_shift = float(np.median(shifts)) if shifts else np.nan
    return Agreement(len(frames), float(np.mean(differences)), float(np.mean(changed)), types_changed, corner_shift)


def certify(
    graph: Graph, source: Network, frames: Sequence[np.ndarray], threads: int | None
) -> tuple[Graph, Agreement]:
    """The graph with its reference output stored in it, if it agrees with its source; else a `ModelError`."""
    engine = run_on_cpu(graph, threads)
    agreement = compare(source, engine.infer, frames)
    agreement.require(engine.precision)
    # Never one of the user's frames: a model file gets passed around.
    with closing(open_source(DEMO_CLIP)) as clip:
        frame = shrink(next(iter(clip)).image, engine.input_size)
    return graph.with_metadata(Reference(frame, engine.infer(frame)).to_metadata()), agreement


def _solve(maps: np.ndarray) -> Layout | None:
    if not np.isfinite(maps).all():
        return None
    evidence = Evidence(maps)
    return project(Solver(evidence, Lens.of(evidence.size, evidence.size)).cold().planes()[0], evidence.size)


def _surfaces(layout: Layout | None, maps: np.ndarray) -> np.ndarray:
    """The mask with all walls as one, since a sliver of new wall renames the others."""
    mask = layout.mask() if layout else np.full(maps.shape[:2], Region.MIDDLE)
    return np.where(np.isin(mask, (Region.FLOOR, Region.CEILING)), mask, Region.MIDDLE)
