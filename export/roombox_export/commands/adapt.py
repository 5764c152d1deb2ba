"""Tune the fast model to your own unlabelled frames, with the accurate model as its teacher."""

import argparse
from pathlib import Path

from roombox.commands.destinations import check_destinations
from roombox.commands.options import positive_int
from roombox.errors import InputError
from roombox_export.commands.train import add_run_options
from roombox_export.extras import train_extra

_RATE = 4e-4
_RENDERS = 1000
"""They keep it from forgetting the views that the user's frames lack."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help="folders of pictures, videos or bags")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.onnx")
    parser.add_argument("--steps", type=positive_int, default=300, help="default: %(default)s")
    parser.add_argument("--frame-limit", type=positive_int, default=500, metavar="N", help="from each source")
    parser.add_argument("--teacher", default="accurate", help='"accurate" or a weights file')
    add_run_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.output.suffix != ".onnx":
        raise InputError(f"the adapted model is an ONNX file: end {args.output} in .onnx")
    check_destinations([args.output], [*args.sources, Path(args.teacher)])
    for source in args.sources:
        if not source.exists():
            raise InputError(f"{source} does not exist: give a folder of pictures, a video or a bag")
    with train_extra():
        from roombox.files import cache_folder
        from roombox_export.conversion import Conversion
        from roombox_export.training.feeds import Data
        from roombox_export.training.loop import Run
        from roombox_export.training.recipe import Recipe, run_name, train

    data = Data(_RENDERS, unlabelled=args.sources, frame_limit=args.frame_limit, teacher=args.teacher)
    recipe = Recipe(data, (0, 0, args.steps), _RATE, init="fast", validation_count=0)
    folder = cache_folder() / "adapt" / run_name(recipe, args.batch_size, args.seed)
    weights = train(recipe, Run(folder, args.batch_size, args.seed, args.device, args.workers))
    Conversion([], None).graph(str(weights), "auto").save(args.output)
    print(f"Wrote {args.output}. Use it with: roombox run SOURCE --model {args.output}")
