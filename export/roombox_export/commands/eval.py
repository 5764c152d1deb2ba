"""Score a model on labelled pictures, or the tracker on clips and real walks."""

from __future__ import annotations

import argparse
import json
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from roombox.commands.destinations import check_destinations
from roombox.commands.options import add_engine_options, engine_options, positive_int
from roombox.engines.choose import open_engine
from roombox.engines.contract import Engine
from roombox.errors import InputError
from roombox_export.extras import train_extra

if TYPE_CHECKING:
    from roombox_export.evaluation.figures import Figures

_PICTURE_SETS = ("hedau", "lsun", "folder", "panoramas", "renders")
_SURFACE_SETS = ("polygons", "masks")
_CLIP_SETS = ("turns", "still", "cuts", "walks")
_RENDERED = ("renders", "walks")
_SETS_OF_OPTION = {
    "given": (*_CLIP_SETS, "walk"),
    "stride": (*_CLIP_SETS, "walk", "slide"),
    "plan": ("walk",),
    "disturb": ("turns", "walks"),
}
_MOST_STRIDE = 30
_WALK_RUNS = [["lens", "poses", "depth"], ["lens", "poses"], ["lens"]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sets = _PICTURE_SETS + _SURFACE_SETS + _CLIP_SETS + ("walk", "slide")
    parser.add_argument("set", choices=sets, help="turns, still and cuts are cut from panoramas")
    parser.add_argument("folder", type=Path, nargs="?", help="the data; renders and walks need none")
    parser.add_argument("labels", type=Path, nargs="?", help="of polygons and masks, whose held-out part is scored")
    parser.add_argument("--count", type=positive_int, metavar="N", help="how many pictures or clips")
    parser.add_argument("--camera-height", type=float, metavar="METRES", help="of renders and walks")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    pictures = parser.add_argument_group("pictures").add_argument
    pictures("--optimiser", choices=["pio", "end-point", "naive"], default="pio", help="the last two are the paper's")
    pictures("--level", action="store_true", help="cut level views from panoramas")
    pictures("--sheet", type=Path, metavar="PICTURE", help="write a contact sheet of the worst cases")
    clips = parser.add_argument_group("clips and walks").add_argument
    clips(
        "--given",
        nargs="*",
        action="append",
        choices=["lens", "height", "gravity", "depth", "poses", "odometry"],
        help="what the tracker is told; repeat it for more runs (default: lens height; for a real walk, the lens "
        "with poses and depth, with poses, and alone)",
    )
    clips("--stride", type=positive_int, metavar="N", help="give the tracker every Nth frame")
    clips("--plan", type=Path, metavar="PICTURE", help="draw a real walk's walls and paths from above")
    clips(
        "--disturb", nargs="+", metavar="NAME", help="compare disturbed turns or walks with undisturbed: all, or names"
    )
    add_engine_options(parser)


def run(args: argparse.Namespace) -> None:
    _check(args)
    args.stride = args.stride or 1
    if outputs := [path for path in (args.sheet, args.plan) if path]:
        check_destinations(outputs, args.folder.rglob("*") if args.folder else [])
    with train_extra():
        runs = _score(args)
    if args.set == "walk" or len(runs) > 1:
        print(json.dumps(runs, allow_nan=False) if args.json else _table(runs, a_row_each=bool(args.disturb)))
        return
    (figures,) = runs.values()
    if args.json:
        print(json.dumps(figures, allow_nan=False))
    else:
        print("\n".join(f"{name:<40}{value}" for name, value in figures.items() if value is not None))


def _check(args: argparse.Namespace) -> None:
    if (args.folder is None) != (args.set in _RENDERED):
        raise InputError(
            f"`roombox eval {args.set}` " + ("takes no folder" if args.folder else "needs the data's folder")
        )
    if (args.labels is None) == (args.set in _SURFACE_SETS):
        raise InputError(f"`roombox eval {args.set}` " + ("takes no labels" if args.labels else "needs its labels too"))
    if args.camera_height is not None and not 0.1 <= args.camera_height <= 2:
        raise InputError(f"--camera-height is {args.camera_height:g}: rendered rooms take 0.1 to 2 metres")
    for option, sets in _SETS_OF_OPTION.items():
        if getattr(args, option) is not None and args.set not in sets:
            raise InputError(f"`roombox eval {args.set}` takes no --{option}: that is for {', '.join(sets)}")
    if (args.stride or 1) > _MOST_STRIDE:
        raise InputError(f"--stride is {args.stride}: give {_MOST_STRIDE} at most")
    for given in args.given or []:
        if "odometry" in given and (args.set != "walks" or "poses" in given):
            raise InputError("odometry takes the place of poses, and only in `roombox eval walks`")


def _score(args: argparse.Namespace) -> dict[str, Figures]:
    """By the run's name."""
    if args.set == "slide":
        from roombox_export.evaluation.slide import score_videos

        return {"": score_videos(args.folder, args.count, args.stride, engine_options(args))}
    if args.set in (*_CLIP_SETS, "walk"):
        lists = args.given or (_WALK_RUNS if args.set == "walk" else [["lens", "height"]])
        runs = {" ".join(given) or "nothing": given for given in lists}
        return _walk(args, runs) if args.set == "walk" else _clips(args, runs)
    with closing(open_engine(**engine_options(args))) as engine:
        return {"": (_surfaces if args.set in _SURFACE_SETS else _pictures)(args, engine)}


def _table(runs: dict[str, Figures], a_row_each: bool) -> str:
    rows = [("", *next(iter(runs.values())))]
    rows += [(name, *("-" if value is None else str(value) for value in run.values())) for name, run in runs.items()]
    rows = rows if a_row_each else list(zip(*rows, strict=True))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _walk(args: argparse.Namespace, runs: dict[str, list[str]]) -> dict[str, Figures]:
    from roombox.outputs.writers import save_picture
    from roombox_export.evaluation.plans import draw_plans
    from roombox_export.evaluation.playback import play
    from roombox_export.evaluation.real_walks import read_walk
    from roombox_export.evaluation.walk_scores import score_walk

    recording, truth = read_walk(args.folder, args.stride)
    results = {name: list(play(recording, given, engine_options(args))) for name, given in runs.items()}
    if args.plan:
        save_picture(draw_plans(recording.captures, results, truth), args.plan)
    return {name: score_walk(recording.captures, results[name], truth, given) for name, given in runs.items()}


def _pictures(args: argparse.Namespace, engine: Engine) -> Figures:
    from roombox.outputs.writers import save_picture
    from roombox_export.data import labelled
    from roombox_export.evaluation import pictures, test_sets

    cases = {
        "hedau": lambda: labelled.read_hedau(args.folder),
        "lsun": lambda: labelled.read_lsun(args.folder, "validation"),
        "folder": lambda: labelled.read_folder(args.folder),
        "panoramas": lambda: test_sets.panorama_views(args.folder, args.count or 700, args.level),
        "renders": lambda: test_sets.rendered_views(args.count or 300, args.camera_height),
    }[args.set]()[: args.count]
    scores = pictures.score_pictures(cases, engine, args.optimiser)
    if args.sheet:
        save_picture(pictures.contact_sheet(cases, scores), args.sheet)
    return pictures.summarise(scores)


def _surfaces(args: argparse.Namespace, engine: Engine) -> Figures:
    from roombox_export.data.nyu import read_masks
    from roombox_export.data.places import read_polygons
    from roombox_export.evaluation import surfaces
    from roombox_export.evaluation.figures import percent

    if args.set == "masks":
        masked = read_masks(args.folder, args.labels, held_out=True)[0][: args.count]
        return {"pictures": len(masked)} | surfaces.surface_ious(masked, engine, surfaces.MASK_PAIRINGS)
    outlined = read_polygons(args.folder, args.labels, held_out=True)[: args.count]
    errors = [surfaces.region_error(picture, engine) for picture in outlined]
    corridors = [error for error, picture in zip(errors, outlined, strict=True) if picture.is_corridor]
    figures = {"pictures": len(outlined), "region error %": percent(errors)}
    figures |= {"corridors": len(corridors), "region error % in corridors": percent(corridors)}
    return figures | surfaces.surface_ious((picture.sample for picture in outlined), engine, surfaces.POLYGON_PAIRINGS)


def _clips(args: argparse.Namespace, runs: dict[str, list[str]]) -> dict[str, Figures]:
    from roombox_export.evaluation import clips, robustness, videos
    from roombox_export.evaluation.disturbances import DISTURBANCES

    if unknown := [name for name in args.disturb or [] if name not in ("all", *DISTURBANCES)]:
        raise InputError(f"there is no disturbance {unknown[0]!r}: use all, or any of {', '.join(DISTURBANCES)}")
    chosen = (
        [partial(clips.route, number, args.camera_height or 1.5) for number in range(args.count or 16)]
        if args.set == "walks"
        else clips.turns(args.folder, args.count, still=args.set == "still")
    )
    if not chosen:
        raise InputError(f"{args.folder} has no panorama of a room with four walls, which {args.set} are cut from")
    how = list(runs.values()), args.stride, engine_options(args)
    if args.disturb:
        return robustness.score_disturbances(chosen, [*DISTURBANCES] if "all" in args.disturb else args.disturb, *how)
    if args.set == "cuts":
        return dict(zip(runs, videos.score_cuts(chosen, *how), strict=True))
    summarise = videos.summarise_stillness if args.set == "still" else videos.summarise_motion
    return dict(zip(runs, map(summarise, videos.score_clips(chosen, *how)), strict=True))
