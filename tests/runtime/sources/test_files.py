import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from roombox.errors import InputError
from roombox.sources.open import open_source


def picture(level):
    image = np.full((48, 64, 3), level, np.uint8)
    image[:16, :16] = 255
    return image


def write_video(path, count=6, codec="mp4v"):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (64, 48))
    for number in range(count):
        video.write(picture(20 * number % 200))
    video.release()
    return path


def test_a_folder_counts_and_ignores_strays(tmp_path, caplog):
    names = ["1.25.png", "1.5.png", "frame 1.png", "Frame 2.JPG", "frame 10.webp"]
    for name in names:
        cv2.imwrite(str(tmp_path / name), picture(0))
    for stray in ("notes.txt", ".DS_Store", "._frame 1.png", "frame 3.jpg"):
        (tmp_path / stray).write_text("not a picture")
    (tmp_path / "more.jpg").mkdir()
    assert [frame.name for frame in open_source(tmp_path)] == names
    assert len(caplog.messages) == 1
    assert "frame 3.jpg" in caplog.text


def test_a_folder_of_damaged_pictures_is_one_error(tmp_path, caplog):
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).write_text("no")
    with pytest.raises(InputError, match="no usable picture"):
        list(open_source(tmp_path))
    assert not caplog.messages


@pytest.mark.parametrize("name", ["download", "photo.jpg_large"])
def test_a_photo_with_another_ending_is_turned_upright(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(picture(0)).save(tmp_path / name, "JPEG", exif=exif)
    (frame,) = open_source(tmp_path / name)
    assert (frame.name, frame.image.shape) == (name, (64, 48, 3))


def test_a_folder_of_bag_files_names_one(tmp_path):
    (tmp_path / "drive_0.mcap").touch()
    with pytest.raises(InputError, match=r"drive_0\.mcap.*reindex"):
        open_source(tmp_path)


def test_a_video_gives_every_frame_with_its_time(tmp_path, monkeypatch, caplog):
    write_video(tmp_path / "été 12:30.MP4")
    monkeypatch.chdir(tmp_path)
    source = open_source("été 12:30.MP4")
    assert (source.live, source.frame_count, source.fps, open_source(source)) == (False, 6, 10, source)
    assert [frame.timestamp for frame in source] == pytest.approx(np.arange(6) / 10)
    assert not caplog.messages


def turn(path):
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(data)
    return path


def test_a_phone_video_is_turned_upright(tmp_path):
    image = next(iter(open_source(turn(write_video(tmp_path / "phone.mp4"))))).image
    assert np.abs(image.astype(int) - np.rot90(picture(0), -1)).mean() < 5


def grow_boxes(data, inner, count):
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", *inner):
        start = data.index(box) - 4
        struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + count)


def with_pixel_aspect(path, width, height):
    data = bytearray(path.read_bytes())
    start = data.index(b"esds") - 4
    data[start:start] = struct.pack(">I4sII", 16, b"pasp", width, height)
    grow_boxes(data, (b"stsd", b"mp4v"), 16)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("aspect", "turned", "shape"),
    [((4, 3), False, (48, 85)), ((8, 9), False, (54, 64)), ((2, 1), True, (128, 48)), ((100, 1), False, (48, 64))],
)
def test_pixels_are_made_square(tmp_path, aspect, turned, shape):
    path = with_pixel_aspect(write_video(tmp_path / "a.mp4"), *aspect)
    image = next(iter(open_source(turn(path) if turned else path))).image
    assert image.shape[:2] == shape
    expected = cv2.resize(np.rot90(picture(0), -turned).copy(), shape[::-1])
    assert np.abs(image.astype(int) - expected).mean() < 5


@pytest.mark.parametrize(("calibrated", "shape"), [((64, 48), (48, 64)), ((128, 48), (48, 128))])
def test_a_calibration_of_the_stored_pixels_gets_them_as_they_are(tmp_path, calibrated, shape):
    path = with_pixel_aspect(write_video(tmp_path / "a.mp4"), 2, 1)
    assert next(iter(open_source(path, camera_size=calibrated))).image.shape[:2] == shape


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    data = bytearray(write_video(tmp_path / "a.mp4").read_bytes())
    table = data.index(b"stts")
    tick = struct.unpack_from(">I", data, table + 16)[0]
    data[table + 8 : table + 20] = struct.pack(">5I", 2, 3, tick // 2, 3, 3 * tick // 2)
    grow_boxes(data, (b"stts",), 8)
    (tmp_path / "a.mp4").write_bytes(data)
    assert [frame.timestamp for frame in open_source(tmp_path / "a.mp4")] == pytest.approx(
        [0, 0.05, 0.1, 0.15, 0.3, 0.45]
    )


def test_a_size_change_does_not_end_a_video(tmp_path):
    sizes = [(64, 48)] * 3 + [(128, 96)] * 3
    (tmp_path / "a.mjpeg").write_bytes(b"".join(cv2.imencode(".jpg", cv2.resize(picture(90), s))[1] for s in sizes))
    frames = list(open_source(tmp_path / "a.mjpeg"))
    assert len(frames) == 6
    assert all(np.abs(cv2.resize(frame.image, (64, 48)).astype(int) - picture(90)).mean() < 5 for frame in frames)


def test_a_damaged_frame_is_not_the_end(tmp_path):
    data = bytearray(write_video(tmp_path / "a.avi", codec="MJPG").read_bytes())
    second = data.index(b"\xff\xd8", data.index(b"\xff\xd8") + 2)
    end = data.index(b"\xff\xd9", second)
    data[second:end] = bytes(end - second)
    (tmp_path / "a.avi").write_bytes(data)
    assert [frame.timestamp for frame in open_source(tmp_path / "a.avi")] == pytest.approx([0, 0.2, 0.3, 0.4, 0.5])


def test_a_video_that_is_cut_short_says_so(tmp_path, caplog):
    data = write_video(tmp_path / "a.avi", 60, "MJPG").read_bytes()
    (tmp_path / "a.avi").write_bytes(data[: len(data) // 2])
    assert 0 < len(list(open_source(tmp_path / "a.avi"))) < 60
    assert "cut short" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mp4", None, "does not exist"),
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"\0\0\0\x18ftypmp42" + bytes(500), "damaged"),
        ("a.txt", b"some words\n" * 500, "not a picture or video"),
        ("a.bag", b"#ROSBAG V2.0\nxx", "not a bag"),
        ("a.db3", b"words", "not a bag"),
        ("a.mcap", b"", "not a bag"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(open_source(tmp_path / name))


@pytest.mark.parametrize(
    ("source", "message"), [("97", "camera 97"), (-1, "no camera -1"), (1.5, "float"), ("", "no name")]
)
def test_a_bad_source_is_named(source, message):
    with pytest.raises(InputError, match=message):
        open_source(source)
