"""A calibration's lens model and coefficients. What cannot be told for sure is refused, never dropped or guessed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from roombox.errors import InputError
from roombox.geometry.camera import LensModel
from roombox.geometry.camera_files import names
from roombox.geometry.camera_files.fields import Fields
from roombox.geometry.camera_files.names import plain
from roombox.small_files import excerpt

_PINHOLE_ORDER = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4")
_LIKE_DISTORTION = re.compile(r"^dist(?!ance)|(?<!un)distor|coef|radial|tangential|^(cam)?[dk]\d$|^omega$")
_MORE_TERMS = re.compile(r"radial|tangential|^distortion(?!model|type)")
_NOT_DISTORTION = re.compile(r"quat|rot|orient|^q|roi|colou?r|std|err|intrinsics")
_NAME_THE_MODEL = "add `distortion_model: equidistant` for a fisheye, or else `distortion_model: plumb_bob`"


def stated_model(fields: Fields) -> str:
    """The most telling of the plain names that the file gives to the model; empty if it gives none."""
    stated = {key: _model_name(fields, key) for key in names.MODEL if fields.entries.get(key)}
    for key, model in names.MODEL_FLAGS.items():
        # Beside a model_type, VINS's `fisheye` only turns on a mask.
        if key in fields.entries and not (key == "fisheye" and "modeltype" in stated):
            on = "".join(fields.entries[key]).lower() in ("true", "yes", "on") or _any_nonzero(fields.entries[key])
            if on or model == "fisheye":
                stated[key] = model if on else "perspective"
    brown, fisheyes, pinholes = (
        [name for name in stated.values() if name in kind] for kind in (names.BROWN, names.FISHEYES, names.PINHOLES)
    )
    for key, name in stated.items():
        # Beside a lens model, `camera_model` or `model` may be the product's name.
        product = (brown or fisheyes) and key in ("cameramodel", "model") and not names.OTHER_MODELS.search(name)
        if not product:
            _check_supported(name)
    if brown and fisheyes:
        raise InputError(f"it names two lens models, {brown[0]} and {fisheyes[0]}: remove the wrong one")
    return [*fisheyes, *brown, *pinholes, ""][0]


def coefficients_in(fields: Fields, model: str) -> tuple[list[float], str]:
    """In OpenCV's order, with the model's name as far as it is now known."""
    if model == "rectified":
        return [], model
    key = fields.find(names.DISTORTION)
    listed = fields.numbers(key) if key else []
    # P1 and P2 are also OpenCV's projection matrices.
    singles = [name for name, words in fields.entries.items() if names.COEFFICIENT.fullmatch(name) and len(words) < 9]
    if singles and not any(listed):
        if rest := [name for name, words in fields.entries.items() if _MORE_TERMS.search(name) and _any_nonzero(words)]:
            raise InputError(f"{excerpt(rest[0])!r} may hold more distortion: give it as k1, k2, p1, p2 and so on")
        return _in_order({name: fields.number((name,)) for name in singles}, model), model or "plumb_bob"
    if key is None and model != "none":
        _check_none_is_overlooked(fields)
    # Kalibr's `pinhole` leaves the kind of distortion open.
    return listed, "" if model == "pinhole" and len(fields.entries.get("intrinsics", ())) == 4 else model


def lens_of(coefficients: Sequence[float], model_name: str) -> tuple[tuple[float, ...], LensModel]:
    name = plain(model_name)
    if name:
        _check_supported(name)
    elif len(coefficients) == 4 and any(coefficients):
        raise InputError(f"four distortion coefficients may be a fisheye's or a pinhole's: {_NAME_THE_MODEL}")
    fisheye = name in names.FISHEYES
    # Tools pad the list with zeros: to 5 for a fisheye, and to 14 for OpenCV's rational model.
    longest = 4 if fisheye else 12 if any(coefficients[8:]) else 8
    kept = coefficients if any(coefficients[longest:]) else coefficients[:longest]
    return tuple(kept), "fisheye" if fisheye else "pinhole"


def _model_name(fields: Fields, key: str) -> str:
    name = re.sub(r"^(rs2?)?distortion", "", plain("".join(fields.entries[key])))
    if "ppx" in fields.entries:
        return {str(number): each for number, each in enumerate(names.REALSENSE_MODELS)}.get(name, name)
    return name


def _check_supported(name: str) -> None:
    if name not in (*names.PINHOLES, *names.BROWN, *names.FISHEYES):
        raise InputError(
            f"the lens model {excerpt(name)!r} is not supported: "
            "calibrate as plumb_bob (radtan), rational_polynomial or equidistant"
        )


def _in_order(given: dict[str, float], model: str) -> list[float]:
    order: Sequence[str]
    if model in names.FISHEYES:
        # VINS counts from the term that is always 1.
        order = ("k2", "k3", "k4", "k5") if "k5" in given and "k1" not in given else ("k1", "k2", "k3", "k4")
    elif given.get("k4") and "k5" not in given:
        # In nerfstudio it multiplies the eighth power of the radius.
        raise InputError("k4 without k5 and k6 is no term of OpenCV's pinhole: name the model, if it is a fisheye")
    else:
        last = max((_PINHOLE_ORDER.index(name) for name in given if name in _PINHOLE_ORDER), default=0)
        order = _PINHOLE_ORDER[: next(count for count in (4, 5, 8, 12) if last < count)]
    if extra := [name for name, value in given.items() if value and name not in order]:
        raise InputError(f"{extra[0]} is not among this lens model's coefficients, which are {', '.join(order)}")
    return [given.get(name, 0.0) for name in order]


def _check_none_is_overlooked(fields: Fields) -> None:
    for section in (*fields.entries.maps, *fields.others):
        for name, words in section.items():
            as_long = len(words) in (4, 5, 8, 14) and not _NOT_DISTORTION.search(name)
            if (as_long or _LIKE_DISTORTION.search(name)) and _any_nonzero(words):
                raise InputError(
                    f"{excerpt(name)!r} may hold the lens's distortion: give that as `distortion_coefficients`, in "
                    "OpenCV's order, or add `distortion_model: none` if there is none"
                )


def _any_nonzero(words: list[str]) -> bool:
    return any(re.match(r"[-+0.,]*[1-9]", word) for word in words)
