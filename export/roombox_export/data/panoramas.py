"""Labelled pinhole views cut from equirectangular panoramas."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from roombox.errors import InputError
from roombox.layout.box import (
    CEILING,
    FLOOR,
    pixel_grid,
    ray_from_pixel,
    resize_intrinsics,
    room_from_camera,
    wall_facing,
)
from roombox_export.data.sample import LABEL_SIZE, Sample, maps_from_faces, random_size

_CORRIDOR_SHARE = 0.1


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
        """3 x pixels, in room axes, for this view sampled at any size."""
        matrix = self.rotation @ ray_from_pixel(resize_intrinsics(self.intrinsics, self.size, size))
        return (matrix / np.array([*self.stretch, 1])[:, None]).astype(np.float32) @ pixel_grid(size)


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
        x, y, z = shot.rays(shot.size).reshape(3, *shot.size[::-1])
        height, width = self.image.shape[:2]
        columns = (np.pi - self.azimuth_of_x - np.arctan2(y, x)) * (width / 2 / np.pi) - 0.5
        rows = np.clip((np.pi / 2 - np.arctan2(z, np.sqrt(x * x + y * y))) * (height / np.pi) - 0.5, 1, height - 2)
        return cv2.remap(self.image, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)

    def faces(self, shot: Shot, size: tuple[int, int]) -> np.ndarray:
        """Each pixel's face, numbered as in `box.py`; a fifth wall and those after it count from 6."""
        rays = shot.rays(size)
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
    """As people frame a room, looking into its depth; as a robot sees it, in any direction; or down a corridor.

    Stretching (Sun et al., HorizonNet, 2019) makes many rooms of each one.
    """
    size, kind = random_size(rng), rng.random()
    stretch = np.exp(rng.normal(0, 0.22, 2).clip(-0.5, 0.5)) if rng.random() < 0.7 else np.ones(2)
    if kind < _CORRIDOR_SHARE:
        wall = int(rng.integers(4))
        stretch = np.roll([rng.uniform(1.2, 3), rng.uniform(0.4, 0.8)], wall)
        yaw = wall * np.pi / 2 + rng.normal(0, 0.18)
        pitch, roll, fov = rng.normal(-0.07, 0.1), rng.normal(0, 0.025), rng.uniform(55, 95)
    elif kind < 0.57:
        corners = panorama.plan.real * stretch[0] + 1j * panorama.plan.imag * stretch[1]
        reach = np.abs(corners) ** 2
        yaw = np.angle(rng.choice(corners, p=reach / reach.sum())) + rng.normal(0, 0.35)
        pitch, roll, fov = rng.normal(-0.13, 0.12), rng.normal(0, 0.025), rng.uniform(58, 100)
    else:
        yaw = rng.uniform(-np.pi, np.pi)
        pitch, roll, fov = np.clip(rng.normal(-0.03, 0.28), -0.75, 0.75), rng.laplace(0, 0.06), rng.uniform(50, 112)
    return Shot(room_from_camera(yaw, pitch, roll), fov, size, (stretch[0], stretch[1]))


class PanoramaViews:
    """A `Source` of endless views from a folder of box-shaped panoramas."""

    def __init__(self, folder: Path) -> None:
        self._panoramas = [panorama for panorama in load_panoramas(folder) if len(panorama.plan) == 4]
        if not self._panoramas:
            raise InputError(f"{folder} holds no panorama with exactly four walls")

    def __call__(self, rng: np.random.Generator) -> Sample:
        panorama = self._panoramas[rng.integers(len(self._panoramas))]
        shot = random_shot(panorama, rng)
        maps = maps_from_faces(panorama.faces(shot, LABEL_SIZE), wall_facing(shot.rotation))
        return Sample(panorama.picture(shot), maps)
