import os
import shutil
import signal
import subprocess
import sys

import pytest

from fillgen.runtime import cache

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
    assert ((tmp_path / "builds").read_text(), len(libraries())) == ("\n", 1)
    assert cache.folder().stat().st_mode & 0o777 == 0o700


def test_killed_build(compiler):
    compiler("echo half > fill.o; kill -9 $PPID; exit")
    assert subprocess.run(FILL).returncode == -signal.SIGKILL
    compiler("true")
    assert subprocess.run(FILL).returncode == 0
    assert sorted(path.suffix for path in cache.entries()) == [".lock", ".so"]


def test_damaged_entry(cli):
    subprocess.run(FILL, check=True)
    (library,) = libraries()
    library.write_bytes(library.read_bytes()[:4000])
    subprocess.run(FILL, check=True)

    (stranger := cache.folder() / "notes.txt").touch()
    assert "1 libraries" in cli("cache").stdout
    assert "0 libraries" in cli("cache", "--clear").stdout
    assert stranger.exists()


def test_missing_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (
        "g++ is not on the PATH. Install g++" in subprocess.run(FILL, capture_output=True, text=True).stderr
    )


def test_compiler_that_cannot_start(write, monkeypatch):
    (broken := write("bin/g++", "#!/no/such/shell\n")).chmod(0o755)
    monkeypatch.setenv("PATH", str(broken.parent))
    assert "FillError: cannot start g++" in subprocess.run(FILL, capture_output=True, text=True).stderr
