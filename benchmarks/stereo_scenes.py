"""Middlebury scenes, their scores, and the SGBM that the matcher is compared with."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from roombox.stereo.seeds import fill_from_farther_side
from roombox_calibration.stereo.pairs import read_disparity


@dataclass(frozen=True, eq=False)
class Scene:
    folder: Path
    left: np.ndarray
    right: np.ndarray
    truth: np.ndarray
    scored: np.ndarray
    """Non-occluded pixels."""
    calibration: dict[str, list[float]]

    @property
    def max_disparity(self) -> int:
        return int(self.calibration["ndisp"][0])

    def errors(self, disparity: np.ndarray) -> tuple[float, float]:
        """The percentage of scored pixels more than 1 px off, and the RMS error in pixels."""
        error = np.abs(disparity - self.truth)[self.scored]
        return 100 * float((error > 1).mean()), float(np.sqrt((error**2).mean()))


def load_scenes(folder: Path) -> list[Scene]:
    return [_load(scene) for scene in sorted(folder.iterdir()) if scene.is_dir()]


def sgbm(scene: Scene) -> np.ndarray:
    count = -(-scene.max_disparity // 16) * 16
    matcher = cv2.StereoSGBM.create(0, count, 3, 216, 864, preFilterCap=63, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    left, right = (cv2.copyMakeBorder(view, 0, 0, count, 0, cv2.BORDER_REPLICATE) for view in (scene.left, scene.right))
    disparity = matcher.compute(left, right)[:, count:].astype(np.float32) / 16
    return fill_from_farther_side(disparity, disparity >= 0)


def _load(folder: Path) -> Scene:
    lines = (line.split("=") for line in (folder / "calib.txt").read_text().splitlines() if "=" in line)
    calibration = {key.strip(): [float(word) for word in re.findall(r"[-\d.]+", value)] for key, value in lines}
    left, right, mask = (cv2.imread(str(folder / name)) for name in ("im0.png", "im1.png", "mask0nocc.png"))
    truth = read_disparity(folder / "disp0GT.pfm")
    return Scene(folder, left, right, truth, (mask[..., 0] == 255) & np.isfinite(truth), calibration)
