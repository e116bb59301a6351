"""The build cache: compiled libraries in the user's cache folder."""

import fcntl
import functools
import hashlib
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fillgen.codegen.catalog.search_path import BUILT_IN
from fillgen.errors import FillError
from fillgen.runtime.compilers import LiveBuild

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


def library(build: LiveBuild, identity: str, render: Callable[[], str]) -> Path:
    """The library for the source that `identity` stands for, compiled unless a sound one is there."""
    key = _digest([identity, *build.declared, *build.environment.values(), platform.machine()])
    try:
        # Without a compiler, the work of any will do.
        maker = _maker(build) if build.compiler else "*"
        if found := _sound_library(key, maker):
            return found
        if not build.compiler:
            raise FillError(build.missing)
        root = _private_folder()
        with _locked(key):
            if found := _sound_library(key, maker):
                return found
            _remove(key, keep_libraries=True)
            with tempfile.TemporaryDirectory(dir=root, prefix=f"{key}.") as scratch:
                made = build.make(build.write(Path(scratch, f"fill{build.target.settings.suffix}"), render()))
                return made.replace(root / f"{key}.{maker}.{_content(made)}.so")
    except OSError as error:
        raise FillError(
            f"cannot use the build cache {folder()}: {error.strerror}. Set XDG_CACHE_HOME."
        ) from None


@functools.cache
def own_fingerprint() -> str:
    """Of all that decides what a built-in template renders. It is far quicker to get than a render."""
    package = Path(__file__).parents[1]
    code = (path for part in ("spec", "codegen", "runtime") for path in (package / part).rglob("*.py"))
    files = sorted(map(str, code)) + sorted(map(str, BUILT_IN.rglob("*.*")))
    return hashlib.sha256(b"\0".join(Path(file).read_bytes() for file in files)).hexdigest()


def _maker(build: LiveBuild) -> str:
    """Changes with the compiler, and takes no start of it."""
    file = Path(build.compiler or "").stat()
    return _digest([*build.compile, str(file.st_size), str(file.st_mtime_ns)])[:8]


def _sound_library(key: str, maker: str) -> Path | None:
    """This writes nothing, so a warm cache may be read-only."""
    root = folder()
    if not root.is_dir() or root.stat().st_uid not in (0, os.getuid()) or root.stat().st_mode & 0o022:
        return None
    return next((path for path in root.glob(f"{key}.{maker}.*.so") if _is_sound(path)), None)


def _is_sound(path: Path) -> bool:
    """A library's name ends with the digest of its content, so a damaged one is not taken."""
    return path.name.endswith(f".{_content(path)}.so")


def _content(library: Path) -> str:
    return hashlib.sha256(library.read_bytes()).hexdigest()[:16]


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


def _remove(key: str, keep_libraries: bool = False) -> None:
    """All of a key but its lock, for which others may be waiting."""
    for path in folder().glob(f"{key}.*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.suffix != ".lock" and not (keep_libraries and _is_sound(path)):
            path.unlink()


def _digest(parts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:32]
