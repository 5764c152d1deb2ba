import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from roombox.errors import InputError
from roombox.sources.pictures import as_image, read_picture

Y, X = np.indices((48, 64))
BGR = np.dstack([4 * X, 5 * Y, 255 - 3 * X]).astype(np.uint8)
GREY = BGR[..., 0]
GREY_AS_BGR = np.dstack([GREY] * 3)
FORMS = {
    "grey": (GREY, GREY_AS_BGR),
    "alpha": (np.dstack([BGR, GREY]), BGR),
    "16-bit": (BGR.astype(np.uint16) * 257, BGR),
    "12-bit grey": (GREY.astype(np.uint16) << 4, GREY_AS_BGR),
}


def test_a_good_array_is_not_copied():
    assert as_image(BGR) is BGR


@pytest.mark.parametrize("form", FORMS)
def test_other_forms_in_arrays_and_files(tmp_path, form):
    given, expected = FORMS[form]
    path = tmp_path / "salle à manger.PNG"
    path.write_bytes(cv2.imencode(".png", given)[1])
    np.testing.assert_array_equal(as_image(given), expected)
    np.testing.assert_array_equal(as_image(path), expected)


def test_views_and_read_only_arrays():
    for view in (BGR[::-1, ::2, ::-1], np.asfortranarray(BGR), np.broadcast_to(BGR[:1], BGR.shape)):
        assert as_image(view).flags.c_contiguous
        np.testing.assert_array_equal(as_image(view), view)


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".tiff", ".bmp", ".ppm"])
def test_formats(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), BGR)
    assert np.abs(as_image(tmp_path / f"a{suffix}").astype(int) - BGR).mean() < 3


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_exif_rotation(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(BGR[..., ::-1]).save(tmp_path / "phone.jpg", exif=exif, quality=95)
    assert np.abs(as_image(tmp_path / "phone.jpg").astype(int) - np.rot90(BGR, turns)).mean() < 3


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (BGR / 255, "float64"),
        (BGR.astype(np.int64), "int64"),
        (BGR.transpose(2, 0, 1), r"\(3, 48, 64\)"),
        (BGR[None], "shape"),
        (BGR[:0], "too small"),
        (None, "NoneType"),
        ("missing.jpg", "No such file"),
    ],
)
def test_bad_input_is_named(bad, message):
    with pytest.raises(InputError, match=message):
        as_image(bad)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_half_a_file_is_refused_quietly(tmp_path, capfd, suffix):
    data = cv2.imencode(suffix, np.tile(BGR, (4, 4, 1)))[1].tobytes()
    (tmp_path / f"a{suffix}").write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match="damaged"):
        as_image(tmp_path / f"a{suffix}")
    assert capfd.readouterr().err == ""


def test_a_50_megapixel_photo(tmp_path):
    Image.new("L", (8700, 5800), 90).save(tmp_path / "large.jpg")
    assert as_image(tmp_path / "large.jpg").shape == (5800, 8700, 3)


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_larger_one_is_refused_from_its_header(tmp_path, side):
    data = bytearray(cv2.imencode(".png", BGR)[1])
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(InputError, match="128 megapixels"):
        as_image(tmp_path / "huge.png")


@pytest.mark.parametrize(("orientation", "size"), [(1, (3001, 1602)), (3, (3001, 1602)), (6, (1602, 3001))])
def test_a_reduced_jpeg_shows_the_same_and_keeps_its_true_size(tmp_path, orientation, size):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(cv2.resize(BGR, (3001, 1602))).save(tmp_path / "large.jpg", exif=exif)
    frame = read_picture(tmp_path / "large.jpg", reduced=True)
    small = frame.image
    assert frame.size == size and max(small.shape) < 1600
    whole = cv2.resize(as_image(tmp_path / "large.jpg"), small.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert cv2.absdiff(small, whole).mean() < 1.5
