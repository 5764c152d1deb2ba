"""A calibration file's bytes as dictionaries, lists and words. Nothing in a file builds an object or runs code."""

import io
import json
import re
import zipfile
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from roombox.errors import InputError
from roombox.geometry.camera_files.colmap import colmap_camera, parse_colmap_binary
from roombox.small_files import excerpt

MAX_VALUES = 200_000
TOO_MANY_VALUES = f"a calibration may hold {MAX_VALUES:,} values at most, counting what each YAML alias repeats"
_LARGEST_ARRAY_BYTES = 1024
_REALSENSE_HEADING = re.compile(r'(?:Motion )?(?:In|Ex)trinsic (?:of|from) "[\w ]{1,40}"')


def parse(data: bytes) -> Any:
    """The syntax is told from the contents."""
    try:
        if data.startswith(b"PK\3\4"):
            return _parse_npz(data)
        if data.startswith(b"\x93NUMPY"):
            return _parse_npy(data)
        if re.match(rb"(?s)...\0{5}.{5}\0{3}..\0{6}..\0{6}", data):  # A count, an id, a model, a width and a height.
            return parse_colmap_binary(data)
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
        return _parse_text("\n".join(text.replace("\N{NO-BREAK SPACE}", " ").splitlines()))
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        place = f" near line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"it is damaged{place} or not a calibration file ({excerpt(error.problem)})") from None
    except Exception as error:  # The parsers fail on bad bytes with a dozen unrelated types.
        raise InputError(f"it is damaged or not a calibration file ({excerpt(error)})") from None


def _parse_text(text: str) -> Any:
    if "\0" in text:
        raise InputError("it is not a calibration file that roombox reads: unpack an archive, or save a pickle as .npz")
    if text.lstrip().startswith("<"):
        if "<!ENTITY" in text:
            raise InputError("it declares XML entities, which no calibration needs: write them out")
        return _from_xml(ElementTree.fromstring(text.lstrip()))
    with suppress(json.JSONDecodeError):
        return json.loads(text)
    if _REALSENSE_HEADING.search(text) or not re.search(r"(?m)^[^#;=\n]*:", text):
        return _parse_lines(text)
    # OpenCV's first line is not YAML, and it needs no space after a colon.
    text = re.sub(r"(?m)^( *[\w.]+:)(?=[^\s/])", r"\1 ", re.sub(r"%YAML.*", "", text).expandtabs(2))
    # `ros2 topic echo` ends each message with a separator.
    return next(filter(None, yaml.load_all(text, _BoundedLoader)), None)


class _BoundedLoader(yaml.BaseLoader):
    """Stops at the limit, as a value takes a thousand times more memory here than in the file."""

    _values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise InputError(TOO_MANY_VALUES)
        return super().compose_node(parent, index)


def _from_xml(element: ElementTree.Element) -> Any:
    if len(element) and element[0].tag == "_":  # OpenCV's sequence.
        return [_from_xml(child) for child in element]
    return {child.tag: _from_xml(child) for child in element} if len(element) else element.text


def _parse_npz(data: bytes) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            # Larger arrays are the board's corners, or maps. Other compressions unpack without a bound.
            small = member.file_size <= _LARGEST_ARRAY_BYTES
            if small and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with archive.open(member) as file:
                    array = _parse_npy(file.read(_LARGEST_ARRAY_BYTES))
            else:
                array = "a large array"
            arrays[member.filename.removesuffix(".npy")] = array
    return arrays


def _parse_npy(data: bytes) -> Any:
    """np.load would first reserve whatever shape the header claims."""
    file, npy = io.BytesIO(data), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, by_columns, dtype = read_header(file)
    if dtype.kind not in "biufU" or not dtype.itemsize:
        return "pickled or other objects"
    return np.frombuffer(file.read(), dtype).reshape(shape, order="F" if by_columns else "C").ravel().tolist()


def _parse_lines(text: str) -> Any:
    """Sections of names and numbers: ost.txt, ZED's .conf, rs-enumerate-devices, cameras.txt, or one bare matrix."""
    section: dict[str, Any] = {}
    sections, name = {"": section}, ""
    for count, whole_line in enumerate(text.split("\n")):
        if count > MAX_VALUES:
            raise InputError(TOO_MANY_VALUES)
        line = whole_line.partition("#")[0].strip()
        words = _words(line)
        if not words or line.startswith(";"):
            continue
        if re.fullmatch(r"\[[^\[\],]+\]", line) and not _is_number(words[0]):
            section, name = sections.setdefault(line, {}), ""
        elif heading := _REALSENSE_HEADING.match(line):
            section, name = sections.setdefault(f"{heading[0]} at line {count}", {}), ""
        elif re.match(r"\d+\s+[A-Z_]{3,}\s", line):
            sections[f"camera {words[0]}"] = colmap_camera(words[1], words[2:])
        elif _is_number(words[0]):
            section.setdefault(name, []).extend(words)
        else:
            name, *value = re.split("[=:]", line, maxsplit=1)
            section.pop(name, None)  # A stereo ost.txt gives [image] twice.
            if value:  # ZED's tools write a decimal comma where the locale has one.
                section[name] = _words(re.sub(r"^(\s*-?\d+),(?=[\deE+-]+$)", r"\1.", value[0]))
    for each in sections.values():
        if "[image]" in sections and "camera matrix" in each and "distortion" not in each:
            raise InputError("it is damaged: the numbers of its distortion are missing")
        # ost.txt names no model, but the ROS calibrator writes four coefficients only for a fisheye.
        if "projection" in each and len(each.get("distortion", ())) == 4:
            each["distortion_model"] = "equidistant"
    return next(iter(section.values())) if len(sections) == len(section) == 1 and "=" not in text else sections


def _words(line: str) -> list[str]:
    # A spreadsheet's decimal commas are in quotes, or between semicolons or tabs.
    line = re.sub(r'"(-?\d+),(\d+)"', r"\1.\2", line)
    if re.search(r"\d[;\t][-\d]", line) and "." not in line:
        line = line.replace(",", ".")
    return re.findall(r"""[^\s,;\[\]"']+""", line)


def _is_number(word: str) -> bool:
    return re.match(r"(?i)[-+]?(\.?\d|nan$|inf$)", word) is not None
