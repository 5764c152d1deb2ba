import json
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

import roombox
from roombox.commands.main import main
from roombox.geometry.camera_files import write_camera
from roombox.outputs.overlay import draw_result
from roombox.outputs.writers import RoomWriter, VideoWriter
from roombox.sources.live import LiveSource
from roombox.sources.open import open_source
from roombox.sources.video import VideoSource

COMMAND = [sys.executable, "-c", "import sys, roombox.commands.main as m; sys.exit(m.main())", "run", "--threads=1"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, room_picture, rendered_walk):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for name in ("photo.png", "photos/2.png"):
        cv2.imwrite(name, room_picture)
    cv2.imwrite("photos/10.png", cv2.resize(room_picture[:, ::-1], (301, 263)))
    write_video("clip.mp4", [room_picture] * 12)
    write_camera(rendered_walk.camera, Path("camera.yaml"), "camera")


def write_video(name, images):
    video = cv2.VideoWriter(name, cv2.VideoWriter.fourcc(*"mp4v"), 12, images[0].shape[1::-1])
    for image in images:
        video.write(image)
    video.release()


def run(*arguments):
    return main(["run", "--threads=1", *arguments])


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def records(text):
    return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]


def test_with_no_output_it_prints_the_corners_and_writes_nothing(capsys):
    before = contents()
    assert run("photo.png") == 0
    x, y = roombox.estimate("photo.png", threads=1).layout.corners[0]
    assert f"corners ({x:.0f}, {y:.0f})" in capsys.readouterr().out
    assert contents() == before


def test_a_picture(capsys, room_picture):
    assert run("photo.png", "-o", "new/out.PNG", "--json", "-") == 0
    (record,) = records(capsys.readouterr().out)
    result = roombox.estimate("photo.png", threads=1)
    assert record["layout"] == result.layout.to_dict()
    np.testing.assert_array_equal(cv2.imread("new/out.PNG"), draw_result(room_picture, result))


def test_a_photos_focal_length_leads_the_solver(capsys, room_picture):
    results = []
    for millimetres in (18, 28):
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: millimetres}
        Image.fromarray(room_picture[..., ::-1]).save("phone.png", exif=exif.tobytes())
        results.append(roombox.estimate("phone.png", threads=1))
        assert run("phone.png", "--json", "-") == 0
        assert records(capsys.readouterr().out)[0]["layout"] == results[-1].layout.to_dict()
    assert results[1].room.camera.fx > 1.15 * results[0].room.camera.fx


def test_each_picture_of_a_folder_gets_its_own_answer():
    assert run("photos", "-o", "out", "--json", "out.jsonl") == 0
    lines = records(Path("out.jsonl").read_text())
    assert [line["name"] for line in lines] == ["2.png", "10.png"]
    for line in lines:
        alone = roombox.estimate(f"photos/{line['name']}", threads=1).layout
        np.testing.assert_allclose(line["layout"]["corners"], alone.corners, atol=3)
        assert cv2.imread(f"out/{line['name']}").shape[1::-1] == alone.size


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".avi", ".webm"])
def test_pictures_of_two_sizes_make_one_video(suffix):
    assert run("photos", "-o", f"out{suffix}") == 0
    assert [frame.image.shape for frame in open_source(f"out{suffix}")] == [(192, 256, 3)] * 2


def test_a_slash_marks_a_folder_whose_name_has_a_dot():
    assert run("photos", "-o", "out.v2/") == 0
    assert Path("out.v2/2.png").is_file()


@pytest.mark.parametrize("option", ["--output=-", "--output=", "--save-room=-", "--json="])
def test_a_dash_or_an_empty_name_is_no_file(capsys, option):
    with pytest.raises(SystemExit, match="2"):
        run("photo.png", option)
    assert "give a path" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"run photo.png {option} URL" for option in ("", "--camera", "--room", "--rig", "--model", "--backend")),
        *(f"run photo.png {option} URL" for option in ("-o", "--json", "--view", "--gltf", "--camera-height")),
        *("run photo.png --cam=URL", "URL", "bench photo.png URL", "demo --output URL"),
    ],
)
def test_a_url_in_the_wrong_place_keeps_its_password(capsys, arguments):
    before = set(Path().iterdir())
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main(arguments.replace("URL", "rtsp://me:hunter2@camera/live?key=hunter2").split()))
    printed = "".join(capsys.readouterr())
    assert "***" in printed and "hunter2" not in printed
    assert set(Path().iterdir()) == before


def test_names_that_would_meet_in_a_folder_are_kept_apart(room_picture):
    cv2.imwrite("photos/a.ppm", room_picture)
    cv2.imwrite("photos/a.ppm.jpg", room_picture[:100])
    assert run("photos", "-o", "out") == 0
    assert [len(cv2.imread(f"out/{name}")) for name in ("a.ppm.jpg.jpg", "a.ppm.jpg")] == [192, 100]


