"""Train a network by the three stages of semantic transfer. Run the same command again to resume."""

import argparse
import os
from dataclasses import fields
from pathlib import Path

from roombox_export.extras import train_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="gets the checkpoint, the log and weights.safetensors")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--backbone", choices=["mobilenet", "dinov2", "resnet101"], default="mobilenet")
    start.add_argument("--init", metavar="WEIGHTS", help='go on from "fast", "accurate" or a weights file')
    parser.add_argument("--no-pretrained", action="store_true", help="start the backbone from random weights")
    data = parser.add_argument_group("data")
    data.add_argument(
        "--renders", type=int, default=6000, metavar="N", help="pictures to render (default: %(default)s)"
    )
    data.add_argument("--panoramas", type=Path, nargs="+", default=[], metavar="FOLDER")
    data.add_argument("--polygons", type=Path, nargs=2, metavar=("FOLDER", "FILE.jsonl"), help="as MiniPlaces has")
    data.add_argument("--masks", type=Path, nargs=2, metavar=("FOLDER", "MASKS"), help="in NYU's 13 classes")
    data.add_argument("--doors", type=Path, nargs=2, metavar=("FOLDER", "FILE.json"), help="a box round each door")
    data.add_argument("--not-rooms", type=Path, metavar="FOLDER", help="outdoor scenes and the like")
    data.add_argument("--sun-rgbd", type=Path, metavar="FOLDER")
    data.add_argument("--lsun", type=Path, metavar="FOLDER")
    data.add_argument("--labelled", type=Path, metavar="FOLDER", help="your own pictures, each with a NAME.json")
    data.add_argument("--unlabelled", type=Path, nargs="+", default=[], metavar="SOURCE", help="folders or videos")
    data.add_argument("--unlabelled-panoramas", type=Path, metavar="FOLDER")
    data.add_argument("--frame-limit", type=int, metavar="N", help="the most frames from each unlabelled source")
    data.add_argument("--teacher", default="accurate", help="the weights that label them (default: %(default)s)")
    data.add_argument("--validation", type=Path, metavar="FOLDER", help="panoramas (default: held-out renders)")
    data.add_argument("--validation-count", type=int, default=70, metavar="N")
    schedule = parser.add_argument_group("schedule")
    schedule.add_argument(
        "--steps", type=int, nargs=3, default=[400, 50, 6000], metavar="N", help="for each stage (default: %(default)s)"
    )
    schedule.add_argument("--no-transfer", action="store_true", help="give all the steps to layouts, with no classes")
    schedule.add_argument("--rate", type=float, default=4e-3, help="peak learning rate (default: %(default)s)")
    add_run_options(schedule)


def add_run_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--batch-size", type=int, default=16, help="for each process (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--workers", type=int, default=0, help="processes that prepare examples")


def run(args: argparse.Namespace) -> None:
    with train_extra():
        from roombox_export.training.feeds import Data
        from roombox_export.training.loop import Run
        from roombox_export.training.recipe import Recipe, train

    data = Data(**{option.name: getattr(args, option.name) for option in fields(Data)})
    recipe = Recipe(
        data,
        tuple(args.steps),
        args.rate,
        backbone=args.backbone,
        init=args.init,
        pretrained=not args.no_pretrained,
        transfer=not args.no_transfer,
        validation=args.validation,
        validation_count=args.validation_count,
    )
    weights = train(recipe, Run(args.folder, args.batch_size, args.seed, args.device, args.workers))
    if os.environ.get("RANK", "0") == "0":
        print(f"Trained {weights}. Make it runnable with: roombox export --model {weights} --output model.onnx")
