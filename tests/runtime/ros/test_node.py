"""The node against real rclpy, between two processes on loopback."""

import json
import os
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from roombox.geometry.poses import pose_of
from roombox.room.face import AXES, SIDES, Face, label_of
from roombox.room.room import Room

ROOT = Path(__file__).parents[3]
ENVIRONMENT = Path(__file__).with_name("environment")
PYTHON = Path(os.environ.get("ROOMBOX_ROS_PYTHON", ROOT / ".venv-ros/bin/python"))
pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason=f"no ROS test environment at {PYTHON}: see docs/ros.md")


@pytest.fixture
def variables(tmp_path):
    return os.environ | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_DOMAIN_ID": str(1 + os.getpid() % 100),
        "ROS_HOME": str(tmp_path),
        "PYTHONPATH": str(ROOT / "runtime"),
    }


@pytest.fixture
def truth(tmp_path, rendered_walk, room_picture):
    """Writes what the robot publishes, and gives its camera's pose in odom, which is the scene's own frame."""
    number = next(number for number, image in enumerate(rendered_walk.images) if image is room_picture)
    pose = rendered_walk.room_from_cameras[number]
    turn = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    angle = np.linalg.norm(turn)
    np.savez(
        tmp_path / "scene.npz",
        image=room_picture,
        depth=rendered_walk.depths[number],
        matrix=rendered_walk.camera.matrix,
        pose=[*pose[:3, 3], *(turn / angle * np.sin(angle / 2)), np.cos(angle / 2)],
    )
    return pose


def node_command(*parameters):
    settings = [word for parameter in ("threads:=1", *parameters) for word in ("-p", parameter)]
    return [PYTHON, "-m", "roombox.ros.node", "--ros-args", *settings]


def converse(tmp_path, variables, parameters, *robot_arguments, tf2=True):
    if tf2:
        variables["PYTHONPATH"] += f"{os.pathsep}{ENVIRONMENT / 'stand_ins'}"
    command = node_command("image_topic:=/cam/image_raw", "overlay:=true", *parameters)
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as node:
        try:
            command = [PYTHON, ENVIRONMENT / "robot.py", tmp_path / "scene.npz", *robot_arguments]
            heard = json.loads(subprocess.check_output(command, env=variables, timeout=120))
        finally:
            node.send_signal(signal.SIGINT)
            log = node.communicate(timeout=30)[1]
    assert node.returncode == 0, log
    assert "Traceback" not in log
    for name in ("room_pose", "camera_pose", "markers", "overlay"):
        assert heard[name]["stamp"][1] == 123456789, log
    return heard, log


@pytest.mark.parametrize("tf2", [True, False])
def test_without_odometry_the_room_hangs_from_the_camera(tmp_path, variables, truth, tf2):
    heard, log = converse(tmp_path, variables, ["camera_height:=1.4"], tf2=tf2)
    assert [heard[name]["frame"] for name in ("room_pose", "markers", "overlay")] == ["lens"] * 3
    assert heard["overlay"]["shape"] == [192, 256, 3]
    assert {(sent["frame"], sent["child"]) for sent in heard["transforms"]} == ({("lens", "room")} if tf2 else set())
    assert ("install the ROS package tf2_ros" in log) != tf2
    odom_from_room = truth @ heard["room_pose"]["matrix"]
    np.testing.assert_allclose(odom_from_room[:3, 3], (*truth[:2, 3], 0), atol=0.2)
    assert odom_from_room[2, 2] > 0.99
    assert heard["camera_pose"]["frame"] == "room"
    assert heard["camera_pose"]["matrix"][2][3] == pytest.approx(1.4, abs=0.05)
    last = heard["diagnostics"][-1]
    assert (last["frame"], last["state"], last["level"], last["scale_source"]) == (
        "lens",
        "tracking",
        0,
        "camera_height",
    )
    assert any(report["level"] == 2 and "H.264" in report["message"] for report in heard["diagnostics"])


@pytest.mark.parametrize("depth", ["aligned", "unaligned"])
def test_with_odometry_and_depth_it_hangs_from_odom(tmp_path, variables, truth, rendered_walk, depth):
    parameters = ["depth_topic:=/cam/depth/image", "reliability:=reliable", "sync_timeout:=1"]
    heard, _ = converse(tmp_path, variables, parameters, "odometry", depth)
    assert heard["diagnostics"][-1]["scale_source"] == "depth"
    assert {sent["child"] for sent in heard["transforms"]} == {"room"}
    sent, markers = heard["transforms"][-1], heard["markers"]
    assert (sent["frame"], sent["stamp"][1], markers["frame"]) == ("odom", 123456789, "odom")
    np.testing.assert_allclose(np.array(sent["matrix"])[:3, 3], (*truth[:2, 3], 0), atol=0.2)
    points = (np.insert(markers["points"], 3, 1, axis=1) @ np.transpose(markers["matrix"]))[:, :3]
    to_nearest_face = np.minimum(np.abs(points), np.abs(points - rendered_walk.size)).min(axis=1)
    assert to_nearest_face.max() < 0.12 * rendered_walk.size.max()


def test_a_bad_parameter_is_named(variables):
    done = subprocess.run(node_command("camera_height:=tall"), env=variables, capture_output=True, text=True)
    assert done.returncode == 2
    assert "camera_height is 'tall'" in done.stderr


def test_the_box_is_centred_in_the_room_and_turned_with_it(tmp_path, variables, rendered_walk):
    size, centre = np.array([4, 3, 2.5]), np.array([1, 0.5, 1.25])
    faces = tuple(
        Face(
            str(index),
            label_of(index),
            pose_of(axes, centre - axes[:, 2] * size / 2),
            np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * np.abs(size @ axes)[:2] / 2,
            0.9,
            0.01,
            SIDES,
        )
        for index, axes in enumerate(AXES)
    )
    odom_from_room = pose_of(cv2.Rodrigues(np.array([0, 0, 2.5]))[0], (7, -1, 0))
    Room("a", faces, np.eye(4), rendered_walk.camera, False, "depth", odom_from_room).save(tmp_path / "room.json")
    printed = subprocess.check_output([PYTHON, ENVIRONMENT / "box.py", tmp_path / "room.json"], env=variables)
    frame, kind, box_size, odom_from_box = json.loads(printed)
    assert (frame, kind) == ("odom", "room")
    np.testing.assert_allclose(box_size, size)
    np.testing.assert_allclose(odom_from_box, odom_from_room @ pose_of(np.eye(3), centre), atol=1e-9)
