from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from roombox.geometry.box import ray_from_pixel
from roombox_export.render import (
    floor_clearance,
    random_floor,
    random_floor_view,
    random_projector,
    random_walkers,
    render,
    tour,
    with_walkers,
)
from roombox_export.render.classes import LABELS
from roombox_export.render.materials import MIRROR, Material
from roombox_export.render.piece import Piece
from roombox_export.render.scene import AXES, CENTRE, HALF, PATTERN
from roombox_export.render.tracing import trace
from roombox_export.render.views import aimed_view

SIZE = (64, 48)
SEEDS = range(10)


@cache
def floor_of(seed, rooms=None):
    return random_floor(np.random.default_rng(seed), rooms)


def points_at(view, depth):
    y, x = np.indices(depth.shape)
    rays = np.dstack([x, y, np.ones_like(x)]) @ (view.room_from_camera[:3, :3] @ ray_from_pixel(view.intrinsics)).T
    return view.room_from_camera[:3, 3] + rays * depth[..., None]


def inside_by(room, point):
    """The distance to the room's outline; negative outside it."""
    return cv2.pointPolygonTest(room.outline.astype(np.float32), (float(point[0]), float(point[1])), True)


def facing(floor, corners, room, distance):
    """A narrow view of the middle of a rectangle on one of a room's walls."""
    middle, along = corners.mean(axis=0), corners[1] - corners[0]
    normal = np.cross(along, (0, 0, 1)) / np.linalg.norm(along)
    normal *= 1 if inside_by(floor.rooms[room], middle + 0.05 * normal) > 0 else -1
    return aimed_view(middle + distance * normal, (np.arctan2(-normal[1], -normal[0]), 0, 0), 20, (9, 9))


def with_part(floor, number, piece, place):
    room = floor.rooms[number]
    rows = np.concatenate([room.scene.primitives, piece.placed(place - room.origin, 0)])
    room = replace(room, scene=replace(room.scene, primitives=rows))
    return replace(floor, rooms=(*floor.rooms[:number], room, *floor.rooms[number + 1 :]))


def red_lamp():
    piece = Piece("lamp")
    piece.box((0, 0, -0.05), (0.1, 0.1, 0.1), Material((0, 0, 1), glow=20))
    return piece


def positions(views):
    return np.array([view.room_from_camera[:3, 3] for view in views])


def test_a_seed_decides_the_floor_its_route_and_its_pictures():
    def picture(seed):
        rng = np.random.default_rng(seed)
        floor = random_floor(rng)
        route = tour(floor, rng, SIZE, fps=1)
        peopled = with_walkers(floor, random_walkers(floor, rng, 1, route, fps=1), 30)
        return render(peopled, route[30], projector=random_projector(rng)).image

    assert np.array_equal(picture(1), picture(1))
    assert not np.array_equal(picture(1), picture(2))


def test_floors_hold_every_shape_and_opening():
    floors = [floor_of(seed) for seed in SEEDS]
    assert {len(floor.rooms) for floor in floors} <= {3, 4, 5, 6}
    assert {len(room.outline) for floor in floors for room in floor.rooms} >= {4, 6, 8}
    assert {room.kind for floor in floors for room in floor.rooms} >= {"corridor", "open office", "bedroom"}
    kinds = {(way.kind, way.is_open) for floor in floors for way in floor.openings}
    assert kinds == {("door", True), ("door", False), ("window", False), ("passage", True)}


@pytest.mark.parametrize("seed", SEEDS)
def test_outlines_are_square_anticlockwise_and_a_wall_apart(seed):
    floor = floor_of(seed)
    for room in floor.rooms:
        assert cv2.contourArea(room.outline.astype(np.float32), oriented=True) > 2
        assert ((room.outline == np.roll(room.outline, 1, axis=0)).sum(axis=1) == 1).all()
        edges = np.linspace(room.outline, np.roll(room.outline, 1, axis=0), 12).reshape(-1, 2)
        others = [other for other in floor.rooms if other is not room]
        assert max(inside_by(other, point) for other in others for point in edges) < 1e-4 - floor.wall_thickness


