"""Each tool's file, laid out as its writer does it, gives the camera that went into it."""

import io
import json
import math
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

from roombox import Camera, InputError

IDEAL = Camera(640, 480, 500, 501, 318.25, 241.75)
BROWN = replace(IDEAL, distortion=(-0.25, 0.05, 0.001, 0.002, 0.01))
SHORT = replace(IDEAL, distortion=BROWN.distortion[:4])
RATIONAL = replace(IDEAL, distortion=(*BROWN.distortion, 0.1, 0.2, 0.3))
FISHEYE = replace(IDEAL, distortion=(0.02, -0.01, 0.003, -0.004), model="fisheye")

SIZE = {"width": 640, "height": 480}
PARTS = {"fx": 500, "fy": 501, "cx": 318.25, "cy": 241.75}
HALVES = {"w": 640.0, "h": 480.0, "fl_x": 500, "fl_y": 501, "cx": 318.75, "cy": 242.25}
NESTED = SIZE | {"camera_matrix": IDEAL.matrix.tolist()}
REALSENSE = SIZE | {"fx": 500, "fy": 501, "ppx": 318.25, "ppy": 241.75}
ROWS = "500 0 318.25\n0 501 241.75\n0 0 1\n"


def named(camera, names=None):
    names = names or ("k1 k2 k3 k4" if camera.model == "fisheye" else "k1 k2 p1 p2 k3 k4 k5 k6")
    return dict(zip(names.split(), camera.distortion, strict=False))


def lines(entries, prefix="", between=": "):
    return "".join(f"{prefix}{name}{between}{value}\n" for name, value in entries.items())


def ost(camera):
    lens = " ".join(map(str, camera.distortion))
    return (
        f"# oST version 5.0 parameters\n\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[narrow_stereo]\n\ncamera matrix\n"
        f"{ROWS}\ndistortion\n{lens}\n\nrectification\n1 0 0\n0 1 0\n0 0 1\n\n"
        "projection\n400 0 320 0\n0 400 240 0\n0 0 1 0\n"
    )


def orb_slam(camera, kind, prefix):
    # OpenCV reads Viewer.PointSize:2, which is not YAML.
    rest = lines(SIZE | kind, "Camera.") + "Camera.RGB: 1\nViewer.PointSize:2\nViewer.ViewpointF: 500\n"
    return "%YAML:1.0\n\n#------\n" + lines(PARTS | named(camera), prefix) + rest


def vins(model, **sections):
    settings = {"model_type": model, "image_width": 640, "image_height": 480, "min_dist": 30, "fisheye": 1}
    return "%YAML:1.0\n---\n" + yaml.safe_dump(settings | sections)


def saved(save, *arrays, **named_arrays):
    save(file := io.BytesIO(), *arrays, **named_arrays)
    return file.getvalue()


def colmap_binary(*cameras):
    records = (struct.pack(f"<IiQQ{len(values)}d", id, model, 640, 480, *values) for id, model, values in cameras)
    return struct.pack("<Q", len(cameras)) + b"".join(records)


