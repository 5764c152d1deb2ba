"""Find the room in a picture, folder, video, bag, camera or stream."""

from __future__ import annotations

import argparse
import logging
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import roombox
from roombox.commands.destinations import check_destinations
from roombox.commands.options import add_engine_options, dimensions, engine_options
from roombox.engines.models import find_model
from roombox.errors import InputError, OutputError
from roombox.files import writing
from roombox.interrupts import terminate_as_interrupt
from roombox.outputs import writers
from roombox.outputs.contract import Writer
from roombox.outputs.folder import NUMBERED, FolderWriter, output_names
from roombox.outputs.summary import SummaryWriter
from roombox.result import Result
from roombox.room.gltf import check_gltf_name
from roombox.sources.frame import Frame, Source
from roombox.sources.open import files_of, open_source
from roombox.sources.stills import FolderSource, PictureSource
from roombox.stereo.options import add_stereo_options, rig_to_run_with, stereo_inputs, with_right_views

_log = logging.getLogger(__name__)
_FPS_WITHOUT_A_CLOCK = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a picture, folder, video, bag, camera index, URL or GStreamer pipeline")
    output = parser.add_argument_group("outputs (with none, a summary is printed)").add_argument
    output(
        "-o", "--output", type=_output_name, metavar="PATH", help="an annotated picture, video or folder, by its ending"
    )
    output("--json", type=_dash_for_standard_output, metavar="FILE", help="one result a line; - for standard output")
    output("--save-room", type=_output_path, metavar="FILE", help="the last room, for --room")
    output("--gltf", type=_output_path, metavar="FILE", help="the last room as a .glb or .gltf mesh; needs metres")
    output(
        "--view",
        nargs="?",
        const=True,
        type=_output_path,
        metavar="FILE.rrd",
        help="2D and 3D in Rerun: live, or recorded",
    )
    camera = parser.add_argument_group("camera and room").add_argument
    camera("--camera", type=Path, metavar="FILE", help="a calibration file: ROS, OpenCV, Kalibr and others")
    camera("--camera-index", type=int, default=0, metavar="N", help="which camera of that file (default: 0)")
    camera(
        "--camera-size", type=dimensions, metavar="WxH", help="the calibrated size, if that file has none or several"
    )
    camera("--camera-height", type=float, metavar="METRES", help="above the floor; puts the room in metres")
    camera("--room", type=Path, metavar="FILE", help="a saved room to go on with; needs poses, as a bag has")
    bag = parser.add_argument_group("bags").add_argument
    bag("--topic", help="the image topic (default: the only colour one)")
    bag("--depth-topic", metavar="TOPIC", help="its depth (default: the one that is surely this camera's)")
    bag("--no-depth", action="store_true", help="leave the bag's depth out")
    bag("--odom-frame", metavar="FRAME", help="the fixed frame of the poses (default: odom, world or map)")
    add_stereo_options(parser)
    add_engine_options(parser)


def _output_name(name: str) -> str:
    """Not a Path, which would drop the slash that marks a folder."""
    if name in ("", "-"):
        raise argparse.ArgumentTypeError(f"got {name!r}: give a path. Only `--json -` writes to standard output")
    if "://" in name:
        raise argparse.ArgumentTypeError(f"got the URL {name}: give a path. Only a source may be a URL")
    return name


def _output_path(name: str) -> Path:
    return Path(_output_name(name))


def _dash_for_standard_output(name: str) -> str:
    return "-" if name in ("-", "/dev/stdout") else _output_name(name)


def run(args: argparse.Namespace) -> None:
    if not args.camera and (args.camera_index or (args.camera_size and not args.rig)):
        raise InputError(
            "--camera-index and --camera-size describe a calibration file: add --camera FILE. "
            "To choose a device, give its number as the source"
        )
    rig = rig_to_run_with(args)
    camera = roombox.Camera.load(args.camera, args.camera_index, size=args.camera_size) if args.camera else None
    options = engine_options(args) | {
        "camera": rig or camera,
        "camera_height": args.camera_height,
        "room": args.room and roombox.Room.load(args.room),
    }
    with terminate_as_interrupt(), ExitStack() as stack:
        source = open_source(
            args.source,
            topic=args.topic,
            depth_topic=args.depth_topic,
            odom_frame=args.odom_frame,
            depth=not args.no_depth,
            camera_size=camera.size if camera else None,
        )
        stack.callback(source.close)
        frames = with_right_views(source, args, stack)
        earlier = [str(path) for path in _checked_outputs(args, source) if path.is_file()]
        outputs = [stack.enter_context(writer) for writer in _writers(args, source)]
        results = stack.enter_context(closing(_results(frames, isinstance(source, PictureSource), options)))
        try:
            for frame, result in results:
                for writer in outputs:
                    writer.write(frame, result)
        except KeyboardInterrupt:
            # A live source has no other end. A recording can be read again, so half its result replaces nothing.
            if not source.live:
                for writer in outputs:
                    stack.callback(writer.stop_short)
                if earlier:
                    _log.warning("stopped before the source's end, so what was there before is kept: %s", earlier[0])
            raise


