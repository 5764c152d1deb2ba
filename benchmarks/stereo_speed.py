"""Stereo's cost in wall-clock time, for an idle machine: python benchmarks/stereo_speed.py MIDDLEBURY"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from stereo_scenes import load_scenes, sgbm
from stereo_walks import FPS, Walk, stereo_walk

import roombox
from roombox.stereo import match


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def typical(work: Callable[[], object]) -> float:
    work()
    return statistics.median(seconds(work) for _ in range(5))


def frame_times(walk: Walk, stereo: bool) -> list[float]:
    """There and back twice, as fast as the tracker takes the frames."""
    with roombox.Tracker(camera=walk.rig if stereo else walk.rig.left) as tracker:
        times, metric = [], False
        for index, (left, right) in enumerate(2 * (walk.pairs + walk.pairs[::-1])):
            started = time.perf_counter()
            room = tracker.update(left, right=right if stereo else None, timestamp=index / FPS).room
            times.append(time.perf_counter() - started)
            metric |= bool(room and room.scale_source)
    if stereo and not metric:
        raise SystemExit("no keyframe gave a scale, so these times would say nothing")
    return times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("middlebury", type=Path)
    scene = min(load_scenes(parser.parse_args().middlebury), key=lambda scene: abs(scene.truth.size - 700 * 500))
    ours = typical(partial(match, scene.left, scene.right, max_disparity=scene.max_disparity))
    theirs = typical(partial(sgbm, scene))
    print(f"{scene.folder.name}, {scene.truth.shape[1]}x{scene.truth.shape[0]}, {scene.max_disparity} disparities:")
    print(f"  match {ours:.2f} s; SGBM on {cv2.getNumThreads()} threads {theirs:.3f} s; {ours / theirs:.1f} times")
    walk = stereo_walk(1, 45)
    times = 1e3 * np.array([[frame_times(walk, stereo) for stereo in (False, True)] for _ in range(2)])
    (plain, keyed), (plain_mean, keyed_mean) = np.median(times, axis=(0, 2)), times.mean(axis=(0, 2))
    print(f"frame loop: median {plain:.1f} ms, and {keyed:.1f} ms with stereo ({keyed / plain - 1:+.0%})")
    print(f"  mean {plain_mean:.1f} ms, and {keyed_mean:.1f} ms with stereo: unpaced, the loop waits for keyframes")
