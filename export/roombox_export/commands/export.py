"""Write a model as an FP32, FP16 or INT8 ONNX file or a TensorRT engine, checked against its source."""

import argparse
from pathlib import Path

from roombox.commands.options import positive_int
from roombox.engines.models import PRECISIONS
from roombox.errors import InputError

_ENGINE_SUFFIXES = (".engine", ".plan")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="fast", help='"fast" (the default), "accurate", weights or an ONNX file')
    parser.add_argument(
        "--output",
        "-o",
        type=Path,
        help='FILE.onnx, or FILE.engine for TensorRT on this GPU. Leave it out to prepare --model "accurate" for use',
    )
    parser.add_argument(
        "--precision",
        default="auto",
        choices=["auto", *PRECISIONS],
        help="default: the model's own for ONNX, fp16 for an engine",
    )
    parser.add_argument(
        "--frames", nargs="+", default=[], metavar="SOURCE", help="to check and calibrate on (default: the demo clip)"
    )
    parser.add_argument("--threads", type=positive_int, metavar="N", help="CPU threads for the network")


def run(args: argparse.Namespace) -> None:
    from roombox_export.conversion import Conversion

    conversion = Conversion(args.frames, args.threads)
    output = args.output
    if output is None:
        if args.model != "accurate" or args.precision not in ("auto", "fp32"):
            raise InputError("there is no file to write: add --output FILE.onnx or --output FILE.engine")
        print(f'Model "accurate" is ready, in {conversion.accurate().path}')
        return
    if output.suffix not in (".onnx", *_ENGINE_SUFFIXES):
        raise InputError(f"cannot tell what to write to {output}: end its name with .onnx or .engine")
    if output.resolve() == Path(args.model).resolve():
        raise InputError(f"--output would overwrite the source model {args.model}: name another file")
    if output.suffix in _ENGINE_SUFFIXES:
        conversion.write_engine(args.model, args.precision, output)
    else:
        conversion.graph(args.model, args.precision).save(output)
    print(f"Wrote {output}")
