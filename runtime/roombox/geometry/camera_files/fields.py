"""From a parsed calibration file to the entries of each camera in it."""

from __future__ import annotations

import re
from collections import ChainMap
from dataclasses import dataclass
from typing import Any

from roombox.errors import InputError
from roombox.geometry.camera_files import names
from roombox.geometry.camera_files.names import plain
from roombox.geometry.camera_files.syntax import MAX_VALUES, TOO_MANY_VALUES
from roombox.small_files import excerpt

Place = tuple[str, ...]
Section = dict[str, list[str]]
Sections = dict[Place, Section]
"""Each entry's words, by its plain name, under the names of the sections around it."""

_DEEPEST = 16
_CHARACTERS_A_VALUE = 32
_LONGEST_WORD = 255
_SIDED = re.compile(rf"(left|right|)({'|'.join((*names.MATRIX, *names.DISTORTION))})(left|right|[lr\d]|)(fe|)")
_ZED_SECTION = re.compile(rf"(left|right|)cam({'|'.join(names.ZED_SIZES)})")


@dataclass(frozen=True)
class Fields:
    """One camera's entries, and then those of the sections around it."""

    name: str
    entries: ChainMap[str, list[str]]
    others: list[Section]
    """The file's sections that hold no camera."""

    def find(self, candidates: tuple[str, ...]) -> str | None:
        return next((name for section in self.entries.maps for name in candidates if name in section), None)

    def need(self, candidates: tuple[str, ...]) -> str:
        name = self.find(candidates)
        if name is None:
            raise InputError(f"it has no {candidates[0]!r}: give the whole calibration")
        return name

    def numbers(self, name: str, *counts: int) -> list[float]:
        """There must be as many as one of `counts`, if any are given."""
        words = self.entries[self.need((name,))]
        try:
            numbers = [float(word) for word in words]
        except ValueError:
            raise InputError(f"{name} holds {excerpt(' '.join(words))!r}: give numbers, such as 1234.5") from None
        if counts and len(numbers) not in counts:
            raise InputError(f"{name} has {len(numbers)} numbers: it needs {counts[0]}")
        return numbers

    def number(self, candidates: tuple[str, ...]) -> float:
        return self.numbers(self.need(candidates), 1)[0]

    @property
    def zed_mode(self) -> str | None:
        match = _ZED_SECTION.fullmatch(self.name)
        return match[2] if match else None


def sections_of(tree: Any) -> Sections:
    sections: Sections = {}
    for path, words in _leaves(tree):
        *around, name = [part for part in path if part] or names.MATRIX[:1]
        place = tuple(part for part in around if part not in names.PARTS)
        sections.setdefault(place, {})[_full_name(around[-1] if around else "", name, words)] = words
    for place, section in list(sections.items()):
        _split_sides(sections, place, section)
        _complete_zed(sections, place, section)
    return sections


def cameras_in(sections: Sections) -> list[Fields]:
    """The left or colour camera comes first, then the right one, and then the rest by their numbers."""

    def order(place: Place) -> tuple[int, int]:
        name = "".join(place)
        side = 0 if re.search(r"left|colou?r|rgb", name) else 1 if "right" in name else 2
        return side, int(number[1]) if (number := re.search(r"(\d{1,9})$", name)) else -1

    others = [section for section in sections.values() if not _holds_camera(section)]
    cameras = []
    for place in sorted((place for place in sections if _holds_camera(sections[place])), key=order):
        around = [sections[place[:depth]] for depth in range(len(place), -1, -1) if place[:depth] in sections]
        cameras.append(Fields("".join(place), ChainMap(*around), others))
    return cameras


