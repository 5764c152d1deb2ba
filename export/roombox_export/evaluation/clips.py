"""Videos with exact truth: turns cut from panoramas, and rendered walks, which add translation."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from roombox import Camera
from roombox.geometry.box import face_map, room_from_camera
from roombox.geometry.poses import pose_of
from roombox_export import render
from roombox_export.data.panoramas import Panorama, Shot, load_panoramas
from roombox_export.data.renders import HELD_OUT
from roombox_export.evaluation.playback import Capture, Recording
from roombox_export.evaluation.routes import find_route, odometry

FPS = 30
FRAMES = 200
TURN_DEGREES = 400
FOV_DEGREES = 77
PANORAMA_HEIGHT = 1.6
"""Panoramas do not record the camera's height; this is the convention."""
_NOD_DEGREES, _NOD_SECONDS = 9, 3.0
_MASK_SIZE = (160, 120)


@dataclass(frozen=True, eq=False)
class Moment:
    image: np.ndarray
    faces: np.ndarray
    """The true face map, at any size."""
    room_from_camera: np.ndarray
    depth: np.ndarray | None = None
    odometry: np.ndarray | None = None
    """The pose as a host would report it."""


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    camera: Camera
    camera_height: float
    bounds: np.ndarray
    """The room's low and high (x, y, z) in metres, in the frame of `Moment.room_from_camera`."""
    film: Callable[[int, np.ndarray], Iterator[Moment]]
    """Takes the stride, and a 4 x 4 that turns the camera in its mount."""

    def moments(self, stride: int = 1, roll_degrees: float = 0) -> Iterator[Moment]:
        """Every `stride`th frame, drawn anew on each call."""
        roll = room_from_camera(0, 0, 0).T @ room_from_camera(0, 0, np.radians(roll_degrees))
        return self.film(stride, pose_of(roll, np.zeros(3)))

    def recording(self, moments: Iterable[Moment], given: Collection[str], stride: int = 1) -> Recording:
        """The host's poses drift if it is `given` "odometry"."""
        drifts = "odometry" in given
        captures = [
            Capture(
                m.image, n * stride / FPS, m.room_from_camera, m.odometry if drifts else m.room_from_camera, m.depth
            )
            for n, m in enumerate(moments)
        ]
        return Recording(self.camera, self.camera_height, captures)


def turn(panorama: Panorama, size: tuple[int, int] = (640, 480), frames: int = FRAMES, still: bool = False) -> Clip:
    """60 degrees a second, nodding; or a still camera with sensor noise, facing the farthest corner."""
    start = float(np.angle(panorama.plan[np.abs(panorama.plan).argmax()])) if still else -panorama.azimuth_of_x
    seconds = np.arange(frames) / FPS * (not still)
    yaws = start + np.radians(TURN_DEGREES) * seconds * FPS / FRAMES
    pitches = np.radians(_NOD_DEGREES) * np.sin(2 * np.pi * seconds / _NOD_SECONDS)
    bounds = PANORAMA_HEIGHT * panorama.bounds
    shots = [Shot(room_from_camera(yaw, pitch, 0), FOV_DEGREES, size) for yaw, pitch in zip(yaws, pitches, strict=True)]

    def film(stride: int, mount: np.ndarray) -> Iterator[Moment]:
        rng = np.random.default_rng(HELD_OUT)
        for shot in (replace(shot, rotation=shot.rotation @ mount[:3, :3]) for shot in shots[::stride]):
            image = panorama.picture(shot)
            if still:
                image = np.clip(image + 4 * rng.standard_normal(image.shape, np.float32), 0, 255).astype(np.uint8)
            pose = pose_of(shot.rotation, np.array([0, 0, PANORAMA_HEIGHT]))
            yield Moment(image, panorama.faces(shot, _MASK_SIZE), pose, _box_depth(shot, bounds - pose[:3, 3]))

    camera = Camera(*size, *shots[0].intrinsics.tolist())
    return Clip(panorama.name, camera, PANORAMA_HEIGHT, bounds, film)


def _box_depth(shot: Shot, bounds: np.ndarray) -> np.ndarray:
    """The z of an empty box round the camera: a panorama has no other depth."""
    rays = shot.rays((shot.size[0] // 4, shot.size[1] // 4))
    return (1 / (rays / bounds[..., None, None]).max(axis=(0, 1))).astype(np.float32)


def turns(folder: Path, count: int | None, still: bool = False) -> list[Callable[[], Clip]]:
    boxes = [panorama for panorama in load_panoramas(folder) if len(panorama.plan) == 4]
    return [partial(turn, panorama, frames=FPS if still else FRAMES, still=still) for panorama in boxes[:count]]


def walk(
    number: int,
    size: tuple[int, int] = (320, 240),
    frames: int = FRAMES,
    camera_height: float = 1.4,
    fov_degrees: float = FOV_DEGREES,
) -> Clip:
    """About a metre through a held-out room, turning at 60 degrees a second on average."""
    rng = np.random.default_rng([HELD_OUT, number])
    scene = render.random_scene(rng)
    views = render.walk(scene, rng, size, frames, FPS, camera_height, fov_degrees, TURN_DEGREES * frames / FRAMES)
    return _rendered(f"walk-{number}", scene, views)


def route(number: int, camera_height: float, size: tuple[int, int] = (320, 240)) -> Clip:
    """Five metres at 0.75 m/s, through a held-out room that has the space."""
    rng, poses = np.random.default_rng([HELD_OUT, number]), None
    while poses is None:
        scene = render.random_scene(rng)
        poses = find_route(scene, rng, FRAMES, camera_height)
    intrinsics = Shot(np.eye(3), FOV_DEGREES, size).intrinsics
    return _rendered(f"route-{number}", scene, [render.View(pose, intrinsics, size) for pose in poses])


def _rendered(name: str, scene: render.Scene, views: list[render.View]) -> Clip:
    size, poses = views[0].size, np.array([view.room_from_camera for view in views])

    def film(stride: int, mount: np.ndarray) -> Iterator[Moment]:
        for upright, reported in zip(views[::stride], odometry(poses)[::stride] @ mount, strict=True):
            view = replace(upright, room_from_camera=upright.room_from_camera @ mount)
            rendering = render.render(scene, view)
            faces = face_map(rendering.box.resized(size, _MASK_SIZE).planes()[0], _MASK_SIZE)
            yield Moment(rendering.image, faces, view.room_from_camera, rendering.depth, reported)

    camera = Camera(*size, *views[0].intrinsics.tolist())
    return Clip(name, camera, float(poses[0, 2, 3]), np.array([np.zeros(3), scene.size]), film)
