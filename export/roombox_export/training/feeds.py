"""Which data each stage learns from, and in what proportions."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch

from roombox.engines.maps import shrink
from roombox.errors import InputError
from roombox_export.data.cache import fingerprint
from roombox_export.data.labelled import LabelledPictures, read_folder, read_lsun
from roombox_export.data.not_rooms import NotRooms
from roombox_export.data.panoramas import PanoramaViews
from roombox_export.data.renders import Renders, renderer_version
from roombox_export.data.sun_rgbd import SunRgbd
from roombox_export.data.unlabelled import TeacherLabelled
from roombox_export.network.precision import mixed_precision
from roombox_export.network.transfer import TransferNetwork
from roombox_export.network.weights import find_weights, load_weights
from roombox_export.training.examples import Feed

_CACHED_PANORAMA_VIEWS = 4400
_CACHED_RENDERS = 1400


@dataclass(frozen=True)
class Data:
    renders: int = 0
    """How many rooms to render."""
    panoramas: Path | None = None
    sun_rgbd: Path | None = None
    lsun: Path | None = None
    labelled: Path | None = None
    unlabelled: list[Path] = field(default_factory=list)
    frame_limit: int | None = None
    """The most frames to take from each unlabelled source."""
    teacher: str = "accurate"


def make_feeds(data: Data, device: torch.device) -> tuple[list[Feed], list[Feed]]:
    """Feeds with semantic classes for the first stage, and feeds with layouts for the other two."""
    classes, layouts = [], []
    if data.renders:
        count = min(data.renders, _CACHED_RENDERS)
        renders = Feed(f"renders-{renderer_version()}-{data.renders}", Renders(data.renders), 0.2, count)
        classes.append(renders)
        layouts.append(renders)
    if data.sun_rgbd:
        sun = SunRgbd(data.sun_rgbd)
        classes.append(Feed(f"sun-rgbd-{fingerprint(data.sun_rgbd)}", sun, 0.5, len(sun)))
    if data.panoramas:
        views = PanoramaViews(data.panoramas)
        layouts.append(Feed(f"panoramas-{fingerprint(data.panoramas)}", views, 0.4, _CACHED_PANORAMA_VIEWS))
    for folder, read in ((data.lsun, read_lsun), (data.labelled, read_folder)):
        if folder:
            cases = read(folder)
            layouts.append(Feed(f"labelled-{fingerprint(folder)}", LabelledPictures(cases), 0.5, 2 * len(cases)))
    if data.unlabelled:
        weights = find_weights(data.teacher)
        teacher = partial(_ask, load_weights(weights).to(device))
        frames = TeacherLabelled(data.unlabelled, data.frame_limit, teacher, fingerprint(weights))
        layouts.append(Feed(f"unlabelled-{frames.name}", frames, 0.8, len(frames)))
    if not layouts:
        raise InputError(
            "nothing to learn layouts from: give --renders, --panoramas, --lsun, --labelled or --unlabelled"
        )
    main = max(layouts, key=lambda feed: feed.share)
    share = 0.02 * sum(feed.share for feed in layouts)
    return classes, [*layouts, Feed(f"not-{main.name}", NotRooms(main.source), share, main.cached_count // 40 + 1)]


@torch.no_grad()
def _ask(teacher: TransferNetwork, image: np.ndarray) -> np.ndarray:
    frames = torch.from_numpy(shrink(image, teacher.input_size))[None].to(teacher.mean.device)
    with mixed_precision(frames.device):
        maps = teacher(frames).maps()
    return maps[0].permute(1, 2, 0).float().contiguous().cpu().numpy()
