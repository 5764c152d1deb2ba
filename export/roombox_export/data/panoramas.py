"""Labelled pinhole views cut from equirectangular panoramas."""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from roombox.engines.maps import MAP_SIZE
from roombox.errors import InputError
from roombox.geometry.box import (
    CEILING,
    FLOOR,
    pixel_grid,
    ray_from_pixel,
    resize_intrinsics,
    room_from_camera,
    wall_facing,
)
from roombox.sources.pictures import as_image
from roombox_export.data.folders import pictures_in
from roombox_export.data.sample import LABEL_SIZE, Pictures, Sample, maps_from_faces, random_size

_CORRIDOR_SHARE, _STEEP_SHARE = 0.1, 0.12
_FIXED_VIEWS = 8
"""Of each labelled panorama. A frozen backbone trains on these, and a teacher labels these."""
_UNLABELLED_VIEWS = 20
_SPHERE_SIZE = (256, 128)
_pixel_grid = cache(pixel_grid)


@dataclass(frozen=True)
class Shot:
    """A pinhole camera at a panorama's centre."""

    rotation: np.ndarray
    """Room from camera, with wall 0 at +x."""
    fov_degrees: float
    """Across the longer side."""
    size: tuple[int, int]
    stretch: tuple[float, float] = (1.0, 1.0)
    """How many times longer the room, with all that is in it, is made to look along x and y."""

    @property
    def intrinsics(self) -> np.ndarray:
        focal = max(self.size) / 2 / np.tan(np.radians(self.fov_degrees) / 2)
        return np.array([focal, focal, (self.size[0] - 1) / 2, (self.size[1] - 1) / 2])

    def rays(self, size: tuple[int, int]) -> np.ndarray:
        """3 x height x width, in room axes, for this view sampled at any size."""
        return (self.ray_from_pixel(size) @ _pixel_grid(size)).reshape(3, *size[::-1])

    def ray_from_pixel(self, size: tuple[int, int]) -> np.ndarray:
        matrix = self.rotation @ ray_from_pixel(resize_intrinsics(self.intrinsics, self.size, size))
        return (matrix / np.array([*self.stretch, 1])[:, None]).astype(np.float32)


