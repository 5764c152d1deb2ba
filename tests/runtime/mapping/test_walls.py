"""Keyframes with made-up observations. Faces 0 to 3 look out along +x, +y, -x and -y, and the floor is at -1.4."""

import numpy as np
import pytest

from roombox.geometry.box import FLOOR, OUTWARD
from roombox.geometry.poses import pose_of
from roombox.mapping.observations import Observation, Sensor
from roombox.mapping.room_map import RoomMap
from roombox.mapping.walls import joined
from roombox.settings import Settings


@pytest.fixture
def room_map():
    return RoomMap(np.eye(3), 0.01, 1.4, Settings())


def see(room_map, eye, face, start, end, sensor=Sensor.POINTS, sigma=0.02, looks=3):
    """From about this place, a patch between two places on the floor."""
    for look in range(looks):
        place = np.array([*eye, 0.0]) + 0.3 * look * np.array([0, 0, 1]) * (sensor is Sensor.POINTS)
        place[:2] += 0.15 * look * (sensor is not Sensor.POINTS)
        room_map.keyframes.place(pose_of(np.eye(3), place), 0.01, 0.001)
        sight = np.array([(*np.mean([start, end], axis=0), -1.4), (*start, -1.4), (*end, -1.4)]) - place
        room_map.observe(room_map.keyframes.add(), [Observation(face, sensor, sight, sigma, 1.0)])
        room_map.refit()


def outline(room_map):
    walls = room_map.planes.walls
    return sorted((wall.face, round(wall.offset, 1), *np.round(joined(wall, walls)[0], 1)) for wall in walls)


def test_an_l_shaped_room_has_six_walls(room_map):
    see(room_map, (1, 1), 2, (0, 0.5), (0, 5))
    see(room_map, (1.5, 1), 3, (1, 0), (5, 0))
    see(room_map, (4, 1), 0, (6, 0.2), (6, 1.8))
    see(room_map, (4.5, 1), 1, (2.1, 2), (5.5, 2))
    see(room_map, (1, 4), 0, (2, 2.1), (2, 5.5))
    see(room_map, (1, 3), 1, (0.2, 6), (1.8, 6))
    expected = [(0, 2, 2, 6), (0, 6, 0, 2), (1, 2, 2, 6), (1, 6, 0, 2), (2, 0, 0, 6), (3, 0, 0, 6)]
    np.testing.assert_allclose(outline(room_map), expected, atol=0.15)


def test_a_few_points_outweigh_many_guesses_and_the_wall_keeps_its_number(room_map):
    see(room_map, (0, 0), 0, (3.5, -1), (3.5, 1), Sensor.FLOOR_EDGE, 0.15, looks=8)
    see(room_map, (0, -1), 0, (3, -1), (3, 1))
    (wall,) = room_map.planes.walls
    assert wall.offset == pytest.approx(3, abs=0.03) and wall.number == 0


def test_a_wall_goes_when_floor_is_seen_beyond_it_and_not_before(room_map):
    see(room_map, (0, 0), 0, (2, -0.5), (2, 0.5), Sensor.FLOOR_EDGE, 0.05)
    see(room_map, (0, 1), FLOOR, (1.5, -0.5), (1.5, 0.5), Sensor.OPEN_FLOOR, 0.05, looks=6)
    assert len(room_map.planes.walls) == 1
    see(room_map, (-0.9, -0.5), FLOOR, (4, -0.7), (4, 0.7), Sensor.OPEN_FLOOR, 0.05, looks=6)
    assert not room_map.planes.walls


def test_what_shows_through_a_doorway_does_not_enlarge_the_room(room_map):
    see(room_map, (0, 0), 0, (3, -3), (3, 3), looks=5)
    see(room_map, (0.5, 0), 0, (7, -0.5), (7, 0.5))
    assert outline(room_map) == [(0, 3, -3, 3)]


def test_a_wall_stays_however_well_a_parallel_corridor_is_seen(room_map):
    see(room_map, (0, 0), 0, (2, 0), (2, 3), Sensor.FLOOR_EDGE, 0.05, looks=8)
    see(room_map, (5, 0), 0, (9, 0), (9, 3), Sensor.FLOOR_EDGE, 0.05, looks=20)
    assert [round(wall.offset) for wall in room_map.planes.walls] == [2, 9]


def test_the_same_view_again_is_no_evidence(room_map):
    for _ in range(30):
        see(room_map, (0, 0), 0, (3, -1), (3, 1), looks=1)
    assert len(room_map.keyframes.rows) == 1


def test_keyframes_are_bounded_and_the_ones_that_go_are_the_repeats():
    room_map = RoomMap(np.eye(3), 0.01, 1.4, Settings(most_keyframes=20))
    see(room_map, (0, 0), 0, (3, -1), (3, 1))
    for _ in range(60):
        see(room_map, (0, 1), 1, (-1, 3), (1, 3), looks=1)
    assert len(room_map.keyframes.table) == 20 and room_map.planes.walls[0].face == 0


def test_a_wall_seen_again_corrects_the_cameras_drift(room_map):
    see(room_map, (0, 0), 0, (3, -1), (3, 1), looks=6)
    room_map.keyframes.predict(pose_of(np.eye(3), (0.3, 1, 0)), 0, 0.3**2)
    sight = 3 * OUTWARD[0] + np.outer([0, -1, 1], OUTWARD[1])
    room_map.observe(room_map.keyframes.add(), [Observation(0, Sensor.POINTS, sight, 0.01, 1.0)])
    assert abs(room_map.pose[0, 3]) < 0.1
