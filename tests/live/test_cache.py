import os
import shutil
import signal
import subprocess
import sys

import pytest

from fillgen.codegen.catalog import Catalog
from fillgen.runtime import cache, kernels

FILL = [sys.executable, "-c", "import fillgen, numpy; assert fillgen.fill(numpy.zeros(9), 3).sum() == 27"]


@pytest.fixture(autouse=True)
def cold_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def compiler(write, monkeypatch):
    """Puts a script before the real g++, which it runs unless it exits."""

    def compiler(script):
        path = write("bin/g++", f'#!/bin/sh\n[ "$1" = --version ] || {{ {script}; }}\nexec {real} "$@"\n')
        path.chmod(0o755)
        monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")

    real = shutil.which("g++")
    return compiler


def libraries():
    return [path for path in cache.entries() if path.suffix == ".so"]


def test_eight_processes_compile_once(compiler, tmp_path):
    compiler(f"echo >> {tmp_path}/builds")
    assert [process.wait() for process in [subprocess.Popen(FILL) for _ in range(8)]] == [0] * 8
    assert ((tmp_path / "builds").read_text(), len(libraries())) == (
        "\n\n",
        2,
    )  # the entry point and the fill
    assert cache.folder().stat().st_mode & 0o777 == 0o700


def test_killed_build(compiler):
    compiler("echo half > fill.o; kill -9 $PPID; exit")
    assert subprocess.run(FILL).returncode == -signal.SIGKILL
    compiler("true")
    assert subprocess.run(FILL).returncode == 0
    assert sorted(path.suffix for path in cache.entries()) == [".lock", ".lock", ".so", ".so"]


def test_damaged_entry(cli):
    subprocess.run(FILL, check=True)
    for library in libraries():
        library.write_bytes(library.read_bytes()[:4000])
    subprocess.run(FILL, check=True)

    (stranger := cache.folder() / "notes.txt").touch()
    assert "2 libraries" in cli("cache").stdout
    assert "0 libraries" in cli("cache", "--clear").stdout
    assert stranger.exists()


def test_warm_cache_needs_no_compiler_and_no_write(monkeypatch, tmp_path):
    subprocess.run(FILL, check=True)
    shipped = shutil.copytree(
        cache.folder(), tmp_path / "slim" / "fillgen", ignore=shutil.ignore_patterns("*.lock")
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(shipped.parent))
    monkeypatch.setenv("PATH", str(tmp_path))
    subprocess.run(FILL, check=True)
    assert sorted(shipped.iterdir()) == libraries()


def test_cxx_is_honoured(write, monkeypatch, tmp_path):
    (wrapper := write("my tools/wrap", f'#!/bin/sh\necho "$1" >> {tmp_path}/calls\nexit 1')).chmod(0o755)
    monkeypatch.setenv("CXX", str(wrapper))
    assert "failed" in subprocess.run(FILL, capture_output=True, text=True).stderr
    assert set((tmp_path / "calls").read_text().split()) == {"-O2"}
    monkeypatch.setenv("CXX", "no-such-compiler g++")
    assert (
        "CXX is 'no-such-compiler g++', which is no program"
        in subprocess.run(FILL, capture_output=True, text=True).stderr
    )


def test_order_in_which_nvcc_is_sought(write, monkeypatch, tmp_path):
    places = {name: write(f"{name}/bin/nvcc", "") for name in ("variable", "home", "path")}
    monkeypatch.setenv("CUDACXX", str(places["variable"]))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(places["path"].parent))
    for variable, file in zip(("CUDACXX", "CUDA_HOME", "PATH"), places.values(), strict=True):
        file.chmod(0o755)
        assert kernels.live_build(Catalog().target("cuda"), "sm_90").compiler == str(file)
        monkeypatch.delenv(variable)


def test_missing_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (
        "g++ is not on the PATH. Install g++" in subprocess.run(FILL, capture_output=True, text=True).stderr
    )


def test_compiler_that_cannot_start(write, monkeypatch):
    (broken := write("bin/g++", "#!/no/such/shell\n")).chmod(0o755)
    monkeypatch.setenv("PATH", str(broken.parent))
    assert "FillError: cannot start g++" in subprocess.run(FILL, capture_output=True, text=True).stderr
