"""The focal length that a photo's EXIF gives, where it can still be believed."""

from __future__ import annotations

import math

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.Image import Image

_FILM_DIAGONAL = math.hypot(36, 24)
_MILLIMETRES_BY_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}
_FOCALS = (0.25, 6.0)
"""In units of the picture's longer side: 9 to 216 mm on film."""
_SENSOR_WIDTHS = (21.0, 37.0)
"""Millimetres, APS-C to full frame. Editors shrink a photo and keep its sensor's resolution, which gives less."""
_LONGEST_SHAPE = 2.4
"""A longer picture is a swept panorama."""
_MOST_ZOOM = 1.1
"""Some makers count digital zoom in the focal length and some do not."""


def focal_length(picture: Image) -> float | None:
    """In the picture's pixels."""
    try:
        tags = picture.getexif().get_ifd(IFD.Exif)
    except Exception:  # Editors damage EXIF in many ways, and the pixels are still good.
        return None

    def number(tag: int) -> float:
        try:
            value = float(tags.get(tag, 0))
        except (TypeError, ValueError):
            return 0.0
        return value if 0 < value < 1e9 else 0.0

    # Sorted, since a picture may have been turned with or without its tags.
    short, long = sorted(picture.size)
    taken_short, taken_long = sorted((number(Tag.ExifImageWidth), number(Tag.ExifImageHeight)))
    if not taken_short:
        taken_short, taken_long = short, long
    if taken_long > _LONGEST_SHAPE * taken_short or number(Tag.DigitalZoomRatio) > _MOST_ZOOM:
        return None
    if abs(short - taken_short * long / taken_long) <= 1 + 0.01 * short:
        scale = long / taken_long
    elif long <= taken_long and short <= taken_short and {short, long} & {taken_short, taken_long}:
        scale = 1.0  # Trimmed along one side.
    else:
        return None  # Cropped, and perhaps resized too.

    if on_film := number(Tag.FocalLengthIn35mmFilm):
        focal = on_film / _FILM_DIAGONAL * _sensor_diagonal(taken_short, taken_long)
    else:
        unit = _MILLIMETRES_BY_UNIT.get(int(number(Tag.FocalPlaneResolutionUnit)) or 2, math.inf)
        per_millimetre = number(Tag.FocalPlaneXResolution) / unit
        if not _SENSOR_WIDTHS[0] * per_millimetre < taken_long < _SENSOR_WIDTHS[1] * per_millimetre:
            return None
        focal = number(Tag.FocalLength) * per_millimetre
    return scale * focal if _FOCALS[0] < scale * focal / long < _FOCALS[1] else None


def _sensor_diagonal(short: float, long: float) -> float:
    """In pixels. Sensors are 4:3 or 3:2; a square or 16:9 photo is cut from one, mostly a phone's 4:3."""
    if long > 1.55 * short:
        return long * 5 / 4
    return math.hypot(short, max(long, short * 4 / 3))
