import cv2
import numpy as np
import pytest

from roombox.errors import InputError
from roombox.geometry.camera import Camera
from roombox.geometry.camera_files import write_camera
from roombox.geometry.camera_files.reader import MAX_BYTES

CAMERA = Camera(640, 480, 500, 501, 320, 240, (-0.25, 0.05, 0.001, 0, 0))
ROS = """image_width: 640
image_height: 480
camera_matrix:
  rows: 3
  cols: 3
  data: [500, 0, 320, 0, 501, 240, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  data: [-0.25, 0.05, 0.001, 0, 0]
"""


@pytest.mark.parametrize(
    "text",
    [
        ROS,
        ROS.replace("\n", "\r\n"),
        "\ufeff%YAML:1.0\r\n---\r\n" + ROS,
        ROS.encode("utf-16"),
        "# caméra\n".encode("latin-1") + ROS.replace("\n", " # a note\n").encode(),
        ROS.replace("0.001", "1e-3").replace("500", "5E2"),
        "---\n" + ROS + "---\n",
        ("%YAML:1.0\n---\n" + ROS).replace("\n", "\r"),
        ROS.replace(" ", "\N{NO-BREAK SPACE}"),
        ROS.replace("  cols", "\tcols"),
    ],
    ids=["clean", "crlf", "bom", "utf-16", "comments", "exponents", "separators", "cr", "no-break spaces", "tab"],
)
def test_untidy_files_read_like_clean_ones(load, text):
    assert load(text) == CAMERA


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_what_opencv_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"camera{suffix}"), cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "image_width": 640,
        "image_height": 480,
        "cameraMatrix": CAMERA.matrix,
        "dist_coeffs": np.array([CAMERA.distortion]),
    }.items():
        storage.write(key, value)
    storage.release()
    assert Camera.load(tmp_path / f"camera{suffix}") == CAMERA


@pytest.mark.parametrize(
    ("name", "index", "size", "fx", "cy", "k1", "model"),
    [
        ("ros/usb_cam_camera_info.yaml", 0, (640, 480), 438.783, 243.738, -0.361976, "pinhole"),
        ("opencv_chessboard/left_intrinsics.yml", 0, (640, 480), 535.916, 235.571, -0.266373, "pinhole"),
        ("kalibr/euroc_mav_kalibr_imucam_chain.yaml", 0, (752, 480), 458.654, 248.375, -0.283408, "pinhole"),
        ("kalibr/euroc_mav_kalibr_imucam_chain.yaml", 1, (752, 480), 457.587, 255.238, -0.283684, "pinhole"),
        ("kalibr/rs_d455_kalibr_imucam_chain.yaml", 0, (848, 480), 416.852, 237.762, -0.0457619, "pinhole"),
        ("kalibr/tum_vi_kalibr_imucam_chain.yaml", 0, (512, 512), 190.978, 256.897, 0.00348239, "fisheye"),
    ],
)
def test_real_files(shared_data, name, index, size, fx, cy, k1, model):
    camera = Camera.load(shared_data / "cameras" / name, index)
    assert (camera.size, camera.model) == (size, model)
    assert (camera.fx, camera.cy, camera.distortion[0]) == pytest.approx((fx, cy, k1), rel=1e-5)


def test_a_stereo_file_without_a_size_asks_for_it(shared_data):
    path = shared_data / "cameras/opencv_chessboard/intrinsics.yml"
    with pytest.raises(InputError, match="--camera-size"):
        Camera.load(path)
    right = Camera.load(path, 1, size=(640, 480))
    assert (right.cx, right.distortion[0]) == pytest.approx((334.557, -0.169164), rel=1e-5)


@pytest.mark.parametrize(
    "camera",
    [CAMERA, Camera(512, 512, 190, 191, 255, 256, (1e-5, 0, 0, 0), "fisheye"), Camera(64, 48, 5, 5, 3, 2, (0.1,) * 8)],
)
def test_what_we_write_reads_back(tmp_path, camera):
    write_camera(camera, tmp_path / "out.yaml", "front")
    assert Camera.load(tmp_path / "out.yaml") == camera


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a calibration"),
        (b"\x89PNG\x00\x01", "not a calibration"),
        ("- 1\n- 2", "not a calibration"),
        (ROS.replace("  cols", "   cols"), "near line 5"),
        ("name: robot", "has no 'camera_matrix'"),
        ("[" * 1000, "not a calibration"),
        (ROS.replace("[500,", "[0,"), "uncalibrated"),
        (ROS.replace("[500,", "[nan,"), "fx is nan"),
        (ROS.replace("plumb_bob", "fov"), "'fov' is not supported"),
        ("cam0: {camera_model: omni, intrinsics: [1, 9, 9, 5, 5]}", "'omni' is not supported"),
        (" " * (MAX_BYTES + 1), "4 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named(load, text, message):
    with pytest.raises(InputError, match=rf"camera\.yaml.*{message}"):
        load(text)


def test_a_tag_runs_no_code(load, tmp_path):
    assert load(ROS + f"extra: !!python/object/apply:os.mkdir ['{tmp_path}/ran']\n") == CAMERA
    assert not (tmp_path / "ran").exists()
