import sys

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from roombox.errors import InputError
from roombox.sources.open import open_source

Y, X = np.indices((144, 192))
RGB = np.dstack([X, 255 - Y, (X + Y) // 2]).astype(np.uint8)


def save(path, kind, orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 26}
    if kind == "avif":
        Image.fromarray(RGB).save(path, "AVIF", exif=exif.tobytes(), speed=10)
    else:
        pillow_heif.from_bytes("RGB", (192, 144), RGB.tobytes()).save(path, exif=exif.tobytes(), tile_size=64)
        assert b"grid" in path.read_bytes()
    return path


@pytest.mark.parametrize(("name", "orientation", "turns"), [("a.{}", 1, 0), ("a.jpg", 6, -1), ("download", 3, 2)])
@pytest.mark.parametrize("kind", ["heic", "avif"])
def test_the_whole_photo_is_read_upright_under_any_name(tmp_path, kind, name, orientation, turns):
    (frame,) = open_source(save(tmp_path / name.format(kind), kind, orientation))
    assert np.abs(frame.image[..., ::-1].astype(int) - np.rot90(RGB, turns)).mean() < 3
    assert frame.focal == pytest.approx(26 / 43.267 * 240, rel=1e-3)


def test_a_folder_takes_them(tmp_path):
    names = [
        save(tmp_path / name, kind).name for name, kind in (("1.HEIC", "heic"), ("2.heif", "heic"), ("3.avif", "avif"))
    ]
    assert [frame.name for frame in open_source(tmp_path)] == names


@pytest.mark.parametrize("kind", ["heic", "avif"])
def test_half_a_file_is_refused(tmp_path, kind):
    path = save(tmp_path / f"a.{kind}", kind)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="damaged"):
        open_source(path)


def test_the_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="pip install pillow-heif"):
        open_source(save(tmp_path / "a.heic", "heic"))