@pytest.mark.parametrize("seed", SEEDS)
def test_faces_depth_and_classes_agree_with_the_outlines(seed):
    floor, rng = floor_of(seed), np.random.default_rng(seed)
    for _ in range(4):
        view = random_floor_view(floor, rng, SIZE)
        result = render(floor, view, samples=1 + seed % 2)
        points, faces = points_at(view, result.layout_depth), result.faces
        assert 1 <= result.classes.min() <= result.classes.max() <= 37
        assert (result.depth <= result.layout_depth).all()
        assert np.allclose(points[faces == 4, 2], 0, atol=1e-4)
        ceilings = np.array([room.ceiling for room in floor.rooms])
        assert (np.abs(points[faces == 5, 2:] - ceilings).min(axis=1) < 1e-4).all()
        bare = result.depth == result.layout_depth
        expected = np.select([faces == 4, faces == 5], [LABELS["floor"], LABELS["ceiling"]], LABELS["wall"])
        assert (result.classes == expected)[bare].all()

        # Leave out the undersides of lintels, which go with the wall above them.
        tops = np.array([way.corners[2, 2] for way in floor.openings if way.is_open])
        upright = np.abs(points[..., 2:] - tops).min(axis=-1) > 1e-4
        jambs = [way.corners[:, :2] for way in floor.openings if way.is_open]
        planes = np.concatenate([room.outline for room in floor.rooms] + jambs)
        for face in set(np.unique(faces[upright])) - {4, 5}:
            wall = points[upright & (faces == face)]
            assert np.ptp(wall[:, face % 2]) < 1e-4
            assert np.abs(planes[:, face % 2] - wall[0, face % 2]).min() < 1e-4
            assert min(abs(inside_by(room, wall[0])) for room in floor.rooms) < floor.wall_thickness


@pytest.mark.parametrize("seed", SEEDS)
def test_openings_are_where_they_are_drawn(seed):
    floor = floor_of(seed)
    for way in floor.openings:
        for room, behind in zip(way.rooms, (0, floor.wall_thickness), strict=False):
            gaps = [inside_by(floor.rooms[room], corner) for corner in way.corners]
            assert np.allclose(gaps, -behind, atol=1e-4)
        result = render(floor, facing(floor, way.corners, way.rooms[0], 0.09))
        if way.is_open:
            assert result.layout_depth.min() > 0.5
        else:
            assert np.allclose(result.layout_depth, 0.09)
            shown = ("door",) if way.kind == "door" else ("window", "blinds")
            assert result.classes[4, 4] in [LABELS[name] for name in shown]


def test_views_are_clear_of_things_and_cover_low_steep_and_long_ones():
    heights, pitches, depths = [], [], []
    for seed in SEEDS:
        floor, rng = floor_of(seed), np.random.default_rng(seed)
        views = [random_floor_view(floor, rng, (16, 12)) for _ in range(20)]
        assert floor_clearance(floor, positions(views)).min() > 0.2
        heights += list(positions(views)[:, 2])
        pitches += [np.degrees(np.arcsin(view.room_from_camera[2, 2])) for view in views]
        depths += [render(floor, view).depth.max() for view in views]
    assert 0.2 <= min(heights) < 0.3
    assert 1.8 < max(heights) <= 1.9
    assert -70 <= min(pitches) < -55
    assert np.mean(np.array(depths) > 6) > 0.25


def test_a_shiny_floor_shows_a_lamp_where_its_image_lies():
    floor = floor_of(3)
    way = next(way for way in floor.openings if way.is_open)
    pose = facing(floor, way.corners, way.rooms[0], 0.8).room_from_camera
    eye, ahead = pose[:3, 3] * (1, 1, 0) + (0, 0, 0.3), pose[:3, 2]
    view = aimed_view(eye, (np.arctan2(ahead[1], ahead[0]), -np.pi / 4, 0), 40, (65, 49))

    def gain(shine):
        polished = replace(floor, rooms=tuple(replace(room, shine=shine) for room in floor.rooms))
        lit = with_part(polished, way.rooms[0], red_lamp(), eye + 0.6 * ahead)
        return render(lit, view).image[..., 2].astype(int) - render(polished, view).image[..., 2]

    assert not gain(0).any()
    assert np.allclose(np.argwhere(gain(0.06) > 20).mean(axis=0), (24, 32), atol=2)


def test_a_mirror_shows_what_is_behind_the_camera_and_stays_a_wall():
    floor, number, row = next(
        (floor, number, row)
        for floor in map(floor_of, SEEDS)
        for number, room in enumerate(floor.rooms)
        for row in room.scene.primitives[room.scene.primitives[:, PATTERN] == MIRROR]
    )
    middle, normal = row[CENTRE:HALF] + floor.rooms[number].origin, row[AXES + 3 : AXES + 6]
    view = aimed_view(middle + 0.1 * normal, (np.arctan2(-normal[1], -normal[0]), 0, 0), 60, (33, 33))
    result = render(with_part(floor, number, red_lamp(), middle + 0.3 * normal), view)
    assert (result.classes == LABELS["mirror"]).all()
    assert result.layout_depth.max() < 0.15
    # 0.1 m wide, and 0.346 m from the camera's image.
    red = (result.image == (0, 0, 255)).all(axis=2)
    assert red[16].sum() == pytest.approx(view.intrinsics[0] * 0.1 / 0.346, abs=1)


