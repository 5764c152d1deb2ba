"""Every kind of input through Python and the command, as one Markdown table. Run it on an idle machine.

python benchmarks/interfaces.py [--only TEXT] [--threads N] [--processor-time]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

import roombox
from roombox import ros
from roombox.commands.demo import CAMERA_HEIGHT, CLIP
from roombox.outputs.folder import FolderWriter
from roombox.outputs.overlay import draw_result
from roombox.outputs.writers import VideoWriter, save_picture

Size = tuple[int, int]
QVGA, VGA, HD, UHD = (320, 240), (640, 480), (1920, 1080), (3840, 2160)
PHONE, HUGE = (4032, 3024), (8160, 6120)
FPS, ROUNDS = 30, 3


@dataclass(frozen=True)
class Case:
    kind: str
    size: Size
    count: int
    make: Callable[[Path, Size, int], Any]
    run: Callable[[Any, Path | None, dict[str, Any]], None]
    overlay: str | None = None
    """The name of the annotated output, if there is one."""

    def __str__(self) -> str:
        return f"{self.kind} {self.size[0]}x{self.size[1]}{', with overlay' if self.overlay else ''}"


def images(size: Size, count: int, step: int = 1) -> Iterator[np.ndarray]:
    """The demo clip, cropped and scaled, with a sensor's grain: without it they would decode unfairly fast."""
    rows = round(VGA[0] * size[1] / size[0])
    grain = np.random.default_rng(0).integers(0, 10, (size[1], size[0], 1), np.uint8).repeat(3, axis=2)
    for frame in islice(roombox.open_source(CLIP), 0, count * step, step):
        yield cv2.add(cv2.resize(frame.image[(VGA[1] - rows) // 2 :][:rows], size), grain)


def make_photo(folder: Path, size: Size, count: int) -> Path:
    return make_folder(folder, size, count) / "0.jpg"


def make_folder(folder: Path, size: Size, count: int) -> Path:
    for number, image in enumerate(images(size, count, step=200 // count)):
        cv2.imwrite(str(folder / f"{number}.jpg"), image, (cv2.IMWRITE_JPEG_QUALITY, 92))
    return folder


def make_video(folder: Path, size: Size, count: int) -> Path:
    with VideoWriter(folder / "walk.mp4", FPS) as video:
        for image in images(size, count):
            video.write_image(image)
    return folder / "walk.mp4"


def make_bag(folder: Path, size: Size, count: int) -> Path:
    from rosbags import rosbag2, typesys

    store, kind = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE), "sensor_msgs/msg/Image"
    with rosbag2.Writer(folder / "bag", version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as bag:
        connection = bag.add_connection("/camera/image_raw", kind, typestore=store)
        for number, message in enumerate(make_raw_messages(folder, size, count)):
            nanoseconds = 10**9 + number * 10**9 // FPS
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
            image = store.types[kind](store.types["std_msgs/msg/Header"](stamp, "camera"), **vars(message))
            bag.write(connection, nanoseconds, store.serialize_cdr(image, kind))
    return folder / "bag"


def make_raw_messages(folder: Path, size: Size, count: int) -> list[SimpleNamespace]:
    fields = {"width": size[0], "height": size[1], "encoding": "rgb8", "is_bigendian": 0, "step": 3 * size[0]}
    return [SimpleNamespace(**fields, data=cv2.cvtColor(i, cv2.COLOR_BGR2RGB).ravel()) for i in images(size, count)]


def make_jpeg_messages(folder: Path, size: Size, count: int) -> list[SimpleNamespace]:
    return [SimpleNamespace(format="jpeg", data=cv2.imencode(".jpg", i)[1].tobytes()) for i in images(size, count)]


def run_photo(path: Path, output: Path | None, options: dict[str, Any]) -> None:
    if output:
        (frame,) = roombox.open_source(path)
        save_picture(draw_result(frame.image, roombox.estimate(frame.image, **options)), output)
    else:
        json.dumps(roombox.estimate(path, **options).to_dict())


def run_stream(path: Path, output: Path | None, options: dict[str, Any]) -> None:
    with roombox.Tracker(**options) as tracker:
        if output:
            with VideoWriter(output, FPS) if output.suffix else FolderWriter(output) as writer:
                for frame, result in tracker.stream_frames(path):
                    writer.write(frame, result)
        else:
            for result in tracker.stream(path):
                json.dumps(result.to_dict())


def run_messages(messages: list[Any], output: Path | None, options: dict[str, Any], reply: bool = False) -> None:
    """What the node does with each image, without the transport."""
    with roombox.Tracker(**options) as tracker:
        for number, message in enumerate(messages):
            image = ros.image_from_message(message)
            result = tracker.update(image, timestamp=number / FPS)
            if reply:
                from std_msgs.msg import Header

                header = Header(frame_id="camera")
                ros.diagnostics_message(result, header)
                ros.markers_message(result.room, header)
                for build in (ros.room_pose_message, ros.camera_pose_message, ros.transform_message):
                    if result.room:
                        build(result.room, header)
                if output:
                    ros.image_message(draw_result(image, result), header)


def cases() -> Iterator[Case]:
    for kind, make, run, overlay, counts in (
        ("photo", make_photo, run_photo, "out.jpg", dict.fromkeys((QVGA, VGA, HD, PHONE, HUGE), 1)),
        ("folder", make_folder, run_stream, "out", {VGA: 40, PHONE: 8}),
        ("video", make_video, run_stream, "out.mp4", {QVGA: 200, VGA: 200, HD: 100, UHD: 40}),
    ):
        for size, count in counts.items():
            yield from (Case(kind, size, count, make, run, output) for output in (None, overlay))
    for size, count in {VGA: 200, HD: 60}.items():
        if find_spec("rosbags"):
            yield Case("mcap bag, rgb8", size, count, make_bag, run_stream)
        yield Case("ROS rgb8 in", size, count, make_raw_messages, run_messages)
        yield Case("ROS JPEG in", size, count, make_jpeg_messages, run_messages)
        for output in (None, "topic") if find_spec("visualization_msgs") else ():
            yield Case("ROS rgb8 in and out", size, count, make_raw_messages, partial(run_messages, reply=True), output)


def run_command(source: Path, output: Path | None, threads: int | None) -> None:
    options = [f"--camera-height={CAMERA_HEIGHT}", f"-o={output}" if output else "--json=-"]
    options += [f"--threads={threads}"] if threads else []
    subprocess.run([sys.executable, "-m", "roombox", "run", source, *options], check=True, stdout=subprocess.DEVNULL)


def processor_time() -> float:
    """Of every thread, and of the commands that have ended."""
    return time.process_time() + os.times().children_user + os.times().children_system


def seconds(call: Callable[[], None], clock: Callable[[], float], rounds: int) -> float:
    spans = []
    for _ in range(rounds):
        started = clock()
        call()
        spans.append(clock() - started)
    return float(np.median(spans))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows whose name holds it")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--processor-time", action="store_true", help="in place of the clock, for a busy machine")
    args = parser.parse_args()
    clock = processor_time if args.processor_time else time.perf_counter
    options = {"threads": args.threads, "camera_height": CAMERA_HEIGHT}
    roombox.estimate(next(images(VGA, 1)), **options)
    print("| Input | Frames | Python, ms a frame | Command, s from start to exit |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        made = cache(lambda make, size, count: make(Path(tempfile.mkdtemp(dir=folder)), size, count))
        for case in (case for case in cases() if args.only in str(case)):
            source = made(case.make, case.size, case.count)
            output = Path(tempfile.mkdtemp(dir=folder), case.overlay) if case.overlay else None
            rounds = ROUNDS if case.count == 1 else 1
            python = 1e3 * seconds(partial(case.run, source, output, options), clock, rounds) / case.count
            command = "-"
            if isinstance(source, Path):
                command = f"{seconds(partial(run_command, source, output, args.threads), clock, rounds):.2f}"
            print(f"| {case} | {case.count} | {python:.1f} | {command} |", flush=True)


if __name__ == "__main__":
    main()