FILES = {
    "nested json": (NESTED | {"dist_coeff": [BROWN.distortion]}, BROWN),
    "nested yaml": (yaml.safe_dump(NESTED | {"dist": [[value] for value in BROWN.distortion]}), BROWN),
    "python tuples": (yaml.dump({"size": (640, 480), "K": IDEAL.matrix.tolist(), "D": BROWN.distortion}), BROWN),
    "sections": ({"camera": {"intrinsics": PARTS, "distortion": named(BROWN), "resolution": "640x480"}}, BROWN),
    "a wrapper": ({"board": {"width": 9, "height": 6}, "front": NESTED | {"dist": BROWN.distortion}}, BROWN),
    "an alias": ("a: &a [0, 0, 0, 0, 0]\nD: *a\n" + lines(NESTED), replace(IDEAL, distortion=(0,) * 5)),
    "a merge": (f"a: &a {SIZE | {'fy': 1}}\ncam0:\n{lines(PARTS, '  ')}  <<: *a\n", IDEAL),
    "dist_matrix": (NESTED | {"dist_matrix": BROWN.distortion}, BROWN),
    "padded to 14": (NESTED | {"D": [*RATIONAL.distortion, *[0] * 6]}, RATIONAL),
    "ros fisheye": (NESTED | {"camera_model": "fisheye", "distortion_coefficients": FISHEYE.distortion}, FISHEYE),
    "opencv fisheye": (NESTED | {"fisheye_model": 1, "distortion_coefficients": FISHEYE.distortion}, FISHEYE),
    "opencv pinhole": (NESTED | {"fisheye_model": 0, "distortion_coefficients": SHORT.distortion}, SHORT),
    "a product": (NESTED | {"camera_model": "C920", "distortion_model": "plumb_bob", "D": BROWN.distortion}, BROWN),
    "ost": (ost(BROWN), BROWN),
    "ost rational": (ost(RATIONAL), RATIONAL),
    "ost fisheye": (ost(FISHEYE), FISHEYE),
    "orb-slam2": (orb_slam(BROWN, {}, "Camera."), BROWN),
    "orb-slam3": (orb_slam(SHORT, {"type": '"PinHole"'}, "Camera1."), SHORT),
    "orb-slam3 fisheye": (orb_slam(FISHEYE, {"type": '"KannalaBrandt8"'}, "Camera1."), FISHEYE),
    "orb-slam3 rectified": (orb_slam(BROWN, {"type": '"Rectified"'}, "Camera1."), IDEAL),
    "vins": (vins("PINHOLE", distortion_parameters=named(SHORT), projection_parameters=PARTS), SHORT),
    "vins full": (vins("PINHOLE_FULL", distortion_parameters=named(RATIONAL), projection_parameters=PARTS), RATIONAL),
    "vins fisheye": (
        vins(
            "KANNALA_BRANDT",
            projection_parameters={"mu": 500, "mv": 501, "u0": 318.25, "v0": 241.75} | named(FISHEYE, "k2 k3 k4 k5"),
        ),
        FISHEYE,
    ),
    "euroc": (
        "camera_model: pinhole\nresolution: [640, 480]\nintrinsics: [500, 501, 318.25, 241.75] #fu, fv, cu, cv\n"
        f"distortion_model: radial-tangential\ndistortion_coefficients: {list(SHORT.distortion)}\n",
        SHORT,
    ),
    "npz": (
        saved(
            np.savez_compressed,
            mtx=IDEAL.matrix,
            dist=[BROWN.distortion],
            image_size=(640, 480),
            rvecs=np.ones((99, 3, 1)),
            corners=np.array([[1], [1, 2]], dtype=object),
        ),
        BROWN,
    ),
    "npz fisheye": (saved(np.savez, K=IDEAL.matrix, D=FISHEYE.distortion, DIM=(640, 480), model="fisheye"), FISHEYE),
    "colmap pinhole": ("# Camera list:\n#   CAMERA_ID, MODEL\n7 PINHOLE 640 480 500 501 318.75 242.25\n", IDEAL),
    "colmap radial": (
        "1 SIMPLE_RADIAL 640 480 500 318.75 242.25 -0.25\n",
        replace(IDEAL, fy=500, distortion=(-0.25, 0, 0, 0)),
    ),
    "colmap radial fisheye": (
        "1 RADIAL_FISHEYE 640 480 500 318.75 242.25 0.02 -0.01\n",
        replace(FISHEYE, fy=500, distortion=(0.02, -0.01, 0, 0)),
    ),
    "colmap full": ("1 FULL_OPENCV 640 480 500 501 318.75 242.25 -0.25 0.05 0.001 0.002 0.01 0.1 0.2 0.3", RATIONAL),
    "colmap binary": (
        colmap_binary((2, 0, (9, 9, 9)), (1, 5, (500, 501, 318.75, 242.25, *FISHEYE.distortion))),
        FISHEYE,
    ),
    "nerfstudio": (HALVES | named(SHORT) | {"camera_model": "OPENCV", "frames": [{"file_path": "a.jpg"}]}, SHORT),
    "nerfstudio by frame": ({"camera_model": "OPENCV_FISHEYE", "frames": [HALVES | named(FISHEYE)] * 2}, FISHEYE),
    "instant-ngp": (
        HALVES | named(BROWN) | {"k4": 0, "is_fisheye": False},
        replace(RATIONAL, distortion=(*BROWN.distortion, 0, 0, 0)),
    ),
    "instant-ngp fisheye": (HALVES | named(FISHEYE) | {"p1": 0, "p2": 0, "is_fisheye": True}, FISHEYE),
    "realsense": (REALSENSE | {"model": "distortion.inverse_brown_conrady", "coeffs": BROWN.distortion}, BROWN),
    "realsense t265": (REALSENSE | {"model": 5, "coeffs": [*FISHEYE.distortion, 0]}, FISHEYE),
    "open3d": (SIZE | {"intrinsic_matrix": IDEAL.matrix.T.ravel().tolist()}, IDEAL),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_its_camera(load, name):
    contents, camera = FILES[name]
    assert load(contents) == camera


@pytest.mark.parametrize(
    "contents",
    [
        ROWS,
        ROWS.replace(" ", ", "),
        ROWS.replace(" ", ";").replace(".", ","),
        '"500,0",0,"318,25"\n0,501,"241,75"\n0,0,"1,0"',
        "My camera\n" + ROWS,
        str(IDEAL.matrix),
        json.dumps(IDEAL.matrix.tolist()),
        ROWS.replace("\n", " 0\n") + "0 0 0 1",
        saved(np.save, np.asfortranarray(IDEAL.matrix)),
    ],
    ids=["text", "csv", "decimal commas", "quoted", "title", "printed", "json", "4x4", "npy"],
)
def test_a_bare_matrix_needs_its_size(load, contents):
    assert load(contents, size=(640, 480)) == IDEAL
    with pytest.raises(InputError, match="--camera-size"):
        load(contents)


@pytest.mark.parametrize("centre", [(319.5, 239.5), (320, 240)])
def test_a_principal_point_at_the_very_centre_gives_the_size(load, centre):
    text = "525 0 {}\n0 525 {}\n0 0 1".format(*centre)
    assert load(text) == Camera(640, 480, 525, 525, *centre)
    assert load(text, size=(640, 400)).size == (640, 400)


def test_a_field_of_view_alone(load):
    camera = load({"camera_angle_x": 2 * math.atan(0.5), "frames": []}, size=(800, 600))
    assert camera.intrinsics == pytest.approx((800, 800, 399.5, 299.5))


def test_halves_put_the_axis_through_the_middle_of_the_picture(load):
    rays = load("1 SIMPLE_PINHOLE 640 480 500 320 240").rays(np.array([[0, 0], [639, 479]]))
    np.testing.assert_allclose(rays[0, :2], -rays[1, :2])


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_opencv_pairs_by_side(tmp_path, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"pair{suffix}"), cv2.FILE_STORAGE_WRITE)
    matrices = {"K_RIGHT": IDEAL.matrix, "D_RIGHT_FE": FISHEYE.distortion, "Size": (640, 480)}
    for name, matrix in (matrices | {"K_LEFT": IDEAL.matrix, "D_LEFT": BROWN.distortion}).items():
        storage.write(name, np.array([matrix], dtype=float).squeeze())
    storage.release()
    assert (Camera.load(path), Camera.load(path, 1)) == (BROWN, FISHEYE)
    with pytest.raises(InputError, match="no camera 2: choose one of 0, 1"):
        Camera.load(path, 2)


