"""Metres from the real EuRoC pairs, each solved alone: python benchmarks/stereo_euroc.py EUROC"""

import argparse
import logging
from pathlib import Path

import numpy as np

import roombox
from roombox_calibration.stereo.pairs import find_pairs

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("euroc", type=Path, help="a folder with cam0 and cam1")
    folder = parser.parse_args().euroc
    logging.getLogger("roombox.stereo").setLevel(logging.ERROR)
    rig = roombox.StereoRig.load(folder / "cam0/sensor.yaml", folder / "cam1/sensor.yaml")
    print("| Pair | Camera height, m | Distance to each wall, m |\n|---|---|---|")
    pairs, measured, swapped = find_pairs(folder), 0, 0
    for number, pair in enumerate(pairs):
        result = roombox.estimate(pair.left, right=pair.right, camera=rig, threads=1)
        wrong = roombox.estimate(pair.right, right=pair.left, camera=rig, threads=1).room
        swapped += bool(wrong and wrong.scale_source)
        if (room := result.room) and room.scale_source:
            measured += 1
            eye, walls = room.room_from_camera[:3, 3], [face for face in room.faces if face.label == "wall"]
            distances = [np.dot(eye - wall.room_from_face[:3, 3], wall.room_from_face[:3, 2]) for wall in walls]
            print(f"| {number} | {eye[2]:.2f} |", ", ".join(f"{distance:.2f}" for distance in distances), "|")
    print(f"\n{measured} of {len(pairs)} pairs give metres. With their views swapped, {swapped} do.")