def _full_name(around: str, name: str, words: list[str]) -> str:
    """A name that says as much without the section around it."""
    if name == "distortion" and re.fullmatch(r"(?i)[a-z][\w.-]{3,}", "".join(words)):
        return "distortionmodel"
    if around in names.DISTORTION:
        known = names.COEFFICIENT.fullmatch(name) or name.startswith("dist") or name in names.MODEL_FLAGS
        return name if known or name in names.DISTORTION else f"distortion{name}"
    return f"camera{name}" if around in names.PARTS and name in ("model", "type", "matrix") else name


def _holds_camera(section: Section) -> bool:
    # Any tool may have a setting called k or m.
    has_matrix = any(name in section and (len(name) > 1 or len(section[name]) > 1) for name in names.MATRIX)
    return has_matrix or any(name in section for name in (*names.FX, *names.NERF))


def _leaves(tree: Any) -> list[tuple[Place, list[str]]]:
    """Nested lists are flattened. The work is counted, since aliases let a small file stand for a huge tree."""
    leaves, values = [], 0

    def words_of(text: str) -> list[str]:
        nonlocal values
        words = text.split()
        values += max(1, len(words), len(text) // _CHARACTERS_A_VALUE)
        if values > MAX_VALUES:
            raise InputError(TOO_MANY_VALUES)
        return [word[:_LONGEST_WORD] for word in words]

    def gather(node: Any, path: Place, words: list[str], depth: int) -> None:
        if max(depth, len(path)) > _DEEPEST:
            raise InputError(f"it is not a calibration file: its entries are nested over {_DEEPEST} deep")
        own = words_of("" if isinstance(node, dict | list) else "null" if node in (None, "", "~") else str(node))
        if isinstance(node, dict):
            # What YAML merges in with << gives way to the section's own entries.
            for key in sorted(node, key=lambda key: key != "<<"):
                name = "".join(words_of(key))[:_LONGEST_WORD]
                if name not in ("rows", "cols", "dt", "type_id") or "data" not in node:
                    # ORB-SLAM writes Camera.fx, and RealSense rectified.0.fx.
                    parts = () if name == "data" else map(plain, name.rsplit(".", 1))
                    add(node[key], (*path, *parts), depth + 1)
        elif isinstance(node, list):
            for index, item in enumerate(node):
                gather(item, (*path, str(index)) if isinstance(item, dict) else path, words, depth + 1)
        else:
            words += own

    def add(node: Any, path: Place, depth: int) -> None:
        words: list[str] = []
        gather(node, path, words, depth)
        # A null is as good as no entry, but a missing coefficient must not pass for zero.
        unset = words == ["null"] and not names.COEFFICIENT.fullmatch(path[-1] if path else "")
        if (words or node == []) and not unset:
            leaves.append((path, words))

    add(tree, (), 0)
    return leaves


def _split_sides(sections: Sections, place: Place, section: Section) -> None:
    """M1 and D1, or K_LEFT and D_LEFT_FE, get a section of their own."""
    matches = (_SIDED.fullmatch(name) for name, words in section.items() if len(words) > 1)
    sided = [match for match in matches if match and (match[1] or match[3])]
    if any(match[2] in names.MATRIX for match in sided):
        for match in sided:
            side = match[1] or {"l": "left", "r": "right"}.get(match[3], match[3])
            own = sections.setdefault((*place, side), {})
            own[match[2]] = section.pop(match[0])
            if match[4]:
                own["distortionmodel"] = ["fisheye"]


def _complete_zed(sections: Sections, place: Place, section: Section) -> None:
    """The size is in the section's name. Stereolabs' tools write k1 to k4 alone for a fisheye."""
    if len(place) == 1 and (match := _ZED_SECTION.fullmatch(place[0])):
        section.setdefault("size", [str(side) for side in names.ZED_SIZES[match[2]]])
        if lens := sections.get((f"{match[1]}disto",)):
            for name in ("k1", "k2", "k3", "k4", "p1", "p2"):
                section.pop(name, None)
            section |= lens
        if "k4" in section and "p1" not in section:
            section["distortionmodel"] = ["fisheye"]
