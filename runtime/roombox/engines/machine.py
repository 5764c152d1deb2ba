"""The facts about this machine that decide which backends run, and how fast. Gathering them needs no backend."""

import os
import platform
import re
import shutil
import site
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from roombox.engines.cuda_runtime import driver_version, gpu_name
from roombox.errors import BackendError

PIP_OPENCVS = ("opencv-python", "opencv-python-headless", "opencv-contrib-python", "opencv-contrib-python-headless")
TENSORRTS = ("tensorrt", "tensorrt-cu12", "tensorrt-cu13")
_RUNTIMES = ("onnxruntime", "onnxruntime-gpu", *TENSORRTS, "cuda-bindings")
_PACKAGES = ("roombox", "numpy", *PIP_OPENCVS, "onnx", *_RUNTIMES, "numba", "coverage")


@dataclass(frozen=True)
class Machine:
    name: str
    packages: dict[str, str] = field(default_factory=dict)
    """The version of each relevant package that is installed."""
    gpu: str | None = None
    driver_cuda: tuple[int, int] | None = None
    jetson_linux: tuple[int, int] | None = None
    """The L4T release; None unless this is a Jetson."""
    power_mode: str | None = None
    gpu_forbidden: bool = False
    sees_system_packages: bool = True
    ros: str | None = None
    power_modes: dict[str, int] = field(default_factory=dict)
    """The number of each mode that this board has, by its name."""
    opencv: str | None = None
    """The version that loads, which need not be pip's."""

    @staticmethod
    def detect() -> "Machine":
        packages, gpu, driver_cuda = {}, None, None
        for package in _PACKAGES:
            with suppress(metadata.PackageNotFoundError):
                packages[package] = metadata.version(package)
        with suppress(BackendError):
            driver_cuda = driver_version()
            gpu = gpu_name()
        release = re.search(r"R(\d+).*REVISION: (\d+)", _read("/etc/nv_tegra_release"))
        processor = re.search(r"model name\s*: (.*)", _read("/proc/cpuinfo"))
        modes = re.findall(r"(?m)^\s*<\s*POWER_MODEL\s+ID=(\d+)\s+NAME=([^\s>]+)", _read("/etc/nvpmodel.conf"))
        return Machine(
            _read("/proc/device-tree/model").strip("\0\n") or (processor[1] if processor else platform.machine()),
            packages,
            gpu,
            driver_cuda,
            jetson_linux=(int(release[1]), int(release[2])) if release else None,
            power_mode=_power_mode(),
            gpu_forbidden=Path("/dev/nvmap").exists() and not os.access("/dev/nvmap", os.R_OK),
            sees_system_packages=sys.base_prefix in site.PREFIXES,
            ros=os.environ.get("ROS_DISTRO"),
            power_modes={name: int(number) for number, name in modes},
            opencv=_opencv_version(),
        )

    def describe(self) -> str:
        """As a Markdown list."""
        facts = {
            "Machine": f"{self.name}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}",
            "Jetson Linux": self.jetson_linux and "{}.{}".format(*self.jetson_linux),
            "Power mode": self.power_mode,
            "GPU": self.gpu or ("none found" if "cuda-bindings" in self.packages else "unknown without cuda-bindings"),
            "Driver's CUDA": self.driver_cuda and "{}.{}".format(*self.driver_cuda),
            "Python": platform.python_version(),
            "Packages": ", ".join(f"{name} {version}" for name, version in self.packages.items()),
            "ROS": self.ros,
        }
        return "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _opencv_version() -> str | None:
    try:
        import cv2

        return cv2.__version__
    except (ImportError, AttributeError):  # A half-removed OpenCV imports as an empty folder.
        return None


def _power_mode() -> str | None:
    if not shutil.which("nvpmodel"):
        return None
    answer = subprocess.run(["nvpmodel", "-q"], capture_output=True, text=True, check=False).stdout
    mode = re.search(r"Power Mode: (.*)", answer)
    return mode[1].strip() if mode else None
