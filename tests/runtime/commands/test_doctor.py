import sys
from dataclasses import replace

import pytest

from roombox.commands.main import main
from roombox.engines import machine
from roombox.engines.machine import Machine
from roombox.engines.traps import find_traps

PACKAGES = {"numpy": "1.26.4", "tensorrt": "10.3.0", "cuda-bindings": "12.9.0", "onnxruntime-gpu": "1.23.0"}
ORIN = Machine("Orin", PACKAGES, "Orin", (12, 6), jetson_linux=(36, 4), power_mode="MAXN_SUPER")


def having(**versions):
    packages = PACKAGES | {name.replace("_", "-"): version for name, version in versions.items()}
    return replace(ORIN, packages={name: version for name, version in packages.items() if version})


@pytest.mark.parametrize(
    ("broken", "fix"),
    [
        (having(onnxruntime="1.23.2"), "pip uninstall -y onnxruntime onnxruntime-gpu"),
        (having(numpy="2.2.6"), "numpy<2"),
        (Machine("PC", {"numpy": "2.2.6"}, ros="humble"), "numpy<2"),
        (having(cuda_bindings="13.0.1"), "cuda-bindings==12.*"),
        (having(cuda_bindings=None), "[tensorrt]"),
        (having(tensorrt=None), "apt install nvidia-jetpack"),
        (replace(having(tensorrt=None), sees_system_packages=False), "--system-site-packages"),
        (having(opencv_python="4.12.0"), "pip uninstall -y opencv-python"),
        (replace(ORIN, jetson_linux=(36, 3)), "JetPack 6.1"),
        (replace(ORIN, gpu_forbidden=True), "usermod"),
        (replace(ORIN, power_mode="15W"), "nvpmodel"),
    ],
)
def test_each_trap_gets_its_one_fix(broken, fix):
    [trap] = find_traps(broken)
    assert fix in trap.fix


def test_healthy_machines_have_no_traps():
    assert not find_traps(ORIN)
    assert not find_traps(Machine("PC", {"numpy": "2.2.6", "opencv-python": "4.12.0"}, sees_system_packages=False))


def test_a_jetson_is_recognised_by_its_files(monkeypatch):
    files = {
        "/etc/nv_tegra_release": "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic, EABI: aarch64\n",
        "/proc/device-tree/model": "NVIDIA Jetson AGX Orin Developer Kit\0",
    }
    monkeypatch.setattr(machine, "_read", lambda path: files.get(path, ""))
    found = Machine.detect()
    assert (found.name, found.jetson_linux) == ("NVIDIA Jetson AGX Orin Developer Kit", (36, 4))


def test_doctor_tries_each_backend(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert main(["doctor"]) == 0
    report = capsys.readouterr().out
    assert "- tensorrt: does not run. TensorRT is not installed" in report
    assert "- cpu: runs, at fp32" in report


def test_doctor_fails_when_nothing_runs(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert main(["doctor"]) == 2
    assert "cpu: does not run. ONNX Runtime is not installed" in capsys.readouterr().out
