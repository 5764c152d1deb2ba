"""Metres from the real EuRoC pairs, each solved alone: python benchmarks/stereo_euroc.py EUROC"""

import argparse
from pathlib import Path

import numpy as np

import roombox
from roombox_calibration.stereo.pairs import find_pairs

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("euroc", type=Path, help="a folder with cam0 and cam1")
    folder = parser.parse_args().euroc
    rig = roombox.StereoRig.load(folder / "cam0/sensor.yaml", folder / "cam1/sensor.yaml")
    print("| Pair | State | Scale | Camera height | Distance to each wall |\n|---|---|---|---|---|")
    for number, pair in enumerate(find_pairs(folder)):
        result = roombox.estimate(pair.left, right=pair.right, camera=rig, threads=1)
        room, cells = result.room, ["unknown", "", ""]
        if room and room.scale_source:
            eye, walls = room.room_from_camera[:3, 3], [face for face in room.faces if face.label == "wall"]
            distances = [np.dot(eye - wall.room_from_face[:3, 3], wall.room_from_face[:3, 2]) for wall in walls]
            cells = [room.scale_source, f"{eye[2]:.2f}", ", ".join(f"{distance:.2f}" for distance in distances)]
        print("|", " | ".join([str(number), result.state, *cells]), "|")
