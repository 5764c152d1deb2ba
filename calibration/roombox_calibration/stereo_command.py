"""Tune the stereo matcher to a rig, from pairs with no ground truth."""

import argparse
from pathlib import Path

from tqdm import tqdm

from roombox.commands.destinations import check_destinations
from roombox.commands.options import dimensions, positive_int
from roombox.errors import InputError, OutputError
from roombox.stereo.options import add_rig_option, load_rig
from roombox.stereo.parameters import Parameters
from roombox_calibration.stereo.pairs import find_pairs

ROUNDS = 6
_DEFAULT_OUTPUT = Path("stereo.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "pairs",
        type=Path,
        metavar="PAIRS",
        help="a folder with left/ and right/, cam0/ and cam1/, or Middlebury scenes",
    )
    add("-o", "--output", type=Path, metavar="FILE", help=f"default: {_DEFAULT_OUTPUT}")
    add_rig_option(parser, "to rectify the pairs with; without it, they must be rectified already")
    add("--camera-size", type=dimensions, metavar="WxH", help="the calibrated size, if the rig's file leaves it out")
    add("--max-disparity", type=positive_int, metavar="PIXELS", help="default: from the rig, calib.txt or the width")
    add("--most-pairs", type=positive_int, default=12, metavar="N", help="taken evenly from all (default: 12)")
    add("--rounds", type=positive_int, default=ROUNDS, metavar="N", help=f"of hard EM (default: {ROUNDS})")
    add("--no-texture", action="store_true", help="leave out the HOG term")
    add("--supervised", action="store_true", help="take the planes from each scene's disp0GT.pfm")


def run(args: argparse.Namespace) -> None:
    from roombox_calibration.stereo.examples import load_examples
    from roombox_calibration.stereo.hard_em import train

    output = args.output or _DEFAULT_OUTPUT
    if not args.output and output.exists():
        raise OutputError(f"{output} exists already: name a file with --output, or name this one to replace it")
    if output.is_dir():
        raise OutputError(f"{output} is a folder: give the name of a file")
    if args.supervised and args.rig:
        raise InputError("true disparity belongs to rectified pairs: leave out --rig or --supervised")
    pairs = find_pairs(args.pairs)
    check_destinations([output], [*(args.rig or ()), *(path for pair in pairs for path in pair.paths)])
    count = min(len(pairs), args.most_pairs)
    chosen = [pairs[index * len(pairs) // count] for index in range(count)]
    examples = load_examples(chosen, args.supervised, load_rig(args), args.max_disparity)
    rounds = train(examples, Parameters.untrained(texture=not args.no_texture), args.rounds)
    *_, parameters = tqdm(rounds, total=args.rounds, unit=" rounds", leave=False, disable=None)
    parameters.save(output)
    print(f"{output}: trained on {len(examples)} of {len(pairs)} pairs. Use it with --stereo-parameters")
