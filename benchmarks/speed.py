"""roombox against FCN-ResNet18, side by side in one ONNX Runtime. Run it on an idle machine.

python benchmarks/speed.py [--threads N] [--panorama FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import roombox  # isort: skip - before ONNX Runtime, whose telemetry it turns off.

import cv2
import numpy as np
import onnxruntime
import timm
import torch

from roombox.commands.demo import CLIP
from roombox.sources.open import open_source
from roombox_export.evaluation.clips import FPS, turns

ROUNDS = 3
FIRST_RESULT = """
import sys, roombox
roombox.estimate(sys.argv[1])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")), flush=True)
"""


def peer(threads: int) -> Callable[[], object]:
    """jetson-inference's indoor model: ResNet-18 at stride 32 and one 1x1 convolution, here with random weights."""
    trunk = timm.create_model("resnet18", num_classes=0, global_pool="")
    network = torch.nn.Sequential(trunk, torch.nn.Conv2d(512, 21, 1)).eval()
    frame = torch.rand(1, 3, 400, 512)
    model = torch.onnx.export(network, (frame,), dynamo=True, verbose=False).model_proto.SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = {session.get_inputs()[0].name: frame.numpy()}
    return lambda: session.run(None, feed)


def timed(call: Callable[..., object], *arguments: object, **options: object) -> tuple[float, object]:
    started = time.perf_counter()
    result = call(*arguments, **options)
    return 1e3 * (time.perf_counter() - started), result


def first_result(image: np.ndarray) -> tuple[float, float]:
    """Milliseconds from process start, and peak megabytes resident (Linux)."""
    with tempfile.TemporaryDirectory() as folder:
        photo = str(Path(folder) / "photo.jpg")
        cv2.imwrite(photo, image)
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", FIRST_RESULT, photo], stdout=subprocess.PIPE) as process:
            kilobytes = int(process.stdout.readline())
            return 1e3 * (time.perf_counter() - started), kilobytes / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--threads", type=int, help="for both (default: roombox's own choice, and every core for the peer)"
    )
    parser.add_argument("--panorama", type=Path, metavar="FOLDER", help="pan in a real panorama, not the demo clip")
    args = parser.parse_args()
    if args.panorama:
        frames = [moment.image for moment in turns(args.panorama, 1)[0]().moments()]
    else:
        frames = [frame.image for frame in open_source(CLIP)]
    options = {"backend": "cpu", "threads": args.threads}

    forward, peer_ms, updates, estimates = peer(args.threads or cv2.getNumberOfCPUs()), [], [], []
    for _ in range(ROUNDS):
        peer_ms += [timed(forward)[0] for _ in range(15)]
        time.sleep(0.5)  # ONNX Runtime's threads spin for a while after a run.
        with roombox.Tracker(camera_height=1.4, **options) as tracker:
            updates += [timed(tracker.update, frame, timestamp=i / FPS) for i, frame in enumerate(frames)]
        estimates += [timed(roombox.estimate, frame, **options) for frame in frames[::8]]
        time.sleep(0.5)
    warm = [(spent, result) for spent, result in updates if "cold" not in result.timings]
    starts = [first_result(frames[0]) for _ in range(6)][1:]

    rows = {
        "FCN-ResNet18 512x400, forward pass": peer_ms,
        "Tracker.update 640x480, all frames": [spent for spent, _ in updates],
        "  frames that need no cold solve": [spent for spent, _ in warm],
        **{
            f"  {stage}": [result.timings[stage] for _, result in warm if stage in result.timings]
            for stage in ("prepare", "network", "motion", "solve", "lines", "map", "room")
        },
        "estimate 640x480": [spent for spent, _ in estimates],
        "  cold solve, 11 topologies": [result.timings["cold"] for _, result in estimates if "cold" in result.timings],
        "process start to first result": [spent for spent, _ in starts],
    }
    print(f"ONNX Runtime {onnxruntime.__version__}, {args.threads or 'default'} threads, {tracker.engine.precision}")
    print(f"{'':40}{'median ms':>10}{'mean':>10}{'p99':>10}{'count':>10}")
    for name, times in rows.items():
        print(f"{name:40}{np.median(times):10.2f}{np.mean(times):10.2f}{np.percentile(times, 99):10.2f}{len(times):10}")
    print(f"peak resident memory: {max(memory for _, memory in starts):.0f} MB")
    print(f"Tracker.update is {np.median(peer_ms) / np.median([spent for spent, _ in updates]):.1f} times faster")


if __name__ == "__main__":
    main()
