import shutil

import cv2
import numpy as np
import pytest

from roombox import Reason, Result
from roombox.outputs.folder import FolderWriter, output_names
from roombox.sources.frame import Frame
from roombox.sources.pictures import as_image

LOST = Result("lost", Reason.FEATURELESS, None)


def fill(folder, count, level=0, names=(), then=lambda writer: None):
    with FolderWriter(folder, names) as writer:
        for name in names or [None] * count:
            writer.write(Frame(np.full((240, 320, 3), level, np.uint8), name=name), LOST)
        then(writer)


def levels(folder):
    return {path.name: int(np.median(as_image(path))) for path in folder.iterdir()}


def test_a_shorter_rerun_removes_only_frames_that_are_still_ours(tmp_path, caplog):
    fill(tmp_path, 5, level=10)
    cv2.imwrite(str(tmp_path / "000003.jpg"), cv2.imread(str(tmp_path / "000003.jpg")))
    shutil.copy(tmp_path / "000004.jpg", tmp_path / "000009.jpg")
    shutil.copy(tmp_path / "000004.jpg", tmp_path / "best.jpg")
    fill(tmp_path, 2, level=200)
    assert levels(tmp_path) == {
        "000000.jpg": 200,
        "000001.jpg": 200,
        "000003.jpg": 10,
        "000009.jpg": 10,
        "best.jpg": 10,
    }
    assert "did not write: 3, such as 000003.jpg" in caplog.text


def test_the_pictures_of_other_photos_stay(tmp_path):
    fill(tmp_path, 1, level=10)
    fill(tmp_path, 0, level=10, names=["a.png", "b.png"])
    fill(tmp_path, 0, level=200, names=["b.png"])
    assert levels(tmp_path) == {"000000.jpg": 10, "a.png": 10, "b.png": 200}


@pytest.mark.parametrize(("first", "second"), [((), ()), (["b.png"], ["a.png", "b.png"])])
def test_a_rerun_that_stops_short_changes_nothing(tmp_path, first, second):
    fill(tmp_path, 2, level=10, names=first, then=FolderWriter.stop_short)
    before = levels(tmp_path)
    fill(tmp_path, 3, level=200, names=second, then=FolderWriter.stop_short)
    assert levels(tmp_path) == before != {}


def test_every_picture_gets_a_name_of_its_own():
    names = output_names(["a.ppm", "a.ppm.jpg", "a.ppm.jpg.jpg", "b.HEIC", "b.heic", "c.PNG"])
    assert len({name.casefold() for name in names.values()}) == 6
    assert (names["a.ppm.jpg"], names["b.HEIC"], names["c.PNG"]) == ("a.ppm.jpg", "b.HEIC.jpg", "c.PNG")
