"""Cameras in the free space of a scene: single views and smooth walks."""

import math
from dataclasses import dataclass

import numpy as np

from roombox.geometry.box import ray_from_pixel, resize_intrinsics, room_from_camera

from .scene import Scene

_CLEARANCE = 0.3
_PROBES = np.array([(x, y) for x in (0.15, 0.5, 0.85) for y in (0.25, 0.5, 0.7)])


@dataclass(frozen=True, eq=False)
class View:
    room_from_camera: np.ndarray
    """4 x 4."""
    intrinsics: np.ndarray
    """(fx, fy, cx, cy), with pixel centres at whole numbers."""
    size: tuple[int, int]
    """(width, height)."""

    def resized(self, size: tuple[int, int]) -> "View":
        return View(self.room_from_camera, resize_intrinsics(np.array(self.intrinsics, float), self.size, size), size)


def aimed_view(
    position: np.ndarray, angles: tuple[float, float, float], fov_degrees: float, size: tuple[int, int]
) -> View:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = room_from_camera(*angles), position
    focal_length = max(size) / 2 / math.tan(math.radians(fov_degrees) / 2)
    return View(pose, np.array([focal_length, focal_length, (size[0] - 1) / 2, (size[1] - 1) / 2]), size)


def clearance(scene: Scene, points: np.ndarray) -> np.ndarray:
    """The distance from ... x 3 points to the nearest wall or furniture."""
    walls = np.minimum(points, scene.size - points)[..., :2].min(axis=-1)
    return np.minimum(walls, distance_to_boxes(scene.obstacles, points))


