import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from roombox.commands.main import main
from roombox.engines import choose, machine
from roombox.engines.machine import Machine
from roombox.engines.traps import find_traps

PACKAGES = {"numpy": "1.26.4", "tensorrt": "10.3.0", "cuda-bindings": "12.9.0", "onnxruntime-gpu": "1.23.0"}
MODES = {"15W": 0, "25W": 1, "MAXN_SUPER": 2, "7W": 3}
ORIN = Machine("Orin", PACKAGES, "Orin", (12, 6), (36, 4), "MAXN_SUPER", power_modes=MODES, opencv="4.8.0")
PLAIN_NANO = replace(ORIN, power_mode="15W", power_modes={"15W": 0, "7W": 1})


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
        (replace(ORIN, power_mode="15W"), "MAXN_SUPER with sudo nvpmodel -m 2"),
        (replace(PLAIN_NANO, power_mode="7W"), "15W with sudo nvpmodel -m 0"),
        (replace(ORIN, power_mode="MODE_30W", power_modes={"MAXN": 0, "MODE_30W": 2}), "nvpmodel -m 0"),
        (replace(ORIN, opencv="4.5.4"), "nvidia-opencv"),
        (Machine("PC", opencv="4.5.4-dev", ros="humble"), "opencv-python-headless>=4.8"),
        (having(numba="0.68.1", coverage="6.2"), "coverage>=7.6.1"),
        (having(numba="0.61.0", coverage="7.6.0"), "coverage>=7.6.1"),
        (Machine("PC", {"tensorrt-cu13": "10.16", "cuda-bindings": "12.9"}, driver_cuda=(12, 8)), "tensorrt-cu12"),
    ],
)
def test_each_trap_gets_its_one_fix(broken, fix):
    [trap] = find_traps(broken)
    assert fix in trap.fix


def test_healthy_machines_have_no_traps():
    assert not find_traps(ORIN)
    assert not find_traps(PLAIN_NANO)
    assert not find_traps(replace(ORIN, power_mode="OUR_OWN"))
    assert not find_traps(having(coverage="6.2"))
    assert not find_traps(having(numba="0.68.1"))
    assert not find_traps(having(numba="0.68.1", coverage="7.6.1"))
    assert not find_traps(Machine("PC", {"numpy": "2.2.6", "opencv-python": "4.12.0"}, sees_system_packages=False))


def test_a_jetson_is_recognised_by_its_files(monkeypatch):
    files = {
        "/etc/nv_tegra_release": "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic, EABI: aarch64\n",
        "/proc/device-tree/model": "NVIDIA Jetson AGX Orin Developer Kit\0",
        "/etc/nvpmodel.conf": "# < POWER_MODEL ID=9 NAME=OLD >\n< POWER_MODEL ID=0 NAME=15W >\nGPU MAX_FREQ 1\n"
        "< POWER_MODEL ID=1 NAME=7W >\n< PM_CONFIG DEFAULT=0 >\n",
    }
    monkeypatch.setattr(machine, "_read", lambda path: files.get(path, ""))
    found = Machine.detect()
    assert (found.name, found.jetson_linux) == ("NVIDIA Jetson AGX Orin Developer Kit", (36, 4))
    assert found.power_modes == {"15W": 0, "7W": 1}


def test_doctor_reports_the_opencv_that_loads(monkeypatch, capsys):
    monkeypatch.setattr("cv2.__version__", "4.5.4")
    monkeypatch.setattr(choose, "BACKENDS", {"cpu": choose.BACKENDS["cpu"]})
    assert main(["doctor"]) == 0
    assert "- OpenCV 4.5.4 cannot time out" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("error", "report"),
    [
        ("ImportError('libnvdla_compiler.so: cannot open shared object file')", "apt install nvidia-l4t-dla-compiler"),
        ("ImportError('libnvinfer.so.10: cannot open shared object file')", "Install it again"),
        ("ValueError('unforeseen')", "ValueError('unforeseen')"),
    ],
)
def test_a_tensorrt_that_does_not_load_is_explained(tmp_path, monkeypatch, capsys, error, report):
    (tmp_path / "tensorrt.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "tensorrt", raising=False)
    assert main(["doctor"]) == 0
    assert report in re.search(r"- tensorrt: does not run.*", capsys.readouterr().out)[0]


def test_the_by_hand_recipe_installs_all_that_pip_would_on_a_jetson():
    root = Path(__file__).parents[3]
    project = pytest.importorskip("tomllib").loads((root / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["tensorrt"]
    # With their floors, or the system's old Pillow would do.
    needed = {line.split(";")[0] for line in wanted if '"tegra" not in' not in line}
    recipe = re.search(r"pip install --no-deps \.\n([^`]*)", (root / "docs/install.md").read_text())[1]
    assert set(re.findall(r'"(.+?)"', recipe)) == needed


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