def look_up(sphere: np.ndarray, rays: np.ndarray, azimuth_of_x: float = 0, smooth: bool = True) -> np.ndarray:
    """What an equirectangular picture shows along 3 x height x width float32 rays, with z up."""
    x, y, z = rays
    height, width = sphere.shape[:2]
    columns = (np.pi - azimuth_of_x - np.arctan2(y, x)) * (width / 2 / np.pi) - 0.5
    rows = np.clip((np.pi / 2 - np.arctan2(z, np.sqrt(x * x + y * y))) * (height / np.pi) - 0.5, 1, height - 2)
    return cv2.remap(sphere, columns, rows, cv2.INTER_CUBIC if smooth else cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


class Panorama:
    """A picture in `img/` and its corners in `label_cor/`: ceiling then floor, for each upright edge in turn."""

    def __init__(self, picture: Path, labels: Path) -> None:
        self.name = picture.stem
        image = cv2.imread(str(picture))
        if image is None:
            raise InputError(f"{picture} is not a picture that can be read")
        self.image = image
        try:
            points = np.loadtxt(labels, encoding="utf-8-sig").reshape(-1, 2, 2)
        except (OSError, ValueError) as error:
            raise InputError(f"{labels} must hold one 'x y' line for each corner: {error}") from error
        height, width = image.shape[:2]
        azimuth = np.pi - (points[..., 0] + 0.5) * 2 * np.pi / width
        elevation = np.pi / 2 - (points[..., 1] + 0.5) * np.pi / height
        plan = np.exp(1j * azimuth[:, 1]) / np.tan(-elevation[:, 1])
        if (plan.conj() * np.roll(plan, -1)).imag.sum() < 0:
            plan, azimuth, elevation = plan[::-1], azimuth[::-1], elevation[::-1]
        outward = (np.roll(plan, -1) - plan) / 1j
        # All walls vote for the room's axes, and wall 0 says which of the four is +x.
        skew = np.angle(((outward / outward[0]) ** 4 / np.abs(outward) ** 3).sum()) / 4
        self.azimuth_of_x = float(np.angle(outward[0]) + skew)
        self.plan = plan * np.exp(-1j * self.azimuth_of_x)
        """Floor corners as x + iy in camera heights, anticlockwise: wall k runs from corner k to k + 1."""
        azimuth = azimuth - self.azimuth_of_x
        self._corner_rays = np.stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)], axis=-1)

    @property
    def bounds(self) -> np.ndarray:
        """A four-walled room's low and high (x, y, z), in camera heights from the floor under the camera."""
        middles = (self.plan + np.roll(self.plan, -1)) / 2
        height = 1 + np.mean(np.abs(self.plan) * self._corner_rays[:, 0, 2])
        return np.array([(middles[2].real, middles[3].imag, 0), (middles[0].real, middles[1].imag, height)])

    @cached_property
    def _wall_bounds(self) -> np.ndarray:
        """Walls x 4 x 3: a ray is within a wall's outline when it is on the positive side of all four."""
        top, bottom = self._corner_rays[:, 0], self._corner_rays[:, 1]
        outline = np.stack([top, bottom, np.roll(bottom, -1, axis=0), np.roll(top, -1, axis=0)], axis=1)
        return np.cross(outline, np.roll(outline, -1, axis=1)).astype(np.float32)

    def picture(self, shot: Shot) -> np.ndarray:
        return look_up(self.image, shot.rays(shot.size), self.azimuth_of_x)

    def faces(self, shot: Shot, size: tuple[int, int]) -> np.ndarray:
        """Each pixel's face, numbered as in `box.py`; a fifth wall and those after it count from 6."""
        rays = shot.rays(size).reshape(3, -1)
        faces = np.where(rays[2] < 0, FLOOR, CEILING).astype(np.uint8)
        nearest = np.full(rays.shape[1], -np.inf, dtype=np.float32)
        for wall, (start, stop) in enumerate(zip(self.plan, np.roll(self.plan, -1), strict=True)):
            outward = (stop - start) / 1j
            plane = outward / (outward.conjugate() * start).real
            inverse_depth = plane.real * rays[0] + plane.imag * rays[1]
            seen = ((self._wall_bounds[wall] @ rays).min(axis=0) >= 0) & (inverse_depth > nearest)
            faces[seen] = wall if wall < 4 else wall + 2
            nearest[seen] = inverse_depth[seen]
        return faces.reshape(size[::-1])


def load_panoramas(folder: Path) -> list[Panorama]:
    pictures = sorted((folder / "img").glob("*.jpg")) + sorted((folder / "img").glob("*.png"))
    if not pictures:
        raise InputError(f"{folder} holds no panoramas: expected img/NAME.jpg and label_cor/NAME.txt")
    return [Panorama(picture, folder / "label_cor" / f"{picture.stem}.txt") for picture in pictures]


def random_shot(panorama: Panorama, rng: np.random.Generator) -> Shot:
    """As people frame a room, looking into its depth; down a corridor; or as a robot or a headset sees it.

    Stretching (Sun et al., HorizonNet, 2019) makes many rooms of each one.
    """
    size, kind = random_size(rng), rng.random()
    stretch = np.exp(rng.normal(0, 0.22, 2).clip(-0.5, 0.5)) if rng.random() < 0.7 else np.ones(2)
    if kind < _CORRIDOR_SHARE:
        wall = int(rng.integers(4))
        stretch = np.roll([rng.uniform(1.2, 3), rng.uniform(0.4, 0.8)], wall)
        yaw = wall * np.pi / 2 + rng.normal(0, 0.18)
        pitch, roll, fov = rng.normal(-0.07, 0.1), rng.normal(0, 0.025), rng.uniform(55, 95)
    elif kind < 0.55:
        corners = panorama.plan.real * stretch[0] + 1j * panorama.plan.imag * stretch[1]
        reach = np.abs(corners) ** 2
        yaw = np.angle(rng.choice(corners, p=reach / reach.sum())) + rng.normal(0, 0.35)
        pitch, roll, fov = rng.normal(-0.13, 0.12), rng.normal(0, 0.025), rng.uniform(58, 100)
    else:
        yaw, (pitch, roll, fov) = rng.uniform(-np.pi, np.pi), _wandering(rng, steep=kind > 1 - _STEEP_SHARE)
    return Shot(room_from_camera(yaw, pitch, roll), fov, size, (stretch[0], stretch[1]))


