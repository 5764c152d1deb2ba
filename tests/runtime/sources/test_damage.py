"""A file with any damage is read or refused with an InputError."""

from contextlib import closing

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.sources.open import open_source

PIXELS = np.random.default_rng(0).integers(0, 256, (18, 24, 3), np.uint8)
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10**6),
        st.integers(0, 4),
        st.binary(max_size=4) | st.sampled_from([bytes(4), b"\xff" * 4, b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff"]),
    ),
    min_size=1,
    max_size=3,
)


def check_damaged(path):
    whole = path.read_bytes()

    @given(EDITS, st.booleans())
    def check(edits, in_place):
        data = bytearray(whole)
        for place, length, new in edits:
            start = place % len(data)
            data[start : start + (len(new) if in_place else length)] = new
        path.write_bytes(data)
        try:
            with closing(open_source(path)) as source:
                frames = list(source)
        except InputError as error:
            assert len(str(error)) < 1000
            return
        assert frames
        for frame in frames:
            assert frame.image.dtype == np.uint8 and frame.image.shape[2] == 3
            assert frame.world_from_camera is None or np.isfinite(frame.world_from_camera).all()

    check()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp", "ppm", "avif", "heic"])
def test_a_picture(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 26, ExifTags.Base.ExifImageWidth: 24}
    picture = Image.fromarray(PIXELS)
    path = tmp_path / f"a.{suffix}"
    (pillow_heif.from_pillow(picture) if suffix == "heic" else picture).save(path, exif=exif.tobytes())
    check_damaged(path)


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_a_bag(record, kind):
    with record(kind) as bag:
        bag.tf("/tf_static", 0, "camera", "depth", np.eye(4) + 0.05 * np.eye(4, k=3))
        for seconds in (0, 1):
            bag.tf("/tf", seconds, "odom", "camera", np.eye(4))
            bag.image("/rgb/image", seconds, PIXELS[..., 0], "mono8")
            bag.image("/depth/image", seconds, PIXELS[..., 0].astype(np.uint16), "16UC1", "depth")
            for name, frame in (("rgb", "camera"), ("depth", "depth")):
                bag.info(f"/{name}/camera_info", seconds, Camera(24, 18, 20, 20, 12, 9), frame=frame)
    check_damaged(bag.path if kind == "bag" else next(bag.path.glob(f"*.{kind}")))
