import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from roombox import InputError, Reason, Room, ScaleError
from roombox.geometry.box import room_from_camera
from roombox.geometry.poses import inverse, pose_of
from roombox.tracking.estimator import Estimator
from roombox_export.evaluation.rooms import compare_rooms

WORLD_FROM_TRUE = pose_of(room_from_camera(0.7, 0.2, 0.3), np.array([4.0, -2, 1]))


def follow(walk, see, estimator, scale=None, lens=True, frames=slice(None)):
    clip, moments = walk
    results = []
    for number, moment in list(enumerate(moments))[frames]:
        pose = WORLD_FROM_TRUE @ moment.room_from_camera if scale == "poses" else None
        inputs = {"world_from_camera": pose, "depth": moment.depth if scale == "depth" else None}
        results.append(estimator.update(see(moment, clip.camera if lens else None, timestamp=number / 30, **inputs)))
    return results


@pytest.mark.parametrize("scale", ["camera_height", "depth", "poses"])
def test_a_turn_gives_one_room_of_the_right_size(walk, see, scale):
    results = follow(walk, see, Estimator(1.4 if scale == "camera_height" else None), scale)
    errors, iou = compare_rooms(results[-1].room, walk[0].bounds, walk[1][-1].room_from_camera)
    assert results[-1].room.scale_source == scale
    assert errors.max() < (0.1 if scale == "poses" else 0.04) and iou > 0.75
    assert len({result.room.id for result in results}) == 1
    assert len({result.layout.type for result in results if result.layout}) >= 3
    assert sum("cold" in result.timings for result in results) <= 3


def test_faces_are_added_once_and_changes_replay_to_the_room(walk, see):
    results = follow(walk, see, Estimator(1.4))
    assert np.isnan(results[0].room.size[:2]).any()
    known = {}
    for result in results:
        faces = {face.id: face for face in result.room.faces}
        assert not set(result.changes.added) & set(known)
        known = {id: face for id, face in known.items() if id not in result.changes.removed}
        known |= {id: faces[id] for id in result.changes.added + result.changes.updated}
        assert known == faces
        eye = result.room.room_from_camera[:, 3]
        assert all((inverse(face.room_from_face) @ eye)[2] > 0 for face in faces.values())
    assert sum(len(result.changes.added) for result in results) == 6
    assert sorted(face.label for face in known.values()) == ["ceiling", "floor", *["wall"] * 4]


def test_the_frame_starts_under_the_camera_and_stays_put(walk, see):
    results = follow(walk, see, Estimator(1.4))
    np.testing.assert_allclose(results[0].room.room_from_camera[:3, 3], (0, 0, 1.4), atol=1e-9)
    frames = [m.room_from_camera @ inverse(r.room.room_from_camera) for m, r in zip(walk[1], results, strict=True)]
    assert np.abs(np.array(frames) - frames[0]).max() < 0.3


def test_without_a_source_there_are_no_metres(walk, see):
    room = follow(walk, see, Estimator(None), lens=False)[-1].room
    assert room.scale_source is None and room.focal_length_estimated
    assert room.camera.fx == pytest.approx(walk[0].camera.fx, rel=0.08)
    assert room.size[2] == pytest.approx(walk[0].bounds[1, 2] / 1.4, rel=0.1)
    with pytest.raises(ScaleError, match="camera_height"):
        room.anchors("arkit")


def test_turning_on_the_spot_gives_poses_no_scale(walk, see):
    estimator, moment = Estimator(None), walk[1][0]
    results = [
        estimator.update(see(moment, walk[0].camera, world_from_camera=moment.room_from_camera)) for _ in range(9)
    ]
    assert results[-1].room.scale_source is None and results[-1].room.world_from_room is None


def test_the_network_runs_on_a_third_of_a_turns_frames_and_on_all_of_a_jerky_ones(walk, see):
    smooth, jerky = (follow(walk, see, Estimator(1.4), frames=slice(None, None, step)) for step in (1, 7))
    assert 0.3 < np.mean(["network" in result.timings for result in smooth]) < 0.45
    assert all("network" in result.timings for result in jerky)


def test_dropped_frames_do_not_lose_the_room(walk, see):
    results = follow(walk, see, Estimator(1.4), frames=slice(None, None, 4))
    assert len({result.room.id for result in results}) == 1


def test_a_blackout_deletes_nothing_and_claims_no_pose(walk, see):
    clip, moments = walk
    estimator, black = Estimator(1.4), np.zeros_like(moments[0].image)
    before = follow(walk, see, estimator, frames=slice(30))[-1]
    dark = estimator.update(see(moments[30], clip.camera, black, timestamp=1.0))
    assert (dark.state, dark.reason, dark.room.id) == ("limited", Reason.FEATURELESS, before.room.id)
    after = follow(walk, see, estimator, frames=slice(42, 45))[-1]
    assert (after.state, after.room.id) == ("tracking", before.room.id)
    lost = estimator.update(see(moments[45], clip.camera, black, timestamp=9.0))
    assert (lost.state, lost.room.faces, bool(lost.changes)) == ("limited", after.room.faces, False)


