"""Show what is installed and which backends really run."""

import argparse
import platform

import cv2
import numpy as np

from roombox.engines.choose import open_engine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="fast", help='"fast", "accurate" or an ONNX file')


def run(args: argparse.Namespace) -> None:
    print(f"Python {platform.python_version()}, numpy {np.__version__}, OpenCV {cv2.__version__}")
    engine = open_engine(args.model)
    print(f"{engine.backend} runs {args.model} at {engine.precision}")
    engine.close()
