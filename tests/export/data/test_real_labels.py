"""Polygons, masks and door boxes, read from small files in their documented forms."""

import json

import cv2
import numpy as np
import pytest

from roombox import InputError, Surface
from roombox.engines.maps import FACING, FLOOR_MAP, WALL_MAP, PictureKind
from roombox_export.data.augment import augment
from roombox_export.data.classes import ALLOWED_REGIONS, ALLOWED_SURFACES, LABELS
from roombox_export.data.doors import read_doors
from roombox_export.data.nyu import read_masks
from roombox_export.data.odd_pictures import OddPictures
from roombox_export.data.places import read_polygons
from roombox_export.data.sample import Sample

WALL_WALL = 1


def rectangle(name, left, top, right, bottom):
    return {"name": name, "polygon": [[left, top], [right, top], [right, bottom], [left, bottom]]}


def outlined(folder, objects):
    cv2.imwrite(str(folder / "a.jpg"), np.zeros((128, 128, 3), np.uint8))
    (folder / "labels.jsonl").write_text(json.dumps({"picture": "a.jpg", "objects": objects}) + "\r\n\r\n", "utf-8-sig")
    (picture,) = (p for held in (False, True) for p in read_polygons(folder, folder / "labels.jsonl", held))
    return picture.sample()


def test_things_are_painted_over_the_room_from_large_to_small_and_the_layout_goes_through_them(tmp_path):
    things = [
        rectangle("cushion", 20, 70, 30, 80),
        rectangle("gizmo", 90, 10, 99, 20),
        rectangle("bed", 10, 60, 60, 110),
    ]
    room = [rectangle("floor", 0, 90, 127, 127), rectangle("wall", 0, 0, 63, 95), rectangle("wall", 65, 0, 127, 95)]
    sample = outlined(tmp_path, things + room)
    found = sample.classes[[75, 100, 15, 92, 5], [25, 50, 95, 100, 5]]
    assert found.tolist() == [LABELS[name] for name in ("pillow", "bed", "thing", "floor", "wall")]
    assert sample.maps[40, 25, FLOOR_MAP] == sample.maps[26, 12, WALL_MAP] == 1
    assert sample.maps[10, 31:33, WALL_WALL].max() > 0.8 and np.isnan(sample.maps[10, 10, FACING]).all()


def test_polygons_that_go_round_the_furniture_give_no_layout(tmp_path):
    sample = outlined(tmp_path, [rectangle("wall", 0, 0, 127, 60), rectangle("floor", 0, 100, 127, 127)])
    assert sample.maps is None and sample.classes[80, 64] == LABELS["unknown"]


def test_a_partial_label_allows_all_that_it_may_be():
    assert np.flatnonzero(ALLOWED_SURFACES[LABELS["wall or door"]]).tolist() == [Surface.WALL, Surface.DOOR]
    assert np.flatnonzero(ALLOWED_SURFACES[LABELS["floor mat"]]).tolist() == [Surface.FLOOR]
    assert np.flatnonzero(~ALLOWED_SURFACES[LABELS["not a door"]]).tolist() == [Surface.DOOR]
    assert ALLOWED_REGIONS[LABELS["window"]].tolist() == [False, True, False]
    assert ALLOWED_REGIONS[LABELS["bed"]].all() and ALLOWED_SURFACES[LABELS["unknown"]].all()


def test_masks_are_kept_aside_in_blocks_and_pictures_may_lack_one(tmp_path):
    for name in ("photos", "masks"):
        (tmp_path / name).mkdir()
    for number in range(640):
        cv2.imwrite(str(tmp_path / "photos" / f"{number:04d}.jpg"), np.zeros((16, 16, 3), np.uint8))
        if number % 2:
            cv2.imwrite(str(tmp_path / "masks" / f"{number:04d}.png"), np.resize(np.uint8([0, 3, 5, 12]), (16, 16)))
    (masked, bare), (aside, _) = (read_masks(tmp_path / "photos", tmp_path / "masks", held) for held in (False, True))
    assert len(masked) + len(aside) == 320 and 0 < len(aside) < 80 and len(aside) % 8 == 0
    assert masked[0]().classes[0, :4].tolist() == [
        LABELS[n] for n in ("unknown", "ceiling", "floor or mat", "wall or door")
    ]
    assert bare[0]().classes is None
    for mask in (tmp_path / "masks").iterdir():
        cv2.imwrite(str(mask), np.full((16, 16), 40, np.uint8))
    with pytest.raises(InputError, match="0 to 13"):
        masked[0]()


def test_a_doors_box_is_sure_only_away_from_its_sides(tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), np.zeros((100, 200, 3), np.uint8))
    (tmp_path / "doors.json").write_text('{"a.jpg": [[0.1, 0.5, 0.2, 0.8]]}')
    (load,) = (p for held in (False, True) for p in read_doors(tmp_path, tmp_path / "doors.json", held))
    assert load().classes[50, [20, 40, 60]].tolist() == [LABELS[name] for name in ("door", "unknown", "not a door")]


@pytest.mark.parametrize("read", [read_polygons, read_doors])
@pytest.mark.parametrize("text", ["[]", "a,b", '{"a.jpg": [[20, 50, 40, 80]]}'])
def test_a_bad_label_file_is_named(tmp_path, read, text):
    (tmp_path / "labels.json").write_text(text)
    with pytest.raises(InputError, match=r"labels\.json"):
        read(tmp_path, tmp_path / "labels.json")


def test_a_rolled_pictures_kind_says_where_its_ceiling_is_even_when_mirrored():
    image = np.zeros((240, 320, 3), np.uint8)
    image[:120] = 200
    odd, seen = OddPictures(lambda rng: Sample(image), []), set()
    for rng in map(np.random.default_rng, range(40)):
        sample = augment(odd(rng), (64, 48), rng, harshness=0)
        sides = {
            PictureKind.CEILING_LEFT: sample.image[:, :8],
            PictureKind.CEILING_RIGHT: sample.image[:, -8:],
            PictureKind.CEILING_BELOW: sample.image[-8:],
        }
        if sample.kind in sides:
            assert max(sides, key=lambda kind: sides[kind].mean()) == sample.kind
        seen.add(sample.kind)
    assert seen == {*sides, PictureKind.SIDE_BY_SIDE, PictureKind.FISHEYE}


def test_about_a_tenth_of_the_real_polygons_is_kept_aside(shared_data):
    files = shared_data / "photos" / "places-labelled", shared_data / "labels" / "places.jsonl"
    trained, aside = ({picture.picture for picture in read_polygons(*files, held)} for held in (False, True))
    assert len(trained | aside) == 2019 and not trained & aside and 0.09 < len(aside) / 2019 < 0.12