def test_a_video_and_its_room(capsys):
    outputs = "-o", "out.mp4", "--json", "out.jsonl", "--save-room", "room.json"
    assert run("clip.mp4", "--camera", "camera.yaml", "--camera-height", "1.4", *outputs) == 0
    assert "12 frames" in capsys.readouterr().out
    assert (open_source("out.mp4").frame_count, open_source("out.mp4").fps) == (12, 12)
    lines = records(Path("out.jsonl").read_text())
    assert [line["timestamp"] for line in lines] == pytest.approx(np.arange(12) / 12)
    assert lines[-1]["room"]["id"] == roombox.Room.load("room.json").id
    assert lines[-1]["room"]["scale_source"] == "camera_height"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("photo.png -o photo.png", "is an input"),
        ("photo.png -o link.png", "is an input"),
        ("photo.png -o new/../photo.png", "is an input"),
        ("photo.png -o .", "is an input"),
        ("clip.mp4 --json ./clip.mp4", "is an input"),
        ("photos -o photos/", "is an input"),
        ("photos --json photos/2.png", "is an input"),
        ("clip.mp4 --camera camera.yaml --save-room camera.yaml", "is an input"),
        ("clip.mp4 -o out.mp4 --json out.mp4", "two outputs"),
        ("photos -o out/ --json out/10.png", "two outputs"),
        ("clip.mp4 -o out/ --save-room out/000007.jpg", "two outputs"),
        ("clip.mp4 -o out/a.mp4 --json out", "is a folder"),
        ("clip.mp4 --depth-topic /depth --no-depth", "turned off"),
        ("clip.mp4 -o out.jpg", "has many"),
        ("clip.mp4 -o out.gif", "cannot tell"),
        ("clip.mp4 -o photo.png/out.mp4", "not a folder"),
        ("clip.mp4 --save-room photos", "is a folder"),
        ("clip.mp4 --camera-index 1", "add --camera"),
        ("clip.mp4 --camera-size 256x192", "add --camera"),
        ("photo.png -o clip.mp4/", "cannot write"),
        ("clip.mp4 --topic /image", "not a ROS bag"),
        ("photos/10.png --camera camera.yaml --json old.jsonl", "another shape"),
        ("missing.jpg --json old.jsonl", "does not exist"),
    ],
)
def test_a_refusal_changes_no_file(capsys, arguments, message):
    Path("link.png").hardlink_to("photo.png")
    Path("old.jsonl").write_text("kept")
    before = contents()
    assert run(*arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize("source", ["half.mp4", "rtsp://me:hunter2@127.0.0.1:{port}/a?token=hunter2"])
def test_bad_input_is_one_line_without_ffmpegs_noise_or_a_password(source, monkeypatch):
    monkeypatch.delenv("OPENCV_FFMPEG_LOGLEVEL", raising=False)
    Path("half.mp4").write_bytes(Path("clip.mp4").read_bytes()[:2000])
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        done = subprocess.run([*COMMAND, source.format(port=reserved.getsockname()[1])], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith("roombox: ")
    assert "hunter2" not in done.stderr


@pytest.fixture
def long_run(room_picture):
    """A run that is 12 frames in, and has earlier outputs to replace."""
    write_video("long.mp4", [room_picture] * 400)
    for name in ("out.mp4", "room.json"):
        Path(name).write_text("earlier")
    command = [*COMMAND, "long.mp4", "-o", "out.mp4", "--save-room", "room.json", "--json", "/dev/stdout"]
    command += ["--camera-height=1.4", "--gltf=new.glb"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert len(records("".join(process.stdout.readline() for _ in range(12)))) == 12
        yield process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_recording_finishes_its_new_outputs_and_spares_the_earlier(long_run, stop):
    long_run.send_signal(stop)
    assert ("is kept: room.json" in long_run.communicate()[1], long_run.returncode) == (True, 130)
    assert Path("out.mp4").read_text() == Path("room.json").read_text() == "earlier"
    assert Path("new.glb").stat().st_size and not list(Path().glob(".*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_is_the_normal_end_of_a_live_source(monkeypatch, stop):
    def as_a_camera(path):
        connect = partial(cv2.VideoCapture, str(path))
        return LiveSource(connect(), connect, str(path))

    monkeypatch.setattr(VideoSource, "from_file", as_a_camera)
    write, close = VideoWriter.write, RoomWriter.close
    # SIGTERM and SIGHUP come a second time, as the files are being finished.
    monkeypatch.setattr(
        RoomWriter, "close", lambda self: (stop == signal.SIGINT or signal.raise_signal(stop), close(self))
    )
    monkeypatch.setattr(VideoWriter, "write", lambda *arguments: (write(*arguments), signal.raise_signal(stop)))
    for name in ("out.mp4", "room.json"):
        Path(name).write_text("earlier")
    assert run("clip.mp4", "-o", "out.mp4", "--save-room", "room.json") == 130
    assert cv2.VideoCapture("out.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 1 and roombox.Room.load("room.json").faces
    assert not list(Path().glob(".*"))


def test_under_nohup_a_hangup_changes_nothing(monkeypatch):
    monkeypatch.setattr(VideoWriter, "write", lambda *_: signal.raise_signal(signal.SIGHUP))
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert run("photos", "-o", "out.mp4") == 0
    finally:
        signal.signal(signal.SIGHUP, before)


def test_a_killed_run_leaves_the_earlier_outputs(long_run):
    long_run.kill()
    long_run.wait()
    assert Path("out.mp4").read_text() == Path("room.json").read_text() == "earlier"


def test_a_closed_pipe_ends_the_run_quietly_and_leaves_the_earlier_outputs(long_run):
    long_run.stdout.close()
    assert (long_run.stderr.read(), long_run.wait()) == ("", 141)
    assert Path("out.mp4").read_text() == Path("room.json").read_text() == "earlier"
    assert not list(Path().glob(".*"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs Linux's full device")
def test_a_full_standard_output_is_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "photo.png"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot write standard output" in done.stderr


def test_a_room_that_cannot_be_saved_costs_no_other_output(capsys):
    cv2.imwrite("blank.png", np.zeros((48, 64), np.uint8))
    Path("out.jsonl").write_text("earlier")
    assert run("blank.png", "--json", "out.jsonl", "--save-room", "room.json") == 2
    assert "no room was found" in capsys.readouterr().err
    assert records(Path("out.jsonl").read_text())[0]["state"] == "lost"
