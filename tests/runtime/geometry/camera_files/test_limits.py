"""No small file that a user names, be it a calibration, parameters or a room, can exhaust us or leak a password."""

import io
import json
import struct
import traceback
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from roombox import Camera, InputError, Room, StereoRig
from roombox.stereo import parameters

ROOM = Path(__file__).parents[2] / "room" / "room-version-1.json"
PARAMETERS = Path(parameters.__file__).with_name("parameters.json")
READERS = [Camera.load, StereoRig.load, parameters.Parameters.load, Room.load]
URL = "rtsp://admin:hunter2@camera.invalid/calibration?token=hunter2"


def aliases(seed, levels):
    chain = "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(levels))
    return f"a0: &a0 {seed}\n{chain}cam0:\n  camera_model: *a{levels}\n  intrinsics: [9, 9, 5, 5]\n"


def npz(shape, payload=b"", compression=zipfile.ZIP_DEFLATED):
    header, file = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(file, "w", compression) as archive:
        archive.writestr("mtx.npy", header.getvalue() + payload)
    return file.getvalue()


ENTITIES = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 9}">' for i in range(9))
BOMBS = {
    "aliases": (lambda: aliases("[x, x]", 9), "200,000 values"),
    "aliases of nothing": (lambda: aliases("[]", 12), "200,000 values"),
    "aliases of a long word": (lambda: aliases("x" * 20_000, 5), "200,000 values"),
    "a long model": (lambda: aliases("xxxx", 4), r"'x+\.\.\.' is not supported"),
    "a loop": (lambda: "a: &a [*a]", "recursive"),
    "entities": (lambda: f'<!DOCTYPE a [<!ENTITY a0 "x">{ENTITIES}]><a>&a9;</a>', "entities"),
    "deep json": (lambda: "[" * 100_000, "not a calibration"),
    "deep xml": (lambda: "<a>" * 5000 + "</a>" * 5000, "not a calibration"),
    "a huge shape": (lambda: npz((10**15,)), "damaged"),
    "an empty shape": (lambda: npz((10**9, 0)), "0 numbers"),
    "packed zeros": (lambda: npz((4_000_000,), bytes(32_000_000)), "large array"),
    "a huge count": (lambda: struct.pack("<QIiQQ", 2**24 - 1, 1, 0, 640, 480), "damaged"),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_in_little_memory_and_few_words(load, name):
    build, message = BOMBS[name]
    contents = build()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message) as caught:
            load(contents)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(str(caught.value)) < 500
    assert peak < 30e6


@pytest.mark.parametrize("read", READERS)
def test_an_endless_file_is_refused(read):
    with pytest.raises(InputError, match=r"too large.*iB at most"):
        read("/dev/zero")


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize("read", READERS)
def test_a_password_is_in_no_part_of_the_traceback(read, kind):
    with pytest.raises(InputError, match=r"camera\.invalid") as caught:
        read(kind(URL))
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_mangled_rooms(mangle):
    mangle(ROOM.read_bytes(), lambda path: json.dumps(Room.load(path).to_dict(), allow_nan=False))


def test_mangled_parameters(mangle):
    mangle(PARAMETERS.read_bytes(), parameters.Parameters.load)


@pytest.mark.parametrize(
    "change",
    [
        lambda room: {"format": "x" * 100_000},
        lambda room: {"faces": room["faces"] * 2},
        lambda room: {"room_from_camera": [[1e200, 1e200, 0, 0], [1e200, -1e200, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]},
    ],
    ids=["long", "doubled faces", "overflow"],
)
def test_an_impossible_room_is_refused_briefly(tmp_path, change):
    room = json.loads(ROOM.read_bytes())
    (tmp_path / "room.json").write_text(json.dumps(room | change(room)))
    with pytest.raises(InputError, match="not a saved room") as caught:
        Room.load(tmp_path / "room.json")
    assert len(str(caught.value)) < 500
