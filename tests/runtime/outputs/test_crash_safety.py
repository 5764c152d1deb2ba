"""Whatever stops a write, the file that was there before is as it was."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest

from roombox import BackendError, OutputError, Reason, Result, Room, open_source
from roombox.engines.tensorrt_cache import CacheEntry
from roombox.geometry.camera_files import write_camera
from roombox.outputs.writers import VIDEO_CODECS, JsonLinesWriter, PictureWriter, RoomWriter, VideoWriter
from roombox.sources.frame import Frame

resource = pytest.importorskip("resource")
FRAMES = [Frame(image) for image in np.random.default_rng(0).integers(0, 256, (8, 96, 128, 3), np.uint8)]
GROWING = ["out.jsonl", "out.rrd", *(f"out{suffix}" for suffix in VIDEO_CODECS)]
EARLIER = b"an earlier run's output"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(make_room):
    def write(name, then=lambda: None):
        with writer_for(Path(name)) as writer:
            for frame in FRAMES:
                writer.write(frame, Result("limited", Reason.LOW_CONFIDENCE, None, make_room()))
            then()

    return write


def writer_for(path):
    if path.suffix == ".rrd":
        pytest.importorskip("rerun")
        from roombox.outputs.viewer import Viewer

        return Viewer(path)
    if path.suffix in VIDEO_CODECS:
        return VideoWriter(path, 10)
    others = {".png": PictureWriter(path), ".json": RoomWriter(path, None), ".glb": RoomWriter(None, path)}
    return others.get(path.suffix) or JsonLinesWriter(path)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@contextmanager
def disk_full_after(size):
    """Past this many bytes, a write to any file fails, in Python and in native code alike."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("share", [0, 0.5, 0.95])
@pytest.mark.parametrize("name", [*GROWING, "out.png", "room.json", "room.glb"])
def test_a_full_disk_is_an_error_that_costs_nothing(write, name, share):
    write(name)
    before = contents()
    with pytest.raises(OutputError, match=name), disk_full_after(int(share * len(before[name]))):
        write(name)
    assert contents() == before


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_a_disk_that_was_full_for_a_while_is_noticed(suffix):
    path = Path(f"out{suffix}")
    path.write_bytes(EARLIER)
    noise = np.random.default_rng(0).integers(0, 256, (9, 960, 1280, 3), np.uint8)
    with pytest.raises(OutputError, match="not written whole"), VideoWriter(path, 10) as video, disk_full_after(1000):
        for image in noise:
            video.write_image(image)
    assert contents() == {path.name: EARLIER}


@pytest.mark.parametrize("name", GROWING)
def test_a_full_disk_ends_an_endless_run(name):
    frames = islice(cycle(FRAMES), 5000)
    with pytest.raises(OutputError, match=name), writer_for(Path(name)) as writer, disk_full_after(20_000):
        for frame in frames:
            writer.write(frame, Result("lost", Reason.FEATURELESS, None))
    assert next(frames, None) is not None


@pytest.mark.parametrize("name", [*GROWING, "room.json", "room.glb"])
def test_an_output_that_stops_short_replaces_none(make_room, name):
    def stop_short():
        with writer_for(Path(name)) as writer:
            writer.write(FRAMES[0], Result("tracking", None, None, make_room()))
            writer.stop_short()

    stop_short()
    assert list(contents()) == [name] and len(contents()[name]) > 100
    Path(name).write_bytes(EARLIER)
    stop_short()
    assert contents() == {name: EARLIER}


def test_a_full_disk_spares_a_calibration_and_a_cached_engine(make_room, monkeypatch):
    monkeypatch.setenv("ROOMBOX_CACHE", "cache")
    entry = CacheEntry(b"model", "10.3", "Orin")
    entry.write(b"plan")
    Path("camera.yaml").write_bytes(EARLIER)
    before = contents()
    with disk_full_after(100):
        with pytest.raises(OutputError):
            write_camera(make_room().camera, Path("camera.yaml"), "front")
        with pytest.raises(BackendError, match="ROOMBOX_CACHE"):
            entry.write(100 * b"larger")
    assert contents() == before and entry.read() == b"plan"


@pytest.mark.parametrize("name", [*GROWING, "room.json"])
def test_the_callers_error_passes_through_and_costs_nothing(write, name):
    Path(name).write_bytes(EARLIER)
    with pytest.raises(FileNotFoundError):
        write(name, then=Path("missing").read_text)
    assert contents() == {name: EARLIER}


def test_a_new_file_can_be_read_while_it_grows(write):
    seen = []
    write("new/out.jsonl", then=lambda: seen.extend(Path("new/out.jsonl").read_text().splitlines()))
    assert len(seen) == len(FRAMES)


@pytest.mark.parametrize("name", ["out.jsonl", "out.mp4", "room.json"])
def test_a_link_and_its_targets_mode_are_kept(write, name):
    target = Path("target")
    target.write_bytes(EARLIER)
    target.chmod(0o600)
    Path(name).symlink_to(target)
    write(name)
    assert Path(name).is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert EARLIER not in target.read_bytes() and set(contents()) == {name, "target"}


@pytest.mark.parametrize(
    ("name", "parts", "count"),
    [
        ("out.jsonl", lambda path: path.read_text().splitlines(), len(FRAMES)),
        ("out.mkv", lambda path: list(open_source(path)), len(FRAMES)),
        ("room.json", lambda path: Room.load(path).faces, 6),
    ],
)
def test_a_named_pipe_gets_the_whole_output(write, name, parts, count):
    os.mkfifo(name)
    with Path("copy").open("wb") as copy, subprocess.Popen(["cat", name], stdout=copy):
        write(name)
    assert len(parts(Path("copy"))) == count and Path(name).is_fifo()


def test_a_descriptor_that_the_shell_opened_is_appended_to(write):
    Path("log").write_text("{}\n")
    with Path("log").open("a") as log:
        write(f"/dev/fd/{log.fileno()}")
        assert os.path.samestat(os.fstat(log.fileno()), Path("log").stat())
    assert len([json.loads(line) for line in Path("log").read_text().splitlines()]) == 1 + len(FRAMES)
