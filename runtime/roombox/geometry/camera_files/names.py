"""What calibration tools call things, as `plain` spells it. Where a file has several of a kind, the first counts."""

import re


def plain(name: object) -> str:
    """Lower-case letters and digits alone, so that camera_matrix, cameraMatrix and `camera matrix` are one name."""
    return re.sub(r"[\W_]", "", str(name).lower())


def _names(text: str) -> tuple[str, ...]:
    return tuple(plain(name) for name in text.split())


MATRIX = _names("camera_matrix K M mtx cam_matrix cam_K intrinsic_matrix intrinsics intrinsic camera_intrinsics")
FX, FY = _names("fx fl_x mu fu gamma1"), _names("fy fl_y mv fv gamma2")
CX, CY = _names("cx ppx u0 cu"), _names("cy ppy v0 cv")
NERF = _names("fl_x camera_angle_x")
"""These mark a transforms.json, or COLMAP, whose pixel centres are at halves."""

WIDTH, HEIGHT = _names("image_width img_width width w cols"), _names("image_height img_height height h rows")
SIZE = _names("camera_resolution image_size resolution img_size frame_size size DIM")

DISTORTION = _names(
    "distortion_coefficients distortion_coefficient distortion_coeffs distortion_coeff distortion_coefs "
    "distortion_coef dist_coefficients dist_coefficient dist_coeffs dist_coeff dist_coefs dist_coef "
    "distortion_parameters distortion_params dist_params distortion_matrix dist_matrix camera_distortion "
    "distortion dist D D1 kc coeffs"
)
COEFFICIENT = re.compile(r"[kps]\d")
MODEL = _names("distortion_model distortion_type dist_model lens_model camera_model model_type camera_type model")
MODEL_FLAGS = {
    **dict.fromkeys(_names("fisheye_model is_fisheye use_fisheye bFishEye fisheye"), "fisheye"),
    **{name: name for name in _names("latlong equirectangular orthographic")},
    "fthetap1": "ftheta",
    "xi": "omni",
}
"""Entries that name a model by being true, or not zero."""

PINHOLES = _names("pinhole perspective simple_pinhole rectified none")
"""These say nothing against a fisheye: Kalibr's is a `pinhole` with `equidistant` distortion."""
# RealSense's SDK projects with the same polynomial under its three names, but for the order of the two terms.
BROWN = _names(
    "plumb_bob rational_polynomial radtan radial-tangential opencv full_opencv simple_radial radial pinhole_full "
    "pinhole-radtan brown brown_conrady modified_brown_conrady inverse_brown_conrady"
)
FISHEYES = _names(
    "equidistant equi fisheye pinhole-equi opencv_fisheye simple_radial_fisheye radial_fisheye "
    "kannala_brandt kannala_brandt4 KannalaBrandt8 kb4"
)
OTHER_MODELS = re.compile(r"omni|fish|sphere|ucm|fov|theta|scaramuzza|division|equirect|latlong|ortho|^(mei|ds)$")
REALSENSE_MODELS = _names("none modified_brown_conrady inverse_brown_conrady ftheta brown_conrady kannala_brandt4")
"""In the order of rs2_distortion."""

PARTS = (*MATRIX, *DISTORTION, *SIZE, *_names("camera image stereo projection_parameters mirror_parameters <<"))
"""Sections whose entries belong to the camera around them."""

ZED_SIZES = {
    "2k": (2208, 1242),
    "fhd": (1920, 1080),
    "hd": (1280, 720),
    "vga": (672, 376),
    "fhd1200": (1920, 1200),
    "svga": (960, 600),
    "4k": (3840, 2160),
    "qhdplus": (3200, 1800),
}
