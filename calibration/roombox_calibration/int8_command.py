"""Make an INT8 model whose ranges fit your own frames, and report how far its layouts moved."""

import argparse
from pathlib import Path

from roombox.commands.options import positive_int
from roombox.engines.models import find_model
from roombox.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="videos, folders, bags or a live camera")
    parser.add_argument("--model", default="fast", help='"fast" (the default), "accurate" or an FP32 ONNX file')
    parser.add_argument("--output", "-o", type=Path, default=Path("int8.onnx"), help="default: %(default)s")
    parser.add_argument("--count", type=positive_int, default=200, metavar="N", help="frames to sample (default: 200)")
    parser.add_argument("--float-layers", type=int, metavar="N", help="sensitive layers to spare (default: a fifth)")
    parser.add_argument("--threads", type=positive_int, metavar="N", help="CPU threads for the network")


def run(args: argparse.Namespace) -> None:
    from roombox.comparison.samples import sample_frames
    from roombox.engines.graph import Graph
    from roombox_calibration.int8 import calibrate

    path = find_model(args.model)
    if args.output.resolve() == path.resolve():
        raise InputError(f"--output would overwrite the source model {path}: name another file")
    source = Graph.load(path)
    frames = sample_frames(args.sources, args.count, source.info.input_size)
    calibration = calibrate(source, frames, args.threads, args.float_layers)
    calibration.graph.save(args.output)
    print(f"{calibration}.\nWrote {args.output}. Use it with: roombox run SOURCE --model {args.output}")
