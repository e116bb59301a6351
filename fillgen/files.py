"""Reading and writing users' files."""

import errno
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Mapping
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import Any

from fillgen.errors import FillError

MAX_BYTES = 4 * 2**20
_MOST_LINKS = 40  # as many as Linux follows
# These may lead to a regular file, but to one that someone else has opened.
_STREAM = re.compile(r"/dev/std(out|err)|/(dev|proc/\d+(/task/\d+)?)/fd/\d+")


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FillError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise FillError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_BYTES:
        raise FillError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB. Split it.")
    return text


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=Decimal)  # a float would make infinity of 1e999
    except (ValueError, ArithmeticError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        place = f"{path}:{line[1] if line else text.count(chr(10)) + 1}"
        raise FillError(f"{place}: this is not valid TOML: {error}.") from None


def write_all(texts: Mapping[Path, str]) -> None:
    """Replaces each file whole, and only once all are ready. Unchanged ones keep their time stamps."""
    try:
        with ExitStack() as stack:
            ready = {}
            for path, text in texts.items():
                content = text.encode()
                if _is_stream(path):
                    with path.open("ab") as stream:
                        stream.write(content)
                elif not path.exists() or path.read_bytes() != content:
                    ready[path] = _stage(path.resolve(), content, stack)
            for path, staged in ready.items():
                staged.replace(path.resolve())
    except OSError as error:
        raise FillError(f"cannot write {path}: {error.strerror}. Check its folder and permissions.") from None


def _is_stream(path: Path) -> bool:
    """Whether the path is a device or a pipe, or leads through any links to an open file.

    Raises OSError for a loop of links.
    """
    if path.exists() and not path.is_file():
        return True
    for _ in range(_MOST_LINKS + 1):
        path = path.parent.resolve() / path.name
        if _STREAM.fullmatch(str(path)):
            return True
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


def _stage(path: Path, content: bytes, stack: ExitStack) -> Path:
    staged = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=path.parent, prefix="."))) / path.name
    staged.write_bytes(content)
    if path.exists():
        path.open("ab").close()  # a rename would override the file's own write protection
        shutil.copymode(path, staged)
    return staged