def test_a_zed_is_read_at_the_size_that_it_captures(load):
    sections = {
        "RIGHT_CAM_HD": PARTS | {"fx": 702},
        "LEFT_CAM_HD": PARTS | {"fx": "701,5"} | named(BROWN),
        "LEFT_CAM_2K": PARTS | {"fx": 1400} | named(FISHEYE),
        "STEREO": {"Baseline": 120},
    }
    text = "".join(f"[{name}]\n{lines(entries, between='=')}\n" for name, entries in sections.items())
    assert load(text, size=(1280, 720)) == replace(BROWN, width=1280, height=720, fx=701.5)
    assert load(text, index=1, size=(1280, 720)).fx == 702
    assert load(text, size=(2208, 1242)) == replace(FISHEYE, width=2208, height=1242, fx=1400)
    finer = text + "[LEFT_DISTO]\n" + lines(named(RATIONAL), between=" = ")
    assert load(finer, size=(1280, 720)).distortion == RATIONAL.distortion
    for size in (None, (1920, 1080)):
        with pytest.raises(InputError, match=r"1280x720, 2208x1242.*--camera-size"):
            load(text, size=size)


def test_a_realsense_listing_gives_the_colour_camera_first(load):
    def stream(name, width, fx):
        values = {"Width": width, "Height": 480, "PPX": 318.25, "PPY": 241.75, "Fx": fx, "Fy": 501}
        values |= {"Distortion": "Inverse Brown Conrady", "Coeffs": "  \t".join(map(str, BROWN.distortion))}
        entries = lines(values | {"FOV (deg)": "70.3 x 43.2"}, "  ", ":  \t")
        return f' Intrinsic of "{name}" / {width}x480 / {{YUYV/RGB8}}\n{entries}\n'

    text = "Device info: \n    Name   : \tIntel RealSense D455\n\nIntrinsic Parameters:\n\n"
    text += stream("Infrared", 640, 380) + stream("Color", 848, 420) + stream("Color", 640, 500)
    text += 'Extrinsic from "Color"\t  To \t  "Depth" :\n Rotation Matrix:\n 1 0 0\n 0 1 0\n 0 0 1\n'
    assert load(text, size=(640, 480)) == BROWN
    assert load(text, index=1, size=(640, 480)).fx == 380


