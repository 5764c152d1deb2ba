"""The tracked room against a headset's own depth maps, on a real walk with many close-ups.

python benchmarks/hololens.py FOLDER    # color.mp4, K.txt, poses.txt, and depth/NNNNN.png in millimetres
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

import roombox

_STRIDE = 24
_NEAR = 0.15


def depth_ratios(room: roombox.Room, depth: np.ndarray) -> list[float]:
    """Measured distance over the box's, on a grid of pixels that have both."""
    pixels = np.argwhere(depth[::_STRIDE, ::_STRIDE] > 0)[:, ::-1] * _STRIDE
    rays = room.camera.rays(pixels.astype(float))
    distances = depth[pixels[:, 1], pixels[:, 0]] * np.linalg.norm(rays, axis=1) / rays[:, 2]
    hits = map(room.raycast, pixels)
    return [distance / hit.distance for distance, hit in zip(distances, hits, strict=True) if hit]


def score(folder: Path, give_depth: bool) -> str:
    images = [frame.image for frame in roombox.open_source(folder / "color.mp4")]
    (fx, _, cx), (_, fy, cy), _ = np.loadtxt(folder / "K.txt")
    camera = roombox.Camera(*images[0].shape[1::-1], fx, fy, cx, cy)
    depths = {int(path.stem): cv2.imread(str(path), cv2.IMREAD_ANYDEPTH) / 1000 for path in folder.glob("depth/*.png")}
    states, rooms, ratios = Counter(), set(), []
    with roombox.Tracker(camera=camera) as tracker:
        for number, (image, pose) in enumerate(zip(images, np.loadtxt(folder / "poses.txt"), strict=True)):
            depth = depths.get(number)
            result = tracker.update(image, world_from_camera=pose.reshape(4, 4), depth=depth if give_depth else None)
            states[result.state] += 1
            if result.state == "tracking" and result.room and result.room.scale_source:
                rooms.add(result.room.id)
                ratios += [] if depth is None else [depth_ratios(result.room, depth)]
    off = np.concatenate([[], *ratios]) - 1
    shares = [states["tracking"] / len(images), *map(np.mean, (abs(off) <= _NEAR, off < -_NEAR, off > _NEAR))]
    return f"{len(rooms)} | {len(ratios)} of {len(depths)} | " + " | ".join(f"{share:.0%}" for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(f"| Given | Rooms | Maps compared | Tracking | Within {_NEAR:.0%} of the box | Nearer | Farther |")
    print("|---" * 7 + "|")
    print(f"| poses | {score(folder, False)} |\n| poses and depth | {score(folder, True)} |")


if __name__ == "__main__":
    main()
