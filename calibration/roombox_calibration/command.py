"""Fit roombox to one device."""

import argparse

from roombox_calibration import camera_command, int8_command, stereo_command

_TARGETS = {"camera": camera_command, "int8": int8_command, "stereo": stereo_command}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subparsers = parser.add_subparsers(dest="target", required=True)
    for name, module in _TARGETS.items():
        module.add_arguments(subparsers.add_parser(name, help=module.__doc__, description=module.__doc__))


def run(args: argparse.Namespace) -> None:
    _TARGETS[args.target].run(args)