def test_dots_keep_their_pixels_and_fade_with_the_square_of_the_range():
    floor, rng = floor_of(3), np.random.default_rng(0)
    way = next(way for way in floor.openings if way.is_open)
    place = facing(floor, way.corners, way.rooms[0], 0.5).room_from_camera[:2, 3]
    projector = replace(random_projector(rng), ambient=0, offset=0, power=0.05)

    def looking_down(height, projector):
        view = aimed_view(np.array([*place, height]), (0, -np.pi / 2, 0), 20, SIZE)
        image = render(floor, view, projector=projector).image
        assert (image == image[..., :1]).all()
        return (image[..., 0] / 255) ** 2

    near, far = looking_down(0.5, projector), looking_down(1, projector)
    assert near.std() > near.mean()
    assert np.corrcoef(near.ravel(), far.ravel())[0, 1] > 0.99
    assert near.sum() / far.sum() == pytest.approx(4, rel=0.05)
    three_pixels = 3 * 0.5 * np.tan(np.radians(10)) / 32
    shifted = looking_down(0.5, replace(projector, offset=three_pixels))
    assert np.corrcoef(near[:, :-3].ravel(), shifted[:, 3:].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("seed", SEEDS)
def test_tours_look_round_every_room_smoothly_and_hit_nothing(seed):
    floor, height, come_back = floor_of(seed), (1.5, 0.3)[seed % 2], seed % 3 == 0
    views = tour(floor, np.random.default_rng(seed), (8, 6), height, speed=1, fps=10, come_back=come_back)
    places, ahead = positions(views), np.array([view.room_from_camera[:3, 2] for view in views])
    assert np.allclose(places[:, 2], height)
    assert floor_clearance(floor, places).min() > 0.2
    assert min(trace(floor, view).depth.min() for view in views[::10]) > 0.1
    assert 0.09 < np.linalg.norm(np.diff(places, axis=0), axis=1).max() < 0.1001
    assert np.linalg.norm(np.diff(places, 2, axis=0), axis=1).max() < 0.06
    assert np.degrees(np.linalg.norm(np.diff(ahead, axis=0), axis=1)).max() < 7
    assert (np.linalg.norm(places[-1] - places[0]) < 0.01) == come_back
    rooms = np.array([floor.room_at(place) for place in places])
    bearings = np.degrees(np.arctan2(ahead[:, 1], ahead[:, 0])) // 45
    assert all(len(set(bearings[rooms == room])) == 8 for room in range(len(floor.rooms)))


def test_every_frame_rate_samples_the_same_tour():
    slow, fast = (tour(floor_of(0), np.random.default_rng(0), SIZE, fps=fps) for fps in (1, 3))
    assert np.allclose([view.room_from_camera for view in slow], [view.room_from_camera for view in fast[::3]])


def test_walkers_move_keep_clear_and_change_no_layout():
    floor, rng = floor_of(0), np.random.default_rng(0)
    route = tour(floor, rng, (16, 12), fps=2)
    walkers, seconds = random_walkers(floor, rng, 3, route, fps=2), np.arange(len(route)) / 2
    assert len(walkers) == 3
    for walker in walkers:
        track = walker.at(seconds)[:, :2]
        assert np.ptp(track, axis=0).max() > 1
        assert np.linalg.norm(track - positions(route)[:, :2], axis=1).min() >= 0.6
        assert floor_clearance(floor, np.column_stack([track, np.ones(len(track))])).min() > 0.2
    pixels = 0
    for view, time in zip(route[::3], seconds[::3], strict=True):
        empty, peopled = render(floor, view), render(with_walkers(floor, walkers, time), view)
        covered = peopled.depth < empty.depth
        assert (peopled.classes[covered] == LABELS["person"]).all()
        assert np.array_equal(peopled.faces, empty.faces)
        pixels += covered.sum()
    assert pixels > 20


def test_a_building_is_toured_whole_and_a_view_traces_few_of_its_rooms():
    floor = floor_of(0, 50)
    route = tour(floor, np.random.default_rng(0), SIZE, fps=0.3)
    assert {floor.room_at(place) for place in positions(route)} == set(range(50))
    assert np.mean([len(trace(floor, view).rooms) for view in route[::10]]) < 4


def test_impossible_requests_are_refused():
    floor, rng = floor_of(0), np.random.default_rng(0)
    with pytest.raises(ValueError, match="rooms must be"):
        random_floor(rng, 0)
    with pytest.raises(ValueError, match="camera_height"):
        random_floor_view(floor, rng, SIZE, camera_height=9)
    with pytest.raises(ValueError, match="camera_height"):
        tour(floor, rng, SIZE, camera_height=2.2)
    with pytest.raises(ValueError, match="speed"):
        tour(floor, rng, SIZE, speed=0)
    with pytest.raises(ValueError, match="outside every room"):
        render(floor, aimed_view(np.array([500, 0, 1]), (0, 0, 0), 60, SIZE))