def _results(source: Source, single: bool, options: dict[str, Any]) -> Generator[tuple[Frame, Result], None, None]:
    if single:
        (frame,) = source
        with roombox.Tracker(**options) as tracker:
            yield frame, tracker.take(frame)
        return
    from tqdm import tqdm

    with (
        roombox.Tracker(**options) as tracker,
        closing(tracker.stream_frames(source)) as stream,
        tqdm(total=source.frame_count, unit=" frames", leave=False, disable=None) as progress,
    ):
        for frame, result in stream:
            progress.set_postfix_str(result.state, refresh=False)
            progress.update()
            yield frame, result


def _writers(args: argparse.Namespace, source: Source) -> Iterator[Writer]:
    """They are closed last to first, so a room that cannot be saved costs no other output."""
    if args.json != "-":
        single = isinstance(source, PictureSource)
        yield SummaryWriter(partial(_show, progress=not single), single or not (args.json or args.output))
    if args.save_room or args.gltf:
        yield writers.RoomWriter(args.save_room, args.gltf)
    if args.json:
        yield writers.JsonLinesWriter(None if args.json == "-" else Path(args.json), isinstance(source, FolderSource))
    if args.output:
        yield _annotated_writer(args.output, source)
    if args.view:
        from roombox.outputs.viewer import Viewer

        yield Viewer(None if args.view is True else args.view)


def _annotated_writer(name: str, source: Source) -> Writer:
    path = Path(name)
    if _names_a_folder(name):
        return FolderWriter(path, _picture_names(source))
    if path.suffix.lower() in writers.VIDEO_CODECS:
        return writers.VideoWriter(path, source.fps or _FPS_WITHOUT_A_CLOCK)
    if path.suffix.lower() not in writers.PICTURE_SUFFIXES:
        endings = ", ".join((*writers.PICTURE_SUFFIXES, *writers.VIDEO_CODECS))
        raise OutputError(f"cannot tell what to write as {path}: end it in {endings}, or name a folder")
    if source.frame_count != 1:
        raise OutputError(f"{path} is one picture, but the source has many: name a video, such as out.mp4, or a folder")
    return writers.PictureWriter(path)


def _names_a_folder(name: str) -> bool:
    return name.endswith(("/", os.sep)) or Path(name).is_dir() or not Path(name).suffix


def _picture_names(source: Source) -> list[str]:
    return [path.name for path in source.paths] if isinstance(source, (PictureSource, FolderSource)) else []


def _checked_outputs(args: argparse.Namespace, source: Source) -> list[Path]:
    """Every path that is known to be written. None is an input, another output, or a folder where a file must go."""
    inputs = [*files_of(args.source), *filter(None, (args.camera, args.room, find_model(args.model, args.precision)))]
    inputs += stereo_inputs(args)
    json = Path(args.json) if args.json and args.json != "-" else None
    files = [path for path in (json, args.save_room, args.gltf, args.view) if isinstance(path, Path)]
    folders = []
    if args.output and _names_a_folder(args.output):
        folders = [Path(args.output)]
        # Any numbered name may become a frame's.
        numbered = filter(NUMBERED.fullmatch, (Path(os.path.realpath(path)).name for path in (*files, *inputs)))
        files += [Path(args.output, name) for name in output_names(_picture_names(source)).values() or set(numbered)]
    elif args.output:
        files.append(Path(args.output))
    check_destinations([*folders, *files], inputs)
    needed_as_folders = {parent for path in (*folders, *files) for parent in Path(os.path.realpath(path)).parents}
    for path in files:
        if path.is_dir() or Path(os.path.realpath(path)) in needed_as_folders:
            raise OutputError(f"{path} is a folder: give the name of a file")
    if args.gltf:
        check_gltf_name(args.gltf)
    return files


def _show(line: str, progress: bool) -> None:
    with writing("standard output"):
        if progress:
            from tqdm import tqdm

            tqdm.write(line)
        else:
            print(line)
        sys.stdout.flush()
