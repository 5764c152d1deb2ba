"""Score a model on single pictures."""

import time
from dataclasses import dataclass

import cv2
import numpy as np
from tqdm import tqdm

from roombox.engines.contract import Engine
from roombox.layout.layout import Layout
from roombox.layout.pio import Solver
from roombox.outputs.overlay import draw_layout
from roombox.perception.inputs import prepare
from roombox.sources.frame import Frame
from roombox.tracking.estimator import Estimator
from roombox_export.data.labelled import Case, Cases
from roombox_export.evaluation.edges import edge_counts, edge_scores
from roombox_export.evaluation.figures import percent
from roombox_export.evaluation.optimisers import OPTIMISERS
from roombox_export.evaluation.scoring import score_layout

BADLY_WRONG = 0.25
_TILE = (320, 240)
_SHEET = (5, 4)


@dataclass(frozen=True, eq=False)
class Scored:
    pixel_error: float
    corner_error: float
    true_type: int | None
    tracking: bool
    layout: Layout | None
    solve_ms: float
    edge_counts: np.ndarray


def score_pictures(cases: Cases, engine: Engine, optimiser: str = "pio") -> list[Scored]:
    """Ours goes through all that `roombox.estimate` does. The others have no confidence, so never count as tracking."""
    scores = []
    for load in tqdm(cases, leave=False, disable=None):
        case = load()
        frame = prepare(Frame(case.image), engine, None)
        evidence = frame.maps().evidence
        if optimiser == "pio":
            result = Estimator(None).update(frame)
            layout, tracking, spent = result.layout, result.state == "tracking", result.timings.get("cold", 0.0)
        else:
            started = time.perf_counter()
            box = OPTIMISERS[optimiser](Solver(evidence, frame.lens))
            spent = 1e3 * (time.perf_counter() - started)
            layout, tracking = frame.view.layout(box, evidence.size, 0.0), False
        counts = edge_counts(evidence.maps, case.mask)
        scores.append(Scored(*score_layout(case, layout), case.type, tracking, layout, spent, counts))
    return scores


def summarise(scores: list[Scored]) -> dict[str, float | None]:
    errors = [score.pixel_error for score in scores]
    figures = {
        "pictures": len(scores),
        "pixel error %": percent(errors),
        "its standard error": round(100 * float(np.std(errors) / np.sqrt(len(errors))), 2),
        "corner error %": percent([score.corner_error for score in scores]),
        "tracking %": percent([score.tracking for score in scores]),
        "pixel error % when tracking": percent([score.pixel_error for score in scores if score.tracking]),
        "pixel error % when not": percent([score.pixel_error for score in scores if not score.tracking]),
        "pictures over 25% error": sum(error > BADLY_WRONG for error in errors),
        "tracking % of those": percent([score.tracking for score in scores if score.pixel_error > BADLY_WRONG]),
        "median solve ms": round(float(np.median([score.solve_ms for score in scores])), 1),
    }
    edges = edge_scores(np.array([score.edge_counts for score in scores]))
    figures |= {f"edge {name}": round(value, 3) for name, value in edges.items()}
    for type in sorted({score.true_type for score in scores if score.true_type is not None}):
        of_type = [score.pixel_error for score in scores if score.true_type == type]
        figures[f"pixel error % on type {type} ({len(of_type)})"] = percent(of_type)
    return figures


def contact_sheet(cases: Cases, scores: list[Scored]) -> np.ndarray:
    """The worst pictures, worst first: our layout in colour, the truth in white."""
    columns, rows = _SHEET
    worst = sorted(range(len(scores)), key=lambda index: -scores[index].pixel_error)[: columns * rows]
    tiles = [_tile(cases[index](), scores[index]) for index in worst]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)])


def _tile(case: Case, score: Scored) -> np.ndarray:
    drawn = draw_layout(case.image, score.layout) if score.layout else case.image
    tile = cv2.resize(drawn, _TILE, interpolation=cv2.INTER_AREA)
    faces = cv2.resize(case.mask, _TILE, interpolation=cv2.INTER_NEAREST_EXACT)
    tile[cv2.morphologyEx(faces, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0] = 255
    tile[:16] = tile[:16] / 4
    text = f"{100 * score.pixel_error:.0f}%{' tracking' * score.tracking} {case.name[-24:]}"
    cv2.putText(tile, text, (3, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255), 1, cv2.LINE_AA)
    return tile
