import cv2
import numpy as np
import pytest

from roombox.commands.main import main
from roombox.geometry.camera import Camera

PINHOLE = Camera(400, 300, 330, 333, 204, 146, (-0.15, 0.04, 0, 0, 0))
FISHEYE = Camera(400, 300, 150, 150, 197, 153, (0.03, -0.01, 0, 0), "fisheye")
# Pitch, yaw, and how far right and down of the axis the board is.
POSES = [(0.5, 0, 0, -1), (-0.5, 0, 0, 1), (0, 0.5, 1, 0), (0, -0.5, -1, 0), (0.3, 0.4, 1, -1), (-0.4, -0.3, -1, 1)]


def photos(camera, poses, distance):
    """A board of 10 x 7 unit squares, drawn at twice the size and shrunk."""
    y, x = np.indices((2 * camera.height, 2 * camera.width))
    rays = camera.resized(x.shape[::-1]).rays(np.dstack([x, y]))
    for pitch, yaw, right, down in poses:
        camera_from_board = cv2.Rodrigues(np.array([pitch, yaw, 0.1]))[0]
        eye, steps = -np.array([2 * right, down, distance]) @ camera_from_board, rays @ camera_from_board
        u, v = np.moveaxis(eye[:2] - eye[2] * steps[..., :2] / np.maximum(steps[..., 2:], 1e-3) + (5, 3.5), 2, 0)
        black = (u > 0) & (u < 10) & (v > 0) & (v < 7) & ((np.floor(u) + np.floor(v)) % 2 == 0)
        yield cv2.resize(np.where(black, 30, 220).astype(np.uint8), camera.size, interpolation=cv2.INTER_AREA)


def save(folder, images):
    for number, image in enumerate(images):
        cv2.imwrite(str(folder / f"{number}.png"), image)
    return str(folder)


def test_within_one_percent_of_opencv_on_its_own_photos(shared_data, tmp_path):
    folder = shared_data / "cameras/opencv_chessboard"
    assert main(["calibrate", "camera", *map(str, folder.glob("left*.jpg")), "-o", str(tmp_path / "c.yaml")]) == 0
    ours, theirs = Camera.load(tmp_path / "c.yaml"), Camera.load(folder / "left_intrinsics.yml")
    np.testing.assert_allclose(ours.intrinsics, theirs.intrinsics, rtol=0.01)


def test_a_fisheye_from_photos(tmp_path):
    folder = save(tmp_path, photos(FISHEYE, POSES, 6.5))
    assert main(["calibrate", "camera", folder, "--fisheye", "-o", str(tmp_path / "c.yaml")]) == 0
    camera = Camera.load(tmp_path / "c.yaml")
    assert camera.model == "fisheye"
    np.testing.assert_allclose(camera.intrinsics, FISHEYE.intrinsics, rtol=0.01)


def test_a_pinhole_from_a_video_that_lingers(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    video = cv2.VideoWriter("board.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, PINHOLE.size, False)
    for image in photos(PINHOLE, POSES, 16):
        video.write(image)
        video.write(image)
    video.release()
    assert main(["calibrate", "camera", "board.avi"]) == 0
    assert "over 6 views" in capsys.readouterr().out
    np.testing.assert_allclose(Camera.load("camera.yaml").intrinsics, PINHOLE.intrinsics, rtol=0.015)
    assert main(["calibrate", "camera", "board.avi"]) == 2
    assert "exists already" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("poses", "output", "message"),
    [
        (POSES[:2], "c.yaml", "found 2 different views"),
        ([(0, 0, *pose[2:]) for pose in POSES], "c.yaml", "tilt it"),
        (POSES[:1], "0.png", "is an input"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, capsys, poses, output, message):
    assert main(["calibrate", "camera", save(tmp_path, photos(PINHOLE, poses, 16)), "-o", str(tmp_path / output)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "c.yaml").exists()
