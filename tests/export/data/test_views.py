from dataclasses import replace

import cv2
import numpy as np
import pytest

from roombox.engines.maps import FACING, FLOOR_MAP, MAP_SIZE, REGIONS
from roombox.geometry.box import OUTWARD, Boxes, face_map, room_from_camera
from roombox_export.data.augment import augment
from roombox_export.data.panoramas import PanoramaViews, Shot, load_panoramas
from roombox_export.data.sample import Sample, maps_from_box

DISTANCES = np.array([2, 3, 1.5, 1.2, 1, 0.8])
TURN = 0.4


@pytest.fixture
def panorama(tmp_path):
    """Each face is painted its own grey, and the room is turned against the panorama."""
    azimuth, elevation = np.meshgrid(
        np.pi - (np.arange(1024) + 0.5) * np.pi / 512, np.pi / 2 - (np.arange(512) + 0.5) * np.pi / 512
    )
    rays = np.dstack([np.cos(azimuth - TURN), np.sin(azimuth - TURN), np.tan(elevation)])
    lines = []
    for x, y in [(2, -1.2), (2, 3), (-1.5, 3), (-1.5, -1.2)][::-1]:
        column = (np.pi - np.arctan2(y, x) - TURN) % (2 * np.pi) * 512 / np.pi - 0.5
        lines += [(column, (np.pi / 2 - np.arctan2(z, np.hypot(x, y))) * 512 / np.pi - 0.5) for z in (0.8, -1)]
    for name in ("img", "label_cor"):
        (tmp_path / name).mkdir()
    cv2.imwrite(
        str(tmp_path / "img" / "room.png"), (40 * (rays @ OUTWARD.T / DISTANCES).argmax(axis=2)).astype(np.uint8)
    )
    np.savetxt(tmp_path / "label_cor" / "room.txt", lines)
    return load_panoramas(tmp_path)[0]


@pytest.mark.parametrize("yaw", [0.3, 2, 4])
def test_a_views_picture_labels_and_box_agree(panorama, yaw):
    shot = Shot(room_from_camera(yaw, -0.2, 0.1), 90, (160, 120))
    faces = panorama.faces(shot, shot.size)
    box = Boxes(shot.rotation[None], 1 / DISTANCES[None], shot.intrinsics[None])
    assert (np.round(panorama.picture(shot)[..., 0] / 40) != faces).mean() < 0.02
    assert (face_map(box.planes()[0], shot.size) != faces).mean() < 0.002
    np.testing.assert_allclose(panorama.bounds, [(-1.5, -1.2, 0), (2, 3, 1.8)], atol=0.01)


def test_a_stretched_view_shows_a_longer_narrower_box(panorama):
    shot = Shot(room_from_camera(0.2, -0.1, 0), 90, (160, 120), stretch=(2.5, 0.5))
    box = Boxes(shot.rotation[None], 1 / (DISTANCES * (2.5, 0.5, 2.5, 0.5, 1, 1))[None], shot.intrinsics[None])
    faces = face_map(box.planes()[0], shot.size)
    assert (panorama.faces(shot, shot.size) != faces).mean() < 0.002
    assert (np.round(panorama.picture(shot)[..., 0] / 40) != faces).mean() < 0.02


def test_augmenting_moves_labels_with_the_picture_and_mirrors_the_facing():
    box = Boxes(room_from_camera(0.7, -0.3, 0)[None], 1 / DISTANCES[None], np.array([[50.0, 50, 31.5, 23.5]]))
    maps = maps_from_box(box, MAP_SIZE)
    image = cv2.cvtColor(cv2.resize(np.uint8(200 * maps[..., FLOOR_MAP]), (320, 240)), cv2.COLOR_GRAY2BGR)
    for seed in range(12):
        copy = augment(Sample(image, maps), (256, 192), np.random.default_rng(seed), harshness=0)
        bright = cv2.resize(copy.image[..., 1], MAP_SIZE) > copy.image[..., 1].max() / 2
        assert (bright != (copy.maps[..., FLOOR_MAP] > 0.5)).mean() < 0.01
        # In a corner, mirrored or not, the left wall's normal points to the left.
        assert copy.maps[0, 0, FACING][1] > 0.9 and copy.maps[0, -1, FACING][1] < -0.9


def test_surfaces_taught_on_a_few_views_are_found_in_any_other(panorama, tmp_path):
    def as_surfaces(sample):
        return np.dstack([sample.maps[..., REGIONS], np.zeros((*MAP_SIZE[::-1], 5), np.float32)])

    views = PanoramaViews([tmp_path])
    views.learn_surfaces([lambda view=view: replace(view(), surfaces=as_surfaces(view())) for view in views.fixed])
    samples = [views(np.random.default_rng(seed)) for seed in range(20)]
    gaps = np.array([np.abs(sample.surfaces - as_surfaces(sample)).max(axis=2) for sample in samples])
    assert np.isnan(gaps).mean() < 0.3 and np.nanmean(gaps) < 0.03
