"""Fit the numbers in `roombox.layout.confidence` to the fast model, on pictures that it did not train on.

python -m roombox_export.evaluation.fit_confidence BOXES NOT_BOXES [--polygons FOLDER FILE.jsonl]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from roombox.engines.choose import open_engine
from roombox.engines.contract import Engine
from roombox.engines.maps import MAP_SIZE
from roombox.layout.confidence import fit_features
from roombox.perception.inputs import prepare
from roombox.sources.frame import Frame
from roombox.sources.pictures import as_image
from roombox.tracking.picture_box import solve_cold
from roombox_export.data.labelled import Case, Cases
from roombox_export.data.places import read_polygons
from roombox_export.evaluation.pictures import BADLY_WRONG
from roombox_export.evaluation.scoring import score_layout
from roombox_export.evaluation.test_sets import panorama_views

_ABOUT_RIGHT = 0.15
_LET_THROUGH = 0.21
"""Of the badly wrong views of rooms that are not boxes."""
_SCORED_VIEWS, _VIEWS = 700, 1400
"""`roombox eval` scores the first views, so the fit takes those after them."""


def observe(cases: Cases, engine: Engine) -> tuple[np.ndarray, np.ndarray]:
    """Each picture's features and pixel error."""
    features, errors = [], []
    for case in (load() for load in cases):
        frame = prepare(Frame(case.image), engine, None)
        box, maps = solve_cold(frame, None)
        features.append(fit_features(maps.evidence, maps.evidence.fit(box)))
        errors.append(score_layout(case, frame.view.layout(box, MAP_SIZE, 0))[0])
    return np.array(features), np.array(errors)


def _outlined_layouts(folder: Path, labels: Path) -> Cases:
    cases: Cases = []
    for picture in read_polygons(folder, labels, held_out=True):
        image = as_image(picture.picture)
        if (faces := picture.faces(image.shape)) is not None:
            cases.append(partial(Case, picture.picture.name, image, faces))
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs=2)
    parser.add_argument("--polygons", type=Path, nargs=2)
    args, engine = parser.parse_args(), open_engine(threads=1)
    sets = [panorama_views(folder, _SCORED_VIEWS + _VIEWS)[_SCORED_VIEWS:] for folder in args.folders]
    if args.polygons:
        sets.append(_outlined_layouts(*args.polygons))
    observed = [observe(cases, engine) for cases in sets]
    features, errors = map(np.concatenate, zip(*observed, strict=True))
    signed = features * np.where(errors < _ABOUT_RIGHT, 1, -1)[:, None]
    weights = minimize(lambda weights: np.logaddexp(0, -signed @ weights).mean(), np.zeros(signed.shape[1])).x.round(2)
    features, errors = observed[1]
    threshold = np.quantile(expit(features[errors > BADLY_WRONG] @ weights), 1 - _LET_THROUGH)
    print(f"CONFIDENT = {threshold:.3f}\n_WEIGHTS = np.array({weights.tolist()})")


if __name__ == "__main__":
    main()
