"""A result depends on the frames alone: not on other trackers, threads or earlier runs."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from threading import Barrier

import roombox
from roombox.commands.demo import CLIP

BENT = roombox.Camera(640, 480, 320, 320, 319.5, 239.5, (-0.05, 0.01, 0, 0))
# Two share a lens, and with it whatever is cached for that lens.
JOBS = [(0, None), (50, BENT), (100, BENT), (150, None)]


def findings(record):
    return {key: value for key, value in record.items() if key not in ("age", "timings")}


def test_four_trackers_on_different_frames_agree_with_each_alone(demo_frames):
    def track(job, barrier):
        first, camera = job
        with roombox.Tracker(camera=camera, camera_height=1.4, threads=1) as tracker:
            for number, image in enumerate(demo_frames[first : first + 15]):
                barrier.wait(60)
                yield findings(tracker.update(image, timestamp=number / 30).to_dict())

    in_step = Barrier(len(JOBS))
    with ThreadPoolExecutor(len(JOBS)) as pool:
        together = list(pool.map(list, (track(job, in_step) for job in JOBS)))
    assert together == [list(track(job, Barrier(1))) for job in JOBS]
    assert len({results[-1]["room"]["id"] for results in together}) == len(JOBS)


def test_a_file_gives_the_same_results_again_and_in_another_process():
    def streamed():
        with roombox.Tracker(threads=1) as tracker, closing(tracker.stream(CLIP)) as results:
            return [findings(result.to_dict()) for result in islice(results, 40)]

    first = streamed()
    assert first[-1]["room"] and streamed() == first
    command = [sys.executable, "-m", "roombox", "run", CLIP, "--threads=1", "--json=-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONHASHSEED": "1"}) as process:
        assert [findings(json.loads(line)) for line in islice(process.stdout, 40)] == first
