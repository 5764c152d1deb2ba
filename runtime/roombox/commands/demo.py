"""Track a short rendered walk through a room, and write it as an annotated video."""

import argparse

from roombox.commands import run as run_command
from roombox.commands.options import Parser
from roombox.comparison.samples import DEMO_CLIP

CLIP = DEMO_CLIP
CAMERA = CLIP.with_name("demo-camera.yaml")
CAMERA_HEIGHT = 1.4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", default="roombox-demo.mp4", help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    parser = Parser()
    run_command.add_arguments(parser)
    options = [f"--camera={CAMERA}", f"--camera-height={CAMERA_HEIGHT}", f"--output={args.output}"]
    run_command.run(parser.parse_args([str(CLIP), *options]))
