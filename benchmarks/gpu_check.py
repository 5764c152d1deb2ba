"""Run every GPU backend and precision, compare its maps with the CPU's, and time it from frame in to maps out.

It prints a record for docs/engines.md, and fails unless every row that it was asked for ran and agreed.
"""

import argparse
import importlib
import itertools
import sys
import timeit
from contextlib import closing

import numpy as np

from roombox.comparison.agreement import compare
from roombox.comparison.samples import DEMO_CLIP, sample_frames
from roombox.engines.choose import open_engine
from roombox.engines.machine import Machine
from roombox.engines.models import PRECISIONS
from roombox.errors import RoomboxError


def check(model: str, backend: str, precision: str, repeats: int) -> str:
    with closing(open_engine(model, backend, precision)) as engine, closing(open_engine(model, "cpu")) as cpu:
        frames = sample_frames([DEMO_CLIP], 16, engine.input_size)
        agreement = compare(cpu.infer, engine.infer, frames)
        agreement.require(precision)
        seconds = timeit.repeat(lambda: engine.infer(frames[0]), number=1, repeat=repeats)
    p50, p99 = 1000 * np.percentile(seconds, [50, 99])
    return f"p50 {p50:.3f} ms, p99 {p99:.3f} ms. Against FP32 on the CPU, {agreement}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="fast")
    parser.add_argument("--backends", nargs="+", default=["tensorrt", "cuda"])
    parser.add_argument("--repeats", type=int, default=2000)
    parser.add_argument("--rtx", action="store_true", help="use TensorRT-RTX in TensorRT's place")
    args = parser.parse_args()
    print(Machine.detect().describe())
    if args.rtx:
        sys.modules["tensorrt"] = rtx = importlib.import_module("tensorrt_rtx")
        print(f"- In TensorRT's place: TensorRT-RTX {rtx.__version__}")
    failed = False
    for backend, precision in itertools.product(args.backends, PRECISIONS):
        try:
            outcome = check(args.model, backend, precision, args.repeats)
        except RoomboxError as error:
            outcome, failed = f"FAILED. {error}", True
        print(f"- {backend} {precision}: {outcome}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
