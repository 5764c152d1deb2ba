"""The matcher against SGBM on Middlebury scenes: python benchmarks/stereo.py MIDDLEBURY"""

import argparse
from pathlib import Path

import numpy as np
from stereo_scenes import load_scenes, sgbm

from roombox.stereo import match

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("middlebury", type=Path)
    print("| Scene | SGBM: bad % | RMS px | roombox: bad % | RMS px |\n|---|---|---|---|---|")
    rows = []
    for scene in load_scenes(parser.parse_args().middlebury):
        ours = match(scene.left, scene.right, max_disparity=scene.max_disparity)
        rows.append((*scene.errors(sgbm(scene)), *scene.errors(ours)))
        print("|", " | ".join([scene.folder.name, *(f"{value:.1f}" for value in rows[-1])]), "|")
    means = np.mean(rows, axis=0)
    print("|", " | ".join(["mean", *(f"{value:.2f}" for value in means)]), "|")
    print(f"\nBad pixels are {means[2] / means[0]:.2f} of SGBM's.")
