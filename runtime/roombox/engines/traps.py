"""The known ways in which an install goes wrong, on a Jetson above all, each with its fix."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from roombox.engines.machine import PIP_OPENCVS, TENSORRTS, Machine

_JETPACK_6_1 = (36, 4)


class Trap(NamedTuple):
    problem: str
    fix: str


def find_traps(machine: Machine) -> list[Trap]:
    return [*_anywhere(machine), *(_on_a_jetson(machine, machine.jetson_linux) if machine.jetson_linux else ())]


def _anywhere(machine: Machine) -> Iterator[Trap]:
    packages = machine.packages
    if {"onnxruntime", "onnxruntime-gpu"} <= packages.keys():
        yield Trap(
            "onnxruntime and onnxruntime-gpu are both installed, and they overwrite each other's files",
            "pip uninstall -y onnxruntime onnxruntime-gpu, then install only the one that you want",
        )
    if _major(machine, "numpy") >= 2 and (machine.jetson_linux or machine.ros in ("humble", "jazzy")):
        yield Trap(
            "numpy 2 is installed, but the system's OpenCV and cv_bridge are built for numpy 1",
            'pip install "numpy<2" "ml-dtypes<0.6"',
        )
    if machine.driver_cuda and _major(machine, "cuda-bindings") > machine.driver_cuda[0]:
        yield Trap(
            f"cuda-bindings {packages['cuda-bindings']} is newer than the driver's CUDA {machine.driver_cuda[0]}",
            f'pip install "cuda-bindings=={machine.driver_cuda[0]}.*"',
        )
    if packages.keys() & set(TENSORRTS) and "cuda-bindings" not in packages:
        yield Trap(
            "TensorRT is installed, but cuda-bindings, which roombox drives it with, is not",
            'pip install ".[tensorrt]" in roombox\'s folder',
        )
    driver = machine.driver_cuda[0] if machine.driver_cuda else None
    if driver == 12 and "tensorrt-cu13" in packages:
        yield Trap(
            "this TensorRT is made for CUDA 13, and the driver has CUDA 12",
            "pip uninstall -y tensorrt tensorrt-cu13 tensorrt-cu13-bindings tensorrt-cu13-libs"
            + ("" if machine.jetson_linux else ", then pip install --force-reinstall tensorrt-cu12"),
        )
    if _version(packages.get("numba")) >= (0, 61) and () < _version(packages.get("coverage")) < (7, 6, 1):
        yield Trap(
            f"numba, which stereo needs, fails to import beside coverage {packages['coverage']}",
            'pip install "coverage>=7.6.1"',
        )
    if () < _version(machine.opencv) < (4, 7):
        yield Trap(
            f"OpenCV {machine.opencv} cannot time out a stalled GStreamer pipeline, or stop a URL's decoder from "
            "holding frames back",
            "use JetPack's: sudo apt install nvidia-opencv, "
            "then export PYTHONPATH=/usr/lib/python3.10/dist-packages:$PYTHONPATH"
            if machine.jetson_linux
            else 'pip install "numpy<2" "opencv-python-headless>=4.8,<4.12", unless you need GStreamer',
        )


def _on_a_jetson(machine: Machine, release: tuple[int, int]) -> Iterator[Trap]:
    if release < _JETPACK_6_1:
        yield Trap("this JetPack's TensorRT is older than 10.3", "upgrade to JetPack 6.1 or later")
    if not machine.sees_system_packages:
        yield Trap(
            "this virtual environment hides JetPack's TensorRT and OpenCV",
            "make it again with python3 -m venv --system-site-packages",
        )
    elif not machine.packages.keys() & set(TENSORRTS):
        yield Trap("JetPack's TensorRT is not installed", "sudo apt install nvidia-jetpack")
    if shadowing := [name for name in PIP_OPENCVS if name in machine.packages]:
        yield Trap(
            "pip's OpenCV hides JetPack's, and has no GStreamer for CSI cameras",
            f"pip uninstall -y {' '.join(shadowing)}",
        )
    if machine.gpu_forbidden:
        yield Trap("this user may not open the GPU", "sudo usermod -aG video,render $USER, then log in again")
    fastest = max(machine.power_modes, key=_power_budget, default="")
    if machine.power_mode and 0 < _power_budget(machine.power_mode) < _power_budget(fastest):
        yield Trap(
            f"power mode {machine.power_mode} holds the clocks down",
            f"for full speed, pick {fastest} with sudo nvpmodel -m {machine.power_modes[fastest]}, "
            "then run sudo jetson_clocks",
        )


def _power_budget(mode: str) -> float:
    """In watts, from names such as 15W, MODE_30W and MAXN_SUPER; 0 where the name does not say."""
    watts = re.search(r"(\d+)W", mode)
    return math.inf if "MAXN" in mode else int(watts[1]) if watts else 0


def _major(machine: Machine, package: str) -> int:
    return (*_version(machine.packages.get(package)), 0)[0]


def _version(text: str | None) -> tuple[int, ...]:
    """Empty for what is not installed."""
    return tuple(int(number) for number in re.findall(r"\d+", text or ""))
