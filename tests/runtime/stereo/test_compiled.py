import errno
import runpy
import subprocess
import sys

import numba
import pytest
from numba.core import caching


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a kernel afresh, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("ROOMBOX_CACHE", str(tmp_path / "ours"))
    source = tmp_path / "kernels.py"
    source.write_text("from roombox.stereo.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")
    return lambda: runpy.run_path(str(source), run_name="__main__")["double"]


@pytest.fixture
def read_only_install(tmp_path, monkeypatch):
    """Files where numba's folders would go: these stop root too."""
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))


def came_from_the_cache(double):
    assert double(4) == 8
    return bool(double.stats.cache_hits)


def test_a_kernel_is_compiled_once(load, tmp_path):
    assert [came_from_the_cache(load()) for _ in range(2)] == [False, True]
    assert not (tmp_path / "ours").exists()


def test_a_read_only_install_keeps_kernels_in_roomboxs_cache(load, read_only_install, tmp_path):
    assert [came_from_the_cache(load()) for _ in range(2)] == [False, True]
    assert list(tmp_path.glob("ours/numba/*/*.nbc")) and not numba.config.CACHE_DIR


def test_with_nowhere_to_write_kernels_are_compiled_each_time(load, read_only_install, tmp_path):
    (tmp_path / "ours").touch()
    assert [came_from_the_cache(load()) for _ in range(2)] == [False, False]


def test_a_full_disk_does_not_stop_a_kernel(load, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "save", full)
    assert [came_from_the_cache(load()) for _ in range(2)] == [False, False]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_emptied_entry_is_made_again(load, tmp_path, suffix):
    load()(1)
    [entry] = tmp_path.glob(f"__pycache__/*.{suffix}")
    entry.write_bytes(b"")
    assert [came_from_the_cache(load()) for _ in range(2)] == [False, True]


def test_a_numba_that_does_not_load_is_explained(tmp_path):
    (tmp_path / "numba.py").write_text("import coverage; coverage.types")
    (tmp_path / "coverage.py").touch()
    command = [sys.executable, "-c", "import roombox.stereo.compiled"]
    last = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr.splitlines()[-1]
    assert last.startswith("roombox.errors.RoomboxError") and "'coverage'" in last and "`stereo` extra" in last
