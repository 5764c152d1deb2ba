"""The known ways in which an install goes wrong, on a Jetson above all, each with its fix."""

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
    if machine.power_mode and not machine.power_mode.startswith("MAXN"):
        yield Trap(
            f"power mode {machine.power_mode} holds the clocks down",
            "for full speed, pick MAXN with sudo nvpmodel -m (/etc/nvpmodel.conf has its number), "
            "then run sudo jetson_clocks",
        )


def _major(machine: Machine, package: str) -> int:
    return int(machine.packages.get(package, "0").split(".")[0])
