"""Folders of stereo pairs to train on."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roombox.errors import InputError
from roombox.sources.stills import pictures_in

_SIDES = (("left", "right"), ("cam0", "cam1"), ("cam0/data", "cam1/data"))
_LAYOUTS = (
    "give a folder with left/ and right/ (or cam0/ and cam1/), or one with a folder of im0.png and im1.png a pair"
)


@dataclass(frozen=True)
class PairFiles:
    left: Path
    right: Path
    truth: Path | None = None
    max_disparity: int | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.left, self.right, self.truth) if path]


def find_pairs(folder: Path) -> list[PairFiles]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: {_LAYOUTS}")
    for names in _SIDES:
        lefts, rights = (pictures_in(folder / name) if (folder / name).is_dir() else [] for name in names)
        if len(lefts) != len(rights):
            raise InputError(
                f"{folder} has {len(lefts)} left and {len(rights)} right pictures: give one of each a pair"
            )
        if lefts:
            return [PairFiles(left, right) for left, right in zip(lefts, rights, strict=True)]
    scenes = [scene for scene in (folder, *sorted(folder.iterdir())) if (scene / "im0.png").is_file()]
    if not scenes:
        raise InputError(f"{folder} holds no stereo pairs: {_LAYOUTS}")
    return [_middlebury_pair(scene) for scene in scenes]


def read_disparity(path: Path) -> np.ndarray:
    """A PFM file's raw floats. OpenCV would apply the scale in its header, which Middlebury does not mean."""
    try:
        _, size, scale, data = path.read_bytes().split(b"\n", 3)
        width, height = map(int, size.split())
        return np.frombuffer(data, "<f4" if float(scale) < 0 else ">f4").reshape(height, width)[::-1].astype(np.float32)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as disparity: give a whole one-channel PFM file") from error


def _middlebury_pair(scene: Path) -> PairFiles:
    truth, notes = scene / "disp0GT.pfm", scene / "calib.txt"
    count = re.search(rb"ndisp\s*=\s*(\d+)", notes.read_bytes()) if notes.is_file() else None
    return PairFiles(
        scene / "im0.png", scene / "im1.png", truth if truth.is_file() else None, int(count[1]) if count else None
    )
