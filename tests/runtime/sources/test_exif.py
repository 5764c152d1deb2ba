import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational

from roombox.engines.maps import MAP_SIZE
from roombox.geometry.camera import Camera
from roombox.perception.view import view_of
from roombox.sources.open import open_source
from roombox.sources.pictures import read_picture

PHONE = {"FocalLengthIn35mmFilm": 26}
TAKEN = {"ExifImageWidth": 400, "ExifImageHeight": 300}
PHONE_FOCAL = 26 / 43.267 * 500
# 18 mm before a sensor 22.3 mm wide.
CANON = {"FocalLength": 18.0, "FocalPlaneXResolution": 600 / 22.3 * 25.4, "FocalPlaneResolutionUnit": 2}


def photo(path, size, tags, orientation=1):
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    exif[IFD.Exif] = {Tag[name]: value for name, value in tags.items()}
    Image.new("RGB", size).save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize(
    ("size", "tags", "focal"),
    [
        ((400, 300), PHONE, PHONE_FOCAL),
        ((360, 240), PHONE, 260),
        ((300, 400), PHONE | TAKEN, PHONE_FOCAL),
        ((200, 150), PHONE | TAKEN, PHONE_FOCAL / 2),
        ((400, 225), PHONE, PHONE_FOCAL),
        ((300, 300), PHONE, PHONE_FOCAL),
        ((400, 200), PHONE | TAKEN, PHONE_FOCAL),
        ((240, 300), PHONE | TAKEN, PHONE_FOCAL),
        ((400, 300), PHONE | {"DigitalZoomRatio": IFDRational(0, 0)}, PHONE_FOCAL),
        ((600, 400), CANON, 18 / 22.3 * 600),
        ((150, 100), CANON | {"ExifImageWidth": 600, "ExifImageHeight": 400}, 18 / 22.3 * 150),
        ((150, 100), CANON, None),
        ((250, 120), PHONE | TAKEN, None),
        ((900, 200), PHONE, None),
        ((400, 300), PHONE | {"DigitalZoomRatio": 3.0}, None),
        ((400, 300), {"FocalLength": 4.2}, None),
        *(((400, 300), {"FocalLengthIn35mmFilm": nonsense}, None) for nonsense in (0, 4, 65535, "wide", (26, 26))),
    ],
)
def test_the_focal_length_in_pixels(tmp_path, size, tags, focal):
    assert read_picture(photo(tmp_path / "a.jpg", size, tags)).focal == (focal and pytest.approx(focal, rel=1e-3))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_a_turned_photo_alone_and_in_a_folder(tmp_path, suffix):
    path = photo(tmp_path / f"a{suffix}", (400, 300), PHONE | TAKEN, orientation=6)
    for (frame,) in (open_source(path), open_source(tmp_path)):
        assert frame.image.shape == (400, 300, 3) and frame.camera is None
        assert frame.focal == pytest.approx(PHONE_FOCAL, rel=1e-3)


def test_a_reduced_jpeg_keeps_the_focal_length_of_its_true_size(tmp_path):
    frame = read_picture(photo(tmp_path / "a.jpg", (2000, 1500), PHONE), reduced=True)
    assert frame.image.shape[1] == 1000 and frame.focal == pytest.approx(5 * PHONE_FOCAL, rel=1e-3)


def test_it_is_a_prior_and_a_calibration_overrides_it():
    lens = view_of((640, 480), None, 250.0).lens(MAP_SIZE)
    np.testing.assert_allclose(lens.intrinsics[:2], 250 * MAP_SIZE[0] / 640)
    assert lens.stated and not lens.known
    lens = view_of((640, 480), Camera(640, 480, 500, 500, 320, 240), 250.0).lens(MAP_SIZE)
    np.testing.assert_allclose(lens.intrinsics[:2], 500 * MAP_SIZE[0] / 640)
    assert lens.known and not lens.stated
