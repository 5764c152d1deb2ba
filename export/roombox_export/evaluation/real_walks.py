"""Read a real walk: a video with its lens, poses, some depth maps, and the true walls."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from roombox import Camera, InputError, open_source
from roombox_export.evaluation.playback import Capture, Recording
from roombox_export.evaluation.walls import SightLines, TrueWall

_INWARD = {"+x": (1, 0, 0), "-x": (-1, 0, 0), "+y": (0, 1, 0), "-y": (0, -1, 0)}
_DEPTH_SAMPLES_ACROSS = 24
_NO_READING = 65535
"""What a Kinect writes, where others write 0."""


@dataclass(frozen=True, eq=False)
class Truth:
    """In the level frame."""

    walls: list[TrueWall]
    ceiling: float | None
    sight_lines: SightLines


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read {path} ({error!r}): docs/evaluation.md describes a walk's folder") from error


def read_walk(folder: Path, stride: int = 1) -> tuple[Recording, Truth]:
    """Every `stride`th frame. The truth uses all the depth maps."""
    with _reading(folder / "truth.json") as path:
        stored = json.loads(path.read_bytes())
        level_from_world = np.array(stored["level_from_world"], float).reshape(4, 4)
        walls = [_wall(**wall) for wall in stored["walls"]]
        ceiling = None if stored["ceiling"] is None else float(stored["ceiling"])
    with _reading(folder / "K.txt") as path:
        (fx, _, cx), (_, fy, cy), _ = np.loadtxt(path)
    with _reading(folder / "poses.txt") as path:
        host_poses = np.loadtxt(path).reshape(-1, 4, 4)
    depths = {}
    for path in sorted(folder.glob("depth/*.png")):
        with _reading(path), Image.open(path) as picture:
            millimetres = np.asarray(picture)
            depths[int(path.stem)] = np.where(millimetres == _NO_READING, 0, millimetres / 1000).astype(np.float32)
    with closing(open_source(folder / "color.mp4")) as video:
        frames = [frame if number % stride == 0 else None for number, frame in enumerate(video)]
    if len(frames) != len(host_poses) or max(depths, default=0) >= len(frames):
        raise InputError(
            f"{folder} has {len(frames)} frames, {len(host_poses)} poses and depth up to frame "
            f"{max(depths, default=0)}: give one pose a frame, and number depth maps by their frame, from 0"
        )
    poses = level_from_world @ host_poses
    captures = [
        Capture(frame.image, frame.timestamp or 0.0, poses[number], host_poses[number], depths.get(number))
        for number, frame in enumerate(frames)
        if frame
    ]
    height, width = captures[0].image.shape[:2]
    camera = Camera(width, height, fx, fy, cx, cy)
    lines = [_sight_lines(camera, poses[number], depth, number / stride) for number, depth in depths.items()]
    rows = np.concatenate([np.empty((0, 7)), *lines])
    truth = Truth(walls, ceiling, SightLines(rows[:, :3], rows[:, 3:6], rows[:, 6]))
    return Recording(camera, float(np.median(poses[:, 2, 3])), captures), truth


def _wall(inward: str, at: float, seen_from: float, seen_to: float) -> TrueWall:
    return TrueWall(np.array(_INWARD[inward], float), float(at), (float(seen_from), float(seen_to)))


def _sight_lines(camera: Camera, pose: np.ndarray, depth: np.ndarray, frame: float) -> np.ndarray:
    """A row of start, end and frame for each reading on a coarse grid."""
    step = max(1, depth.shape[1] // _DEPTH_SAMPLES_ACROSS)
    rows, columns = np.mgrid[step // 2 : depth.shape[0] : step, step // 2 : depth.shape[1] : step].reshape(2, -1)
    rays = camera.resized((depth.shape[1], depth.shape[0])).rays(np.column_stack([columns, rows]))
    points = (rays / rays[:, 2:] * depth[rows, columns, None])[depth[rows, columns] > 0]
    ends = points @ pose[:3, :3].T + pose[:3, 3]
    return np.column_stack([np.broadcast_to(pose[:3, 3], ends.shape), ends, np.full(len(ends), frame)])
