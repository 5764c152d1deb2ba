"""The tracker's stereo scale on rendered walks: python benchmarks/stereo_walks.py"""

import argparse
from dataclasses import dataclass, replace

import numpy as np

import roombox
from roombox.engines.contract import Engine
from roombox.geometry.box import Boxes, face_map, wall_facing
from roombox.geometry.poses import inverse, pose_of
from roombox.mapping.stereo_check import metres_per_unit
from roombox.perception.inputs import prepare
from roombox.sources.frame import Frame
from roombox.stereo import Parameters
from roombox.stereo.rectify import rectifier_of
from roombox.stereo.surfaces import find_surfaces
from roombox.tracking.estimator import Estimator
from roombox.tracking.stereo_depth import StereoDepth
from roombox_export import render
from roombox_export.data.renders import HELD_OUT
from roombox_export.data.sample import LABEL_SIZE, maps_from_faces

HEIGHT, BASELINE, FPS = 1.4, 0.11, 15


@dataclass(frozen=True, eq=False)
class Walk:
    rig: roombox.StereoRig
    pairs: list[tuple[np.ndarray, np.ndarray]]
    boxes: list[Boxes]
    """True, in metres."""
    size: np.ndarray


def stereo_walk(number: int, frames: int, size: tuple[int, int] = (480, 360)) -> Walk:
    """60 degrees a second. The right camera is 10% darker, and both have sensor noise."""
    rng = np.random.default_rng([HELD_OUT, number])
    scene = render.random_scene(rng)
    views = render.walk(scene, rng, size, frames, FPS, HEIGHT, turn_degrees=60 * frames / FPS)
    camera = roombox.Camera(*size, *views[0].intrinsics)
    rig = roombox.StereoRig(camera, camera, pose_of(np.eye(3), np.array([-BASELINE, 0, 0])))
    noise = rng.standard_normal((size[1] + 64, size[0] + 64, 1), np.float32)

    def sensed(image: np.ndarray, gain: float) -> np.ndarray:
        y, x = rng.integers(64, size=2)
        return (np.float32(gain) * image + noise[y : y + size[1], x : x + size[0]]).clip(0, 255).astype(np.uint8)

    pairs, boxes = [], []
    for view in views:
        left = render.render(scene, view)
        right = render.render(
            scene, replace(view, room_from_camera=view.room_from_camera @ inverse(rig.right_from_left))
        )
        pairs.append((sensed(left.image, 1), sensed(right.image, 0.9)))
        boxes.append(left.box)
    return Walk(rig, pairs, boxes, scene.size)


def scale_with_true_box(walk: Walk, every: int = 15) -> list[float]:
    """The readings of stereo alone, which should be 1."""
    readings = []
    for pair, box in zip(walk.pairs[::every], walk.boxes[::every], strict=True):
        try:
            surfaces = find_surfaces(rectifier_of(walk.rig, walk.rig.left.size), *pair, Parameters.shipped())
        except roombox.InputError:
            continue
        readings.append(metres_per_unit(surfaces, box))
    return [reading for reading in readings if reading]


class TrueMaps:
    """In the network's place, so that what is left is the error of stereo and the tracker."""

    input_size = (256, 192)

    def __init__(self, box: Boxes, size: tuple[int, int]) -> None:
        faces = face_map(box.resized(size, LABEL_SIZE).planes()[0], LABEL_SIZE)
        self._maps = maps_from_faces(faces, wall_facing(box.rotation[0]))

    def infer(self, picture: np.ndarray) -> np.ndarray:
        return self._maps


def tracked_scale(walk: Walk, engine: Engine | None) -> tuple[float, float, float]:
    """Tracked over true: the last room's width and length, and medians of distance to the faces and camera height."""
    estimator, ratios = Estimator(None, stereo=StereoDepth(walk.rig)), []
    for index, ((left, right), box) in enumerate(zip(walk.pairs, walk.boxes, strict=True)):
        frame, camera = Frame(left, index / FPS, right=right), walk.rig.left
        room = estimator.update(prepare(frame, engine or TrueMaps(box, camera.size), camera)).room
        if room and room.scale_source == "stereo":
            ratios.append((_distance_ratio(room, box), room.room_from_camera[2, 3] / HEIGHT))
    distance, height = np.nanmedian(ratios, axis=0) if ratios else (np.nan, np.nan)
    sides = room.size[:2] if room and room.scale_source else np.full(2, np.nan)
    return np.sqrt(sides.prod() / walk.size[:2].prod()), distance, height


def _distance_ratio(room: roombox.Room, box: Boxes) -> float:
    pixels = np.mgrid[0.1:1:0.2, 0.1:1:0.2].reshape(2, -1).T * room.camera.size
    inverse_distance = (box.planes()[0] @ np.column_stack([pixels, np.ones(len(pixels))]).T).max(axis=0)
    hits = [room.raycast(pixel) for pixel in pixels]
    forward = inverse(room.room_from_camera)[2]
    ratios = [forward @ (*hit.point, 1) * near for hit, near in zip(hits, inverse_distance, strict=True) if hit]
    return float(np.median(ratios)) if ratios else np.nan


def _print_row(name: object, cells: list[str]) -> None:
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=8)
    parser.add_argument("--frames", type=int, default=90)
    args = parser.parse_args()
    network = roombox.Tracker(threads=1).engine
    print("| Walk | True box | True maps: size | distances | height | Network: size | distances | height |")
    print("|---" * 8 + "|")
    errors = []
    for number in range(args.walks):
        walk = stereo_walk(number, args.frames)
        alone = np.median(scale_with_true_box(walk) or np.nan)
        errors.append(np.array([alone, *tracked_scale(walk, None), *tracked_scale(walk, network)]) - 1)
        _print_row(number, ["unknown" if np.isnan(error) else f"{error:+.1%}" for error in errors[-1]])
    _print_row("median error", [f"{error:.1%}" for error in np.nanmedian(np.abs(errors), axis=0)])
    _print_row("within 3%", [f"{count} of {args.walks}" for count in (np.abs(errors) <= 0.03).sum(axis=0)])
