"""Options that several commands share."""

import argparse
import re
from typing import Any, NoReturn

from roombox.redaction import redact


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse repeats what it did not understand, which may be a camera's address."""
        super().error(redact(message))


def add_engine_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("engine")
    group.add_argument("--model", default="fast", help='"fast" (the default), "accurate" or an ONNX file')
    group.add_argument("--backend", default="auto", choices=["auto", "tensorrt", "cuda", "cpu"], help="default: auto")
    group.add_argument("--precision", default="auto", choices=["auto", "fp32", "fp16", "int8"], help="default: auto")
    group.add_argument("--threads", type=positive_int, metavar="N", help="CPU threads for the network")


def engine_options(args: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for `Tracker`, `estimate` or `open_engine`."""
    return {name: getattr(args, name) for name in ("model", "backend", "precision", "threads")}


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"got {text!r}: give a whole number, 1 or more")
    return int(text)


def dimensions(text: str) -> tuple[int, int]:
    """Such as 640x480."""
    match = re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"got {text!r}: give two whole numbers joined by an x, such as 9x6")
    return int(match[1]), int(match[2])
