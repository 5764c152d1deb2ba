"""Train with and without semantic transfer on real labels, from ImageNet weights, and score both on Hedau.

python benchmarks/transfer_ablation.py DATA WORK_FOLDER

DATA is laid out as in the model card. Run it again to resume. Each run's log.jsonl shows whether it converged.
"""

import argparse
from contextlib import closing
from pathlib import Path

import numpy as np

from roombox.engines.choose import open_engine
from roombox_export.conversion import Conversion
from roombox_export.data.labelled import read_hedau
from roombox_export.evaluation.pictures import score_pictures, summarise
from roombox_export.training.feeds import Data
from roombox_export.training.loop import Run
from roombox_export.training.recipe import Recipe, train

FIGURES = ("edge ODS", "edge OIS", "edge AP", "pixel error %")


def score(recipe: Recipe, run: Run, hedau: Path) -> list[float | None]:
    model = run.folder / "model.onnx"
    Conversion([], None).graph(str(train(recipe, run)), "auto").save(model)
    with closing(open_engine(model, threads=1)) as engine:
        figures = summarise(score_pictures(read_hedau(hedau), engine))
    return [figures[name] for name in FIGURES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, nargs=3, default=[1000, 100, 4900], help="without transfer, their sum")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    photos, labels, panoramas = (args.data / name for name in ("photos", "labels", "panoramas"))
    data = Data(
        renders=4500,
        panoramas=[panoramas / "train"],
        polygons=(photos / "places-labelled", labels / "places.jsonl"),
        masks=(photos / "nyu-v2", labels / "nyu-v2"),
        doors=(photos / "doors", labels / "doors.json"),
    )
    for name, transfer in (("with", True), ("without", False)):
        recipe = Recipe(data, tuple(args.steps), transfer=transfer, validation=panoramas / "val")
        runs = [Run(args.work / f"{name}-{seed}", seed=seed) for seed in range(args.seeds)]
        table = np.array([score(recipe, run, args.data / "hedau") for run in runs])
        for figure, values in zip(FIGURES, table.T, strict=True):
            print(f"{name} semantic transfer, {figure}: mean {values.mean():.3f} of {values.tolist()}")


if __name__ == "__main__":
    main()