def _wandering(rng: np.random.Generator, steep: bool) -> tuple[float, float, float]:
    """Pitch, roll and field of view."""
    if steep:
        return rng.uniform(-1.0, -0.3), rng.laplace(0, 0.07), rng.uniform(45, 80)
    return float(np.clip(rng.normal(-0.03, 0.28), -0.75, 0.75)), rng.laplace(0, 0.06), rng.uniform(50, 112)


def _spread_shots(panorama: Panorama) -> list[Shot]:
    """Random shots, each chosen from a few for looking where the others do not."""
    rng = np.random.default_rng(list(panorama.name.encode()))
    shots = [random_shot(panorama, rng)]
    while len(shots) < _FIXED_VIEWS:
        taken = np.array([shot.rotation[:, 2] for shot in shots])
        candidates = [random_shot(panorama, rng) for _ in range(3)]
        shots.append(min(candidates, key=lambda shot: (taken @ shot.rotation[:, 2]).max()))
    return shots


class PanoramaViews:
    """A `Source` of endless views of labelled panoramas, of rooms of any shape."""

    def __init__(self, folders: list[Path]) -> None:
        self.panoramas = [panorama for folder in folders for panorama in load_panoramas(folder)]
        self._shots = [(panorama, shot) for panorama in self.panoramas for shot in _spread_shots(panorama)]
        self.fixed: Pictures = [partial(self._view, *pair) for pair in self._shots]
        self._surfaces: dict[Panorama, np.ndarray] = {}

    def __call__(self, rng: np.random.Generator) -> Sample:
        panorama = self.panoramas[rng.integers(len(self.panoramas))]
        return self._view(panorama, random_shot(panorama, rng))

    def _view(self, panorama: Panorama, shot: Shot) -> Sample:
        maps = maps_from_faces(panorama.faces(shot, LABEL_SIZE), wall_facing(shot.rotation))
        surfaces = None
        if panorama in self._surfaces:
            sums = look_up(self._surfaces[panorama], shot.rays(MAP_SIZE), smooth=False).astype(np.float32)
            totals = sums.sum(axis=2, keepdims=True)
            surfaces = sums / np.where(totals > 128, totals, np.nan)
        return Sample(panorama.picture(shot), maps, surfaces=surfaces)

    def learn_surfaces(self, taught: Pictures) -> None:
        """Stitch a teacher's surfaces in the `fixed` views onto each panorama, so that every view has them."""
        width, height = _SPHERE_SIZE
        x, y, _ = pixel_grid(_SPHERE_SIZE) + 0.5
        azimuth, elevation = np.pi - x * (2 * np.pi / width), np.pi / 2 - y * (np.pi / height)
        rays = np.stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
        # A view counts for less toward its border, where the teacher lacks context.
        trust = np.outer(*(np.hanning(side + 2)[1:-1] ** 0.5 for side in MAP_SIZE[::-1])).astype(np.float32)
        for start in range(0, len(taught), _FIXED_VIEWS):
            sums = np.zeros(1, np.float32)
            for (_, shot), view in zip(self._shots[start:], taught[start : start + _FIXED_VIEWS], strict=False):
                surfaces = view().surfaces
                if surfaces is None:
                    return
                pixels = (np.linalg.inv(shot.ray_from_pixel(MAP_SIZE)) @ rays).reshape(3, height, width)
                columns, rows = np.clip(pixels[:2] / np.maximum(pixels[2], 1e-6), -9, 999) - 1e4 * (pixels[2] <= 0)
                weighted = surfaces * trust[..., None]
                sums = sums + cv2.remap(weighted, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR)
            shares = sums / np.maximum(sums.sum(axis=2, keepdims=True), 0.02)
            self._surfaces[self._shots[start][0]] = np.round(255 * shares).astype(np.uint8)


def unlabelled_views(folder: Path) -> Pictures:
    """Views all round each equirectangular picture in a folder, for a teacher to label."""

    def view(picture: Path, number: int) -> Sample:
        rng = np.random.default_rng([*picture.stem.encode(), number])
        pitch, roll, fov = _wandering(rng, steep=number % 3 == 0)
        shot = Shot(room_from_camera(2 * np.pi * number / _UNLABELLED_VIEWS, pitch, roll), fov, random_size(rng))
        return Sample(look_up(as_image(picture), shot.rays(shot.size)))

    return [partial(view, picture, number) for picture in pictures_in(folder) for number in range(_UNLABELLED_VIEWS)]
