"""Which data each stage learns from, and in what proportions."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch

from roombox.errors import InputError
from roombox.sources.pictures import as_image
from roombox_export.data.cache import fingerprint
from roombox_export.data.doors import read_doors
from roombox_export.data.labelled import as_pictures, read_folder, read_lsun
from roombox_export.data.not_rooms import NotRooms, read_not_rooms
from roombox_export.data.nyu import read_masks
from roombox_export.data.odd_pictures import OddPictures
from roombox_export.data.panoramas import PanoramaViews, unlabelled_views
from roombox_export.data.places import read_polygons
from roombox_export.data.renders import rendered_floors, rendered_rooms, renderer_version
from roombox_export.data.sample import Pictures, Sample, draw_from
from roombox_export.data.sun_rgbd import read_sun_rgbd
from roombox_export.data.unlabelled import read_unlabelled
from roombox_export.network.weights import find_weights
from roombox_export.training.examples import Feed
from roombox_export.training.teacher import Teacher

_CACHED_RENDERS, _CACHED_ODD_PICTURES, _CACHED_BLANKS = 720, 400, 60


@dataclass(frozen=True)
class Data:
    renders: int = 0
    """How many pictures to render."""
    panoramas: list[Path] = field(default_factory=list)
    polygons: tuple[Path, Path] | None = None
    """The pictures' folder and their labels, as for the next two."""
    masks: tuple[Path, Path] | None = None
    doors: tuple[Path, Path] | None = None
    sun_rgbd: Path | None = None
    lsun: Path | None = None
    labelled: Path | None = None
    not_rooms: Path | None = None
    unlabelled: list[Path] = field(default_factory=list)
    unlabelled_panoramas: Path | None = None
    frame_limit: int | None = None
    """The most frames to take from each unlabelled source."""
    teacher: str = "accurate"


@dataclass
class Mix:
    """Feeds by the labels that they have; one may be in both lists."""

    teacher: Teacher | None
    classes: list[Feed] = field(default_factory=list)
    layouts: list[Feed] = field(default_factory=list)
    others: list[Feed] = field(default_factory=list)
    """Pictures that are no ordinary view of a room."""

    @property
    def feeds(self) -> list[Feed]:
        return list({feed.name: feed for feed in (*self.classes, *self.layouts, *self.others)}.values())

    def add(self, name: str, pictures: Pictures, share: float, *lists: list[Feed], cached: float = 1) -> None:
        """A teacher completes real pictures' labels. A frozen backbone gets `cached` examples for each picture."""
        if not pictures:
            return
        if self.teacher:
            pictures, name = self.teacher.teach(name, pictures), f"{name}-{self.teacher.name}"
            lists = (self.layouts, self.classes) if self.teacher.has_surfaces else (self.layouts, *lists)
        for feeds in lists:
            feeds.append(_feed(name, pictures, share, int(cached * len(pictures))))


def _feed(name: str, pictures: Pictures, share: float, cached_count: int) -> Feed:
    return Feed(name, partial(draw_from, pictures), share, cached_count, pictures)


def _named(kind: str, *paths: Path) -> str:
    return "-".join([kind, *map(fingerprint, paths)])


def make_mix(data: Data, device: torch.device) -> Mix:
    distilling = data.unlabelled or data.unlabelled_panoramas
    mix = Mix(Teacher(find_weights(data.teacher), device) if distilling else None)
    spheres = _add_panoramas(mix, data)
    _add_renders(mix, data.renders)
    _add_photos(mix, data)
    if not mix.layouts:
        raise InputError(
            "nothing to learn layouts from: give --renders, --panoramas, --polygons, --lsun, --labelled or --unlabelled"
        )
    rooms = mix.feeds
    shares = np.array([feed.share for feed in rooms])

    def any_room(rng: np.random.Generator) -> Sample:
        return rooms[rng.choice(len(rooms), p=shares / shares.sum())].source(rng)

    name, total = max(rooms, key=lambda feed: feed.share).name, float(shares.sum())
    mix.others.append(Feed(f"not-{name}", NotRooms(any_room), 0.01 * total, _CACHED_BLANKS))
    mix.others.append(Feed(f"odd-{name}", OddPictures(any_room, spheres), 0.06 * total, _CACHED_ODD_PICTURES))
    if data.not_rooms and (outdoors := read_not_rooms(data.not_rooms)):
        mix.others.append(_feed(_named("not-rooms", data.not_rooms), outdoors, 0.02 * total, len(outdoors)))
    return mix


def _add_panoramas(mix: Mix, data: Data) -> list[np.ndarray]:
    """Returns their whole pictures."""
    if data.unlabelled_panoramas:
        mix.add(_named("views", data.unlabelled_panoramas), unlabelled_views(data.unlabelled_panoramas), 0.025)
    if not data.panoramas:
        return []
    views, name = PanoramaViews(data.panoramas), _named("panoramas", *data.panoramas)
    if mix.teacher:
        views.learn_surfaces(mix.teacher.teach(name, views.fixed))
        name = f"{name}-{mix.teacher.name}"
    mix.layouts.append(Feed(name, views, 0.34, len(views.fixed), views.fixed))
    return [panorama.image for panorama in views.panoramas]


def _add_renders(mix: Mix, count: int) -> None:
    floors = count * 2 // 3
    for kind, pictures in (("rooms", rendered_rooms(count - floors)), ("floors", rendered_floors(floors))):
        if pictures:
            part = len(pictures) / count
            cached_count = min(len(pictures), round(part * _CACHED_RENDERS))
            feed = _feed(f"{kind}-{renderer_version()}-{count}", pictures, 0.1 * part, cached_count)
            mix.classes.append(feed)
            mix.layouts.append(feed)


def _add_photos(mix: Mix, data: Data) -> None:
    if data.polygons:
        outlined, name = read_polygons(*data.polygons), _named("polygons", *data.polygons)
        emptied = [picture.faces(as_image(picture.picture).shape) is not None for picture in outlined]
        with_layout = [picture.sample for picture, empty in zip(outlined, emptied, strict=True) if empty]
        without = [picture.sample for picture, empty in zip(outlined, emptied, strict=True) if not empty]
        mix.add(f"{name}-layouts", with_layout, 0.09, mix.classes, mix.layouts, cached=2)
        mix.add(name, without, 0.07, mix.classes)
    if data.masks:
        (masked, unmasked), name = read_masks(*data.masks), _named("masks", *data.masks)
        mix.add(name, masked, 0.045, mix.classes)
        mix.add(f"{name}-none", unmasked, 0.035)
    if data.doors:
        mix.add(_named("doors", *data.doors), read_doors(*data.doors), 0.012, mix.classes)
    if data.sun_rgbd:
        mix.add(_named("sun-rgbd", data.sun_rgbd), read_sun_rgbd(data.sun_rgbd), 0.2, mix.classes)
    for folder, read in ((data.lsun, read_lsun), (data.labelled, read_folder)):
        if folder:
            mix.add(_named("labelled", folder), as_pictures(read(folder)), 0.3, mix.layouts, cached=2)
    if data.unlabelled:
        frames = read_unlabelled(data.unlabelled, data.frame_limit)
        mix.add(_named(f"unlabelled-{len(frames)}", *data.unlabelled), frames, 0.5)