def test_a_passer_by_does_not_drag_the_room(walk, see):
    clip, moments = walk
    estimator, coat = (
        Estimator(1.4),
        np.random.default_rng(0).integers(0, 255, (24, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1),
    )
    first = estimator.update(see(moments[0], clip.camera))
    for left in range(0, 192, 6):
        image = moments[0].image.copy()
        image[:, left : left + 64] = coat
        result = estimator.update(see(moments[0], clip.camera, image))
        assert result.room.id == first.room.id
        assert np.abs(result.layout.corners - first.layout.corners).max() < 2


def test_a_cut_starts_a_new_room_at_once(walk, other_walk, see):
    estimator = Estimator(1.4)
    before = follow(walk, see, estimator, frames=slice(5))[-1]
    after, alone = (follow(other_walk, see, f, frames=slice(5, 6))[0] for f in (estimator, Estimator(1.4)))
    assert after.room.id != before.room.id
    assert set(after.changes.removed) == {face.id for face in before.room.faces}
    np.testing.assert_array_equal(after.layout.corners, alone.layout.corners)


def test_a_room_is_found_again_after_another(walk, other_walk, see):
    estimator = Estimator(1.4)
    first = follow(walk, see, estimator)
    other = follow(other_walk, see, estimator, frames=slice(200, 0, -8))[-1]
    back = follow(walk, see, estimator, frames=slice(60, 90))[-1]
    assert back.state == "tracking" and back.room.id == first[-1].room.id != other.room.id
    assert {face.id for face in back.room.faces} == {face.id for face in first[-1].room.faces}
    np.testing.assert_allclose(back.room.room_from_camera, first[89].room.room_from_camera, atol=0.15)


def test_poses_that_lead_through_a_wall_start_a_new_room_and_lead_back_to_the_old(walk, other_walk, see):
    estimator, (clip, moments) = Estimator(1.4), walk
    room = follow(walk, see, estimator, "poses")[-1].room
    black, inside = np.zeros_like(moments[0].image), moments[-1].room_from_camera

    def go(places, moment, image=None):
        poses = [WORLD_FROM_TRUE @ pose_of(inside[:3, :3], (x, *inside[1:3, 3])) for x in places]
        return [estimator.update(see(moment, clip.camera, image, world_from_camera=pose)) for pose in poses][-1]

    way = np.linspace(inside[0, 3], -1, 40)
    assert go(way[:10], moments[-1], black).state == "tracking"
    assert go(way[10:], moments[-1], black).state == "limited"
    assert go(way[-1:], other_walk[1][0]).room.id != room.id
    go(way[::-1], moments[-1], black)
    assert go(way[:1], moments[-1]).room.id == room.id


def darkened(number, image):
    return cv2.convertScaleAbs(image, alpha=0.7 if number % 2 else 1)


def blurred(number, image):
    return cv2.blur(image, (17, 3)) if 40 <= number < 45 else image


@pytest.mark.parametrize("disturb", [darkened, blurred])
def test_flicker_blur_and_a_clock_that_runs_in_bunches_lose_nothing(walk, see, disturb):
    estimator, (clip, moments) = Estimator(1.4), walk
    frames = [see(m, clip.camera, disturb(n, m.image), timestamp=n // 5 / 6 + n / 1e4) for n, m in enumerate(moments)]
    results = [estimator.update(frame) for frame in frames]
    assert {(result.state, result.room.id) for result in results} == {("tracking", results[0].room.id)}
    assert compare_rooms(results[-1].room, clip.bounds, moments[-1].room_from_camera)[0].max() < 0.05


HOSTS = {
    "jumping": lambda poses, n: pose_of(np.eye(3), (float(n > 100), 0, 0)) @ poses[n],
    "late": lambda poses, n: poses[max(n - 3, 0)],
    "inverted": lambda poses, n: inverse(poses[n]),
    "centimetres": lambda poses, n: pose_of(poses[n][:3, :3], 100 * poses[n][:3, 3]),
}


@pytest.mark.parametrize("fault", HOSTS)
def test_faulty_poses_leave_the_room_its_size(walk, see, caplog, fault):
    estimator, (clip, moments) = Estimator(1.4), walk
    poses = [WORLD_FROM_TRUE @ moment.room_from_camera for moment in moments]
    hosts = [HOSTS[fault](poses, number) for number in range(len(poses))]
    rooms = [
        estimator.update(see(m, clip.camera, world_from_camera=p)).room for m, p in zip(moments, hosts, strict=True)
    ]
    assert {room.id for room in rooms} == {rooms[0].id}
    assert compare_rooms(rooms[-1], clip.bounds, moments[-1].room_from_camera)[0].max() < 0.07
    assert (fault in caplog.text) == (fault != "jumping")
    if fault in ("jumping", "late"):
        np.testing.assert_allclose([room.world_from_room @ room.room_from_camera for room in rooms], hosts, atol=1e-9)
    else:
        assert rooms[-1].world_from_room is None


def test_depth_in_other_units_does_not_overrule_the_height(walk, see, caplog):
    room = Estimator(1.4).update(see(walk[1][0], walk[0].camera, depth=4 * walk[1][0].depth)).room
    assert room.scale_source == "camera_height" and room.size[2] == pytest.approx(walk[0].bounds[1, 2], rel=0.05)
    assert "by depth" in caplog.text


def test_host_poses_put_the_room_in_the_hosts_world(walk, see):
    room = follow(walk, see, Estimator(1.4), "poses")[-1].room
    corners = np.concatenate([face.corners for face in room.faces])
    true = (inverse(WORLD_FROM_TRUE) @ room.world_from_room)[:3] @ np.column_stack([corners, np.ones(len(corners))]).T
    np.testing.assert_allclose([true.min(axis=1), true.max(axis=1)], walk[0].bounds, atol=0.2)


def test_a_ray_cast_lands_on_the_true_face(walk, see):
    room = follow(walk, see, Estimator(1.4), frames=slice(1))[0].room
    hit = room.raycast((128, 2))
    assert hit.face.label == "ceiling"
    assert (inverse(room.room_from_camera) @ (*hit.point, 1))[2] == pytest.approx(walk[1][0].depth[2, 128], rel=0.06)
    assert room.raycast((128, 190)).point[2] == pytest.approx(0, abs=1e-9)


def test_a_saved_room_opens_whole_and_goes_on(walk, see, tmp_path):
    room = follow(walk, see, Estimator(1.4), "poses")[-1].room
    room.save(tmp_path / "room.json")
    loaded = Room.load(tmp_path / "room.json")
    assert loaded.to_dict() == room.to_dict()
    resumed = follow(walk, see, Estimator(None, loaded), "poses", frames=slice(60, 80))
    assert len(resumed[0].changes.added) == 6
    assert {face.id for face in resumed[-1].room.faces} == {face.id for face in room.faces}
    np.testing.assert_allclose(resumed[-1].room.size, room.size, rtol=0.03)
    np.testing.assert_allclose(resumed[-1].room.world_from_room, room.world_from_room, atol=0.05)
    loaded = replace(loaded, _places=())
    with pytest.raises(InputError, match="world_from_camera"):
        follow(walk, see, Estimator(None, loaded), frames=slice(40))
    late = Estimator(None, loaded)
    follow(walk, see, late, frames=slice(3))
    assert follow(walk, see, late, "poses", frames=slice(3, 4))[0].room.id == room.id


@pytest.mark.parametrize("restarted", [True, False], ids=["restarted odometry", "no odometry"])
def test_a_saved_room_is_found_again_by_sight(walk, see, tmp_path, restarted):
    clip, moments = walk
    first = follow(walk, see, Estimator(1.4), "poses")
    first[-1].room.save(tmp_path / "room.json")
    estimator = Estimator(1.4, Room.load(tmp_path / "room.json"))
    for moment in moments[70:100]:
        host = inverse(moments[70].room_from_camera) @ moment.room_from_camera if restarted else None
        room = estimator.update(see(moment, clip.camera, world_from_camera=host)).room
    assert {face.id for face in room.faces} == {face.id for face in first[-1].room.faces}
    np.testing.assert_allclose(room.room_from_camera, first[99].room.room_from_camera, atol=0.1)
    assert (room.world_from_room is not None) == restarted


@pytest.mark.parametrize("factor", [1, 2])
def test_a_focal_length_that_the_lines_belie_is_named(walk, see, caplog, factor):
    clip, moments = walk
    estimator, camera = Estimator(1.4), replace(clip.camera, fx=factor * clip.camera.fx, fy=factor * clip.camera.fy)
    for moment in moments[:120]:
        estimator.update(see(moment, camera))
    assert ("focal length" in caplog.text) == (factor != 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 99}, "upgrade"), ({"format": "other"}, "not a saved room"), ({"faces": [{}]}, "not a saved room")],
)
def test_a_damaged_or_newer_room_is_named(walk, see, tmp_path, change, message):
    path = tmp_path / "room.json"
    follow(walk, see, Estimator(1.4), frames=slice(1))[0].room.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Room.load(path)
