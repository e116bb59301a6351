"""The build cache: compiled libraries in the user's cache folder."""

import fcntl
import hashlib
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fillgen.errors import FillError
from fillgen.runtime.toolchain import Build

_OURS = re.compile(r"[0-9a-f]{32}\..+")


def folder() -> Path:
    return platformdirs.user_cache_path("fillgen")


def entries() -> list[Path]:
    """Libraries, locks and what killed builds left; nothing that someone else put there."""
    return sorted(path for path in folder().glob("*") if _OURS.fullmatch(path.name))


def clear() -> None:
    for key in {path.name.partition(".")[0] for path in entries()}:
        with _locked(key):
            _remove(key)


def library(build: Build, source: str) -> Path:
    """The library for `source`, compiled unless a sound one is there."""
    if obstacle := build.obstacle():
        raise FillError(obstacle)
    key = _digest([source, *build.compile, *build.environment.values(), build.version(), platform.machine()])
    try:
        root = _private_folder()
        with _locked(key):
            # A library's name holds the digest of its content, so a damaged one is not taken.
            for path in root.glob(f"{key}.*.so"):
                if path.name == _name(key, path):
                    return path
            _remove(key)
            with tempfile.TemporaryDirectory(dir=root, prefix=f"{key}.") as scratch:
                made = build.make(build.write(Path(scratch, f"fill{build.target.settings.suffix}"), source))
                return made.replace(root / _name(key, made))
    except OSError as error:
        raise FillError(
            f"cannot use the build cache {folder()}: {error.strerror}. Set XDG_CACHE_HOME."
        ) from None


@contextmanager
def _locked(key: str) -> Iterator[None]:
    with (folder() / f"{key}.lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # until the file is closed, or the process is killed
        yield


def _private_folder() -> Path:
    """Whoever can write there can run code as this user."""
    root = folder()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if root.stat().st_uid != os.getuid():
        raise FillError(f"the build cache {root} belongs to another user. Set XDG_CACHE_HOME.")
    if root.stat().st_mode & 0o022:
        clear()
    root.chmod(0o700)
    return root


def _remove(key: str) -> None:
    """All of a key but its lock, for which others may be waiting."""
    for path in folder().glob(f"{key}.*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.suffix != ".lock":
            path.unlink()


def _name(key: str, library: Path) -> str:
    return f"{key}.{hashlib.sha256(library.read_bytes()).hexdigest()[:16]}.so"


def _digest(parts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]
