"""The stereo options of the command line."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from roombox.errors import InputError
from roombox.sources.frame import Source
from roombox.sources.open import files_of, open_source
from roombox.stereo.rig import StereoRig
from roombox.stereo.source import Paired, SideBySide


def add_rig_option(parser: argparse._ActionsContainer, purpose: str) -> None:
    formats = "one file with both cameras, or the left and the right one's"
    parser.add_argument("--rig", type=Path, nargs="+", metavar="FILE", help=f"{formats}: {purpose}")


def add_stereo_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("stereo")
    add_rig_option(group, "puts the room in metres")
    group.add_argument("--rectified", action="store_true", help="the pictures are the ROS files' rectified ones")
    group.add_argument("--stereo-parameters", type=Path, metavar="FILE", help="from roombox calibrate stereo")
    right = group.add_mutually_exclusive_group().add_argument
    right("--right", metavar="SOURCE", help="the right camera's picture, folder or video")
    right("--right-topic", metavar="TOPIC", help="the right camera's topic in the same bag")
    right("--side-by-side", action="store_true", help="each picture holds both views")


def load_rig(args: argparse.Namespace, rectified: bool = False, parameters: Path | None = None) -> StereoRig | None:
    if not args.rig:
        return None
    if len(args.rig) > 2:
        raise InputError(f"--rig takes one or two files, not {len(args.rig)}: name the source before it")
    return StereoRig.load(*args.rig, size=args.camera_size, rectified=rectified, parameters=parameters)


def rig_to_run_with(args: argparse.Namespace) -> StereoRig | None:
    has_right = args.right or args.right_topic or args.side_by_side
    if args.rig and not has_right:
        raise InputError("--rig needs the right view: add --right, --right-topic or --side-by-side")
    if not args.rig and (has_right or args.rectified or args.stereo_parameters):
        raise InputError("stereo needs the calibration of both cameras: add --rig FILE")
    if args.rig and args.camera:
        raise InputError("--rig holds the camera's calibration already: leave out --camera")
    return load_rig(args, args.rectified, args.stereo_parameters)


def with_right_views(source: Source, args: argparse.Namespace, stack: ExitStack) -> Source:
    if args.side_by_side:
        return SideBySide(source)
    if not (args.right or args.right_topic):
        return source
    right = open_source(args.right or args.source, topic=args.right_topic, depth=False)
    stack.callback(right.close)
    return Paired(source, right)


def stereo_inputs(args: argparse.Namespace) -> list[Path]:
    """The files that these options read."""
    return [*(args.rig or ()), *filter(None, [args.stereo_parameters]), *(files_of(args.right) if args.right else ())]
