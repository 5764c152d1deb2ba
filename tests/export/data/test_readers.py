"""SUN RGB-D and LSUN are read here from small files made to their published layouts."""

import json

import cv2
import numpy as np
import pytest
from scipy import io

from roombox import InputError, Layout
from roombox.engines.maps import FLOOR_MAP
from roombox_export.data.labelled import as_pictures, ordered_layout, read_folder, read_hedau, read_lsun
from roombox_export.data.sun_rgbd import read_sun_rgbd

CORNERS = np.array([(40, 35), (0, 50), (38, 0), (79, 55.0)])
TRUTH = Layout.from_corners(4, CORNERS, (80, 60))


def save(path, image=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.zeros((60, 80, 3), np.uint8) if image is None else image)


@pytest.mark.parametrize("count", [1, 2])
def test_lsun_counts_pixels_from_one_and_labels_masks_arbitrarily(tmp_path, count):
    fields = [(name, object) for name in ("image", "scene", "type", "point", "resolution")]
    records = np.array([[(f"sun_{n}", "bedroom", 4, CORNERS + 1, np.array([60, 80])) for n in range(count)]], fields)
    io.savemat(tmp_path / "training.mat", {"training": records})
    (tmp_path / "layout_seg").mkdir()
    for n in range(count):
        save(tmp_path / "images" / f"sun_{n}.jpg")
        io.savemat(tmp_path / "layout_seg" / f"sun_{n}.mat", {"layout": 4 - TRUTH.mask()})
    cases = read_lsun(tmp_path)
    assert len(cases) == count and cases[0]().type == 4
    np.testing.assert_array_equal(cases[0]().corners, CORNERS)
    floor = as_pictures(cases)[0]().maps[..., FLOOR_MAP]
    assert floor[-1, 32] == 1 and floor[0, 32] == 0


def test_swapped_border_points_are_put_back():
    np.testing.assert_array_equal(ordered_layout(4, CORNERS[[0, 2, 1, 3]], (80, 60)).corners, CORNERS)


def test_hedaus_unassigned_pixels_take_the_nearest_face(tmp_path):
    fields = TRUTH.mask()
    fields[:, :3], fields[:2] = 6, 0
    save(tmp_path / "Images" / "a.jpg")
    io.savemat(tmp_path / "a_labels.mat", {"fields": fields})
    assert (read_hedau(tmp_path)[0]().mask != TRUTH.mask()).mean() < 0.002


def test_the_real_hedau_set_reads_whole(shared_data):
    cases = [load() for load in read_hedau(shared_data / "hedau")]
    assert len(cases) == 209 and sum(case.corners is not None for case in cases) == 204
    assert all(case.mask.shape == case.image.shape[:2] for case in cases)


def test_sun_rgbds_training_labels_follow_the_test_labels(tmp_path):
    save(tmp_path / "SUNRGBD-train_images" / "img-000001.jpg")
    for number, label in ((1, 9), (5051, 37)):
        save(tmp_path / "sunrgbd_train_test_labels" / f"img-{number:06d}.png", np.full((60, 80), label, np.uint8))
    assert (read_sun_rgbd(tmp_path)[0]().classes == 37).all()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_takes_labels_as_roombox_writes_layouts(tmp_path, encoding):
    save(tmp_path / "a room.JPG")
    (tmp_path / "a room.json").write_text(json.dumps(TRUTH.to_dict()), encoding=encoding)
    np.testing.assert_array_equal(read_folder(tmp_path)[0]().mask, TRUTH.mask())


@pytest.mark.parametrize("label", [None, "", '{"type": 4, "corners": [[0, 0]]}', "[]"])
def test_a_missing_or_bad_label_names_its_file(tmp_path, label):
    save(tmp_path / "a.png")
    if label is not None:
        (tmp_path / "a.json").write_text(label)
    with pytest.raises(InputError, match=r"a\.json"):
        read_folder(tmp_path)[0]()
