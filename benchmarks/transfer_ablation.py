"""Train with and without semantic transfer on one small budget, and score both on Hedau.

python benchmarks/transfer_ablation.py PANORAMAS HEDAU WORK_FOLDER
"""

import argparse
from contextlib import closing
from pathlib import Path

from roombox.engines.choose import open_engine
from roombox_export.conversion import Conversion
from roombox_export.data.labelled import read_hedau
from roombox_export.evaluation.pictures import score_pictures, summarise
from roombox_export.training.feeds import Data
from roombox_export.training.loop import Run
from roombox_export.training.recipe import Recipe, train

FIGURES = ("edge ODS", "edge OIS", "edge AP", "pixel error %", "its standard error")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("panoramas", "hedau", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, nargs=3, default=[50, 20, 130], help="without transfer, their sum")
    args = parser.parse_args()
    for name, transfer in (("with", True), ("without", False)):
        recipe = Recipe(Data(6000, [args.panoramas]), tuple(args.steps), transfer=transfer, validation_count=0)
        weights = train(recipe, Run(args.work / name))
        Conversion([], None).graph(str(weights), "auto").save(args.work / f"{name}.onnx")
        with closing(open_engine(args.work / f"{name}.onnx", threads=1)) as engine:
            figures = summarise(score_pictures(read_hedau(args.hedau), engine))
        print(f"{name} semantic transfer: " + ", ".join(f"{figure} {figures[figure]}" for figure in FIGURES))


if __name__ == "__main__":
    main()