def distance_to_boxes(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From ... x 3 points to the nearest of N x (low, high) x 3 boxes."""
    outside = np.maximum(boxes[:, 0] - points[..., None, :], points[..., None, :] - boxes[:, 1])
    return np.linalg.norm(outside.clip(min=0), axis=-1).min(axis=-1, initial=np.inf)


def _depth_ahead(scene: Scene, view: View) -> float:
    """A depth that two thirds of the picture exceed, taking furniture as its bounds."""
    pixels = np.column_stack([_PROBES * view.size, np.ones(len(_PROBES))])
    rays = pixels @ (view.room_from_camera[:3, :3] @ ray_from_pixel(view.intrinsics)).T + 1e-12
    eye = view.room_from_camera[:3, 3]
    room = np.maximum(-eye / rays, (scene.size - eye) / rays).min(axis=1)
    crossings = (scene.obstacles - eye) / rays[:, None, None]
    enter, leave = crossings.min(axis=2).max(axis=2), crossings.max(axis=2).min(axis=2)
    furniture = np.where((enter < leave) & (leave > 0), enter, np.inf).min(axis=1, initial=np.inf)
    # The floor is always near a low camera, and that is no reason to turn away.
    return float(np.sort(np.minimum(np.where(rays[:, 2] * room + eye[2] < 1e-6, np.inf, room), furniture))[2])


def _check_height(scene: Scene, camera_height: float) -> None:
    if not 0 < camera_height < scene.size[2]:
        raise ValueError(
            f"camera_height must be between 0 and the ceiling at {scene.size[2]:.2f} m, not {camera_height}"
        )


def random_height(rng: np.random.Generator) -> float:
    return rng.uniform(*((0.2, 0.5), (0.5, 1.1), (1.1, 1.9))[rng.choice(3, p=(0.22, 0.13, 0.65))])


def random_tilt(rng: np.random.Generator, camera_height: float) -> tuple[float, float]:
    """Pitch and roll, in radians."""
    usual_pitch = np.clip(rng.normal(3 - 7 * camera_height, 8), -20, 20)
    pitch = math.radians(usual_pitch if rng.random() < 0.85 else rng.uniform(-40 if camera_height > 0.5 else -15, 40))
    roll = math.radians(rng.normal(0, 1.5) if rng.random() < 0.85 else rng.uniform(-15, 15))
    return pitch, roll


def random_view(
    scene: Scene, rng: np.random.Generator, size: tuple[int, int], camera_height: float | None = None
) -> View:
    """A camera as a person or a floor robot might hold it, mostly with some depth in front of it."""
    if camera_height is None:
        camera_height = random_height(rng)
    _check_height(scene, camera_height)
    points = rng.random((96, 3)) * scene.size
    points[:, 2] = camera_height
    space = clearance(scene, points)
    points = points[space >= min(_CLEARANCE, space.max())]

    pitch, roll = random_tilt(rng, camera_height)
    fov_degrees = rng.triangular(50, 68, 110)
    wanted_depth = rng.uniform(0.4, 0.75) * scene.size[:2].mean() if rng.random() < 0.8 else 1.0
    # Photographers face the main piece of furniture, which is placed first; a moving camera does not.
    composed = len(scene.obstacles) > 0 and rng.random() < 0.5
    best = None
    for _ in range(12):
        position, yaw = points[rng.integers(len(points))], rng.uniform(0, 2 * math.pi)
        if composed:
            x, y, _ = (2 * scene.obstacles[0].mean(axis=0) + scene.size / 2) / 3 - position
            yaw = math.atan2(y, x) + rng.normal(0, 0.3)
        view = aimed_view(position, (yaw, pitch, roll), fov_degrees, size)
        depth = _depth_ahead(scene, view)
        if best is None or depth > best[0]:
            best = depth, view
        if depth > wanted_depth:
            break
    assert best is not None
    return best[1]


def view_along(scene: Scene, rng: np.random.Generator, size: tuple[int, int]) -> View:
    """A camera that travels down a hallway."""
    height = rng.uniform(0.2, 1.1) if rng.random() < 0.25 else rng.uniform(1.1, 1.8)
    points = rng.uniform((0.03, 0.25, 0), (0.6, 0.75, 0), (4, 3)) * scene.size + (0, 0, height)
    angles = rng.normal(0, 0.2), rng.normal(0.03 - 0.06 * height, 0.09), rng.normal(0, 0.025)
    return aimed_view(points[clearance(scene, points).argmax()], angles, rng.triangular(45, 62, 105), size)


def _arc(starts: np.ndarray, chords: np.ndarray, bends: np.ndarray, progress: np.ndarray) -> np.ndarray:
    """N x len(progress) x 3 points along N parabolas."""
    along = progress[:, None]
    return starts[:, None] + along * chords[:, None] + 4 * along * (1 - along) * bends[:, None]


def walk(
    scene: Scene,
    rng: np.random.Generator,
    size: tuple[int, int],
    frames: int,
    fps: float = 30,
    camera_height: float = 1.4,
    fov_degrees: float = 77,
    turn_degrees: float = 400,
) -> list[View]:
    """A smooth path of about a metre at one height, turning left by `turn_degrees` and nodding gently."""
    _check_height(scene, camera_height)
    count = 256
    heading = rng.uniform(0, 2 * math.pi, count)
    # Short candidates are there for cramped rooms, and lose to any long one that is clear.
    lengths = np.where(np.arange(count) < 200, rng.uniform(0.9, 1.4, count), rng.uniform(0.05, 0.9, count))
    chords = np.column_stack([np.cos(heading), np.sin(heading), np.zeros(count)]) * lengths[:, None]
    bends = np.cross(chords, (0, 0, 1)) * rng.uniform(-0.25, 0.25, (count, 1))
    starts = rng.uniform(0.1, 0.9, (count, 3)) * scene.size - chords / 2
    starts[:, 2] = camera_height
    space = clearance(scene, _arc(starts, chords, bends, np.linspace(0, 1, 14))).min(axis=1)
    best = [int(np.argmax(space + (space > 0.2) * np.minimum(lengths, 0.9) * 3))]

    progress, seconds = np.linspace(0, 1, frames), np.arange(frames) / fps
    eased = progress - 0.5 * np.sin(2 * math.pi * progress) / (2 * math.pi)
    positions = _arc(starts[best], chords[best], bends[best], eased)[0]
    yaw = rng.uniform(0, 2 * math.pi) + math.radians(turn_degrees) * eased
    sway = np.sin(2 * math.pi * (seconds[:, None] / rng.uniform(4, 7, 2) + rng.random(2)))
    pitch, roll = np.radians(sway * (5, 1.5) + (3 - 6 * camera_height, 0)).T
    return [aimed_view(positions[i], (yaw[i], pitch[i], roll[i]), fov_degrees, size) for i in range(frames)]
