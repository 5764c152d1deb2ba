"""Time the network on this machine."""

import argparse
import timeit

import numpy as np

from roombox.engines.choose import open_engine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="fast", help='"fast", "accurate" or an ONNX file')


def run(args: argparse.Namespace) -> None:
    engine = open_engine(args.model)
    frame = np.zeros((*engine.input_size[::-1], 3), np.uint8)
    p50, p99 = 1000 * np.percentile(timeit.repeat(lambda: engine.infer(frame), number=1, repeat=200), [50, 99])
    print(f"{engine.backend} {engine.precision}: p50 {p50:.2f} ms, p99 {p99:.2f} ms")
    engine.close()
