"""The error of surface normals from one view's texture: python benchmarks/stereo_slant.py MIDDLEBURY"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from stereo_scenes import load_scenes

from roombox import Camera
from roombox.stereo import Parameters, surface_normals
from roombox.stereo.slant import normals_from_slopes

View = tuple[np.ndarray, Camera, np.ndarray]
"""A picture, its camera, and its inverse depth in any unit."""
_RENDERS = 12
_STEEPEST = 0.05


def middlebury(folder: Path) -> Iterator[View]:
    for scene in load_scenes(folder):
        fx, _, cx, _, fy, cy, *_ = scene.calibration["cam0"]
        inverse_distance = np.where(scene.scored, scene.truth + scene.calibration["doffs"][0], np.nan)
        yield scene.left, Camera(*scene.truth.shape[::-1], fx, fy, cx, cy), inverse_distance


def rendered() -> Iterator[View]:
    from roombox_export.render import random_scene, random_view, render

    for number in range(_RENDERS):
        rng = np.random.default_rng([7, number])
        scene = random_scene(rng)
        view = random_view(scene, rng, (640, 480))
        rendering = render(scene, view)
        yield rendering.image, Camera(*view.size, *view.intrinsics), 1 / rendering.depth


def mean_error(views: list[View], parameters: Parameters) -> float:
    """Degrees, leaving out steps in depth."""
    errors = []
    for image, camera, inverse_distance in views:
        logarithm = np.log(inverse_distance).astype(np.float32)
        slopes = np.dstack([cv2.Sobel(logarithm, -1, *order, ksize=5, scale=1 / 128) for order in ((1, 0), (0, 1))])
        agreement = (normals_from_slopes(slopes, camera) * surface_normals(image, camera, parameters=parameters)).sum(2)
        errors.append(np.degrees(np.arccos(agreement[np.abs(slopes).max(axis=2) < _STEEPEST].clip(-1, 1))).mean())
    return float(np.mean(errors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("middlebury", type=Path)
    for name, views in (
        ("Middlebury", list(middlebury(parser.parse_args().middlebury))),
        ("renders", list(rendered())),
    ):
        flat, learned = (mean_error(views, each) for each in (Parameters.untrained(), Parameters.shipped()))
        print(f"{name}: {learned:.1f} degrees from HOG, {flat:.1f} taking every surface to face the camera")
