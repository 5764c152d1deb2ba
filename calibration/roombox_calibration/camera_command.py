"""Calibrate a lens from photos or a video of a chessboard, and write ROS YAML."""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from roombox.commands.destinations import check_destinations
from roombox.commands.options import dimensions
from roombox.errors import OutputError
from roombox.geometry.camera_files import write_camera
from roombox.sources.frame import Frame
from roombox.sources.open import files_of, open_source
from roombox_calibration.chessboard import MOST_VIEWS, BoardViews
from roombox_calibration.lens import fit_lens

_DEFAULT_OUTPUT = Path("camera.yaml")
_SECONDS_BETWEEN_LOOKS = 0.2
_GOOD_COVERAGE = 0.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="photos, a folder, a video, a bag or a camera index")
    add("--board", type=dimensions, default=(9, 6), metavar="CxR", help="inner corners of the board (default: 9x6)")
    add("--fisheye", action="store_true", help="fit the equidistant model, for lenses wider than about 120 degrees")
    add("-o", "--output", type=Path, metavar="FILE", help=f"default: {_DEFAULT_OUTPUT}")
    add("--name", default="camera", help="the camera_name in the file")
    add("--topic", help="a bag's image topic")


def run(args: argparse.Namespace) -> None:
    output = args.output or _DEFAULT_OUTPUT
    if not args.output and output.exists():
        raise OutputError(f"{output} exists already: name a file with --output, or name this one to replace it")
    check_destinations([output], [path for source in args.sources for path in files_of(source)])
    views = BoardViews(args.board)
    with tqdm(_frames(args, views), unit=" frames", leave=False, disable=None) as progress:
        for frame in progress:
            views.add(frame.image)
            progress.set_postfix_str(f"{len(views.corners)} views", refresh=False)
    fit = fit_lens(views, "fisheye" if args.fisheye else "pinhole")
    camera = fit.camera
    write_camera(camera, output, args.name)
    print(
        f"{output}: {camera.width}x{camera.height} {camera.model}, "
        f"fx {camera.fx:.2f}, fy {camera.fy:.2f}, cx {camera.cx:.2f}, cy {camera.cy:.2f}\n"
        f"{fit.error:.2f} px RMS error over {fit.views} views, which cover {views.coverage():.0%} of the picture"
    )
    if views.coverage() < _GOOD_COVERAGE:
        print("The lens is a guess where the board never was: add views near the picture's edges and corners.")


def _frames(args: argparse.Namespace, views: BoardViews) -> Iterator[Frame]:
    """Every photo, and a few frames of each second of video. A live camera is read until there are views enough."""
    for name in args.sources:
        with closing(open_source(name, topic=args.topic)) as source:
            short = source.frame_count is not None and source.frame_count <= 2 * MOST_VIEWS
            last: float | None = None
            for frame in source:
                if short or last is None or frame.timestamp is None or frame.timestamp - last >= _SECONDS_BETWEEN_LOOKS:
                    last = frame.timestamp
                    yield frame
                if source.live and len(views.corners) >= MOST_VIEWS:
                    break
