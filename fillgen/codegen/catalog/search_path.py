"""Where template folders are found. The current folder is never one, unless it is asked for."""

import importlib.metadata
import importlib.util
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from fillgen.errors import FillError

Folders = Iterable[str | os.PathLike[str]]

_PACKAGE = Path(__file__).resolve().parents[2]
# Inside the package once installed, beside it in a checkout.
BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def search_path(template_dirs: Folders) -> list[Path]:
    """The template folders, first choice first."""
    roots = [_checked(os.fspath(folder)) for folder in template_dirs]
    # A folder that the caller did not name must not take the other targets down.
    for origin, folder in (*_from_environment(), *_from_entry_points()):
        try:
            roots.append(_checked(folder))
        except FillError as error:
            warnings.warn(f"{origin} is left out: {error}", stacklevel=2)
    return list(dict.fromkeys([*roots, BUILT_IN]))


def _checked(folder: str) -> Path:
    if not folder or not Path(folder).is_dir():
        raise FillError(f"the template folder '{folder}' does not exist.")
    root = Path(folder).resolve()
    if not os.access(root, os.R_OK | os.X_OK):
        raise FillError(f"the template folder '{folder}' cannot be read.")
    if (root / "target.toml").exists():
        raise FillError(f"'{folder}' is a target. Give the folder that holds it: {root.parent}")
    return root


def _from_environment() -> Iterator[tuple[str, str]]:
    for folder in os.environ.get("FILLGEN_TEMPLATE_PATH", "").split(os.pathsep):
        if folder.strip():
            yield "an entry of FILLGEN_TEMPLATE_PATH", folder.strip()


def _from_entry_points() -> Iterator[tuple[str, str]]:
    """Each names a package whose folder holds targets. It is located, and never imported."""
    for entry in sorted(
        importlib.metadata.entry_points(group="fillgen.templates"), key=lambda each: each.name
    ):
        top, *below = entry.value.partition(":")[0].strip().split(".")
        assert entry.dist
        folder = Path(str(entry.dist.locate_file(top)))
        # An editable install keeps its files elsewhere.
        if not folder.is_dir() and (found := importlib.util.find_spec(top or "?")):
            folder = Path(next(iter(found.submodule_search_locations or ()), folder))
        yield f"the plug-in '{entry.name}'", str(folder.joinpath(*below))
