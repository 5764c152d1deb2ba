"""Training with and without truth and texture: python benchmarks/stereo_training.py MIDDLEBURY UNLABELLED

Supervised training takes half of the scenes and is scored on the other half, and then the other way round.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from stereo_scenes import Scene, load_scenes

from roombox.stereo import Parameters, match
from roombox_calibration.stereo.examples import load_examples
from roombox_calibration.stereo.explanation import Example
from roombox_calibration.stereo.hard_em import train
from roombox_calibration.stereo.pairs import find_pairs
from roombox_calibration.stereo_command import ROUNDS


def trained(examples: list[Example], start: Parameters) -> Parameters:
    return list(train(examples, start, ROUNDS))[-1]


def report(name: str, folds: list[tuple[list[Scene], Parameters]]) -> None:
    errors = [
        scene.errors(match(scene.left, scene.right, max_disparity=scene.max_disparity, parameters=parameters))
        for scenes, parameters in folds
        for scene in scenes
    ]
    bad, rms = np.mean(errors, axis=0)
    print(f"| {name} | {bad:.2f} | {rms:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("middlebury", type=Path)
    parser.add_argument("unlabelled", type=Path)
    args = parser.parse_args()
    scenes, half = load_scenes(args.middlebury), slice(len(find_pairs(args.middlebury)) // 2)
    labelled = load_examples(find_pairs(args.middlebury), supervised=True)
    unlabelled = load_examples(find_pairs(args.unlabelled), supervised=False)
    # By name, so that one scene's variants, such as Piano and PianoL, stay on one side.
    halves = (half, slice(half.stop, None)), (slice(half.stop, None), half)
    print("| Parameters | Bad % | RMS px |\n|---|---|---|")
    for texture, term in ((False, "without texture"), (True, "with texture")):
        start = Parameters.untrained(texture)
        report(f"untrained, {term}", [(scenes, start)])
        report(f"unsupervised, {term}", [(scenes, trained(unlabelled, start))])
        report(f"supervised, {term}", [(scenes[test], trained(labelled[taught], start)) for taught, test in halves])
    for factor in (0.1, 10):
        start = Parameters.untrained(texture=False)
        start = replace(start, match_weights=factor * start.match_weights)
        report(f"untrained, match weights of {factor}", [(scenes, start)])
        report("unsupervised from there", [(scenes, trained(unlabelled, start))])