def test_the_realsense_viewers_export(load):
    modes = [REALSENSE | {"width": 1280, "height": 720}, REALSENSE, dict.fromkeys(REALSENSE, 0)]
    entries = {f"rectified.{i}.{name}": str(value) for i, mode in enumerate(modes) for name, value in mode.items()}
    assert load(entries | {"baseline": "-50.1", "intrinsic_left.x.x": "0.5"}, size=(640, 480)) == IDEAL


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (NESTED | {"D": FISHEYE.distortion}, "a fisheye's or a pinhole's"),
        (SIZE | {"intrinsics": [9, 9, 5, 5], "camera_model": "pinhole", "D": SHORT.distortion}, "a fisheye's or"),
        (NESTED | {"camera_model": "fisheye", "distortion_model": "plumb_bob"}, "two lens models"),
        (NESTED | {"camera_model": "omnidirectional", "distortion_model": "radtan"}, "'omnidirectional' is not"),
        (NESTED | {"model": "mystery"}, "'mystery' is not supported"),
        (NESTED | {"distortion": {"type": "fov", "data": [0.9]}}, "'fov' is not supported"),
        (NESTED | {"xi": 1.2, "D": BROWN.distortion}, "'omni' is not supported"),
        (NESTED | {"objektiv": BROWN.distortion}, "'objektiv' may hold the lens's distortion"),
        (NESTED | {"radial_distortion": [-0.2, 0.1]}, "'radialdistortion' may hold"),
        (NESTED | {"optics": {"k1": -0.2}}, "'k1' may hold"),
        (NESTED | {"distortion": {"radial": [-0.2, 0.1]}}, "'distortionradial' may hold"),
        (NESTED | {"distortion": {"k": [-0.2, 0.1, 0], "p": [0, 0]}}, "'distortionk' may hold"),
        (NESTED | {"k1": -0.2, "tangential": [0.01, 0]}, "'tangential' may hold more"),
        (NESTED | {"k0": 0.1, "k1": 0.2}, "k0 is not among"),
        (NESTED | {"k1": "abc"}, "k1 holds 'abc'"),
        (HALVES | {"k1": None, "k2": 0.1}, "k1 holds 'null'"),
        (NESTED | {"distortion_model": "plumb_bob", "D": [None, 0.1, 0, 0, 0]}, "d holds 'null 0.1"),
        (saved(np.savez, K=IDEAL.matrix, dist=np.array([0.1, None])), "dist holds 'pickled"),
        (HALVES | named(FISHEYE), "k4 without k5"),
        (HALVES | named(SHORT) | {"is_fisheye": True}, "p1 is not among"),
        (HALVES | {"camera_model": "EQUIRECTANGULAR"}, "'equirectangular' is not supported"),
        (HALVES | {"latlong": True}, "'latlong' is not supported"),
        (REALSENSE | {"model": "distortion.ftheta", "coeffs": [0.9, 0, 0, 0, 0]}, "'ftheta' is not supported"),
        (vins("MEI", projection_parameters={"gamma1": 900}), "'mei' is not supported"),
        ("1 FOV 640 480 500 500 320 240 0.9", "'fov' is not supported"),
        (colmap_binary((1, 10, range(1, 13))), "'thinprismfisheye' is not supported"),
        ("1 OPENCV 640 480 500 500 320 240 0.1", "OPENCV needs w, h, fl_x"),
        (SIZE | {"K": [500, 318, 0, 242, 501, 0, 0, 0, 1]}, "a camera matrix is fx 0 cx"),
        ("525,0; 0.0; 319.5\n0,0; 525.0; 239.5\n0,0; 0.0; 1.0", "a camera matrix is fx 0 cx"),
        (NESTED | {"width": 9, "height": 6}, "far outside a picture of 9x6"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_is_unsure_is_named_and_not_called_damaged(load, contents, message):
    with pytest.raises(InputError, match=message) as caught:
        load(contents)
    assert "is damaged" not in str(caught.value)


def test_an_ost_file_that_lost_its_distortion_is_damaged(load):
    with pytest.raises(InputError, match="damaged"):
        load(ost(BROWN).partition("distortion")[0])


def test_a_file_may_say_that_there_is_no_distortion(load):
    assert load(NESTED | {"gains": [1, 2, 3, 4], "distortion_model": "none"}) == IDEAL
    assert load(NESTED | {"quaternion": [0, 0, 0, 1], "min_dist": 30, "distance": 2}) == IDEAL


@pytest.mark.parametrize("name", FILES)
def test_a_mangled_file_gives_a_camera_or_a_short_error(mangle, as_bytes, name):
    mangle(as_bytes(FILES[name][0]), Camera.load)
