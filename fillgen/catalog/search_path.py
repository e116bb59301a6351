"""Where template folders are found."""

import os
from collections.abc import Iterable
from pathlib import Path

from fillgen.errors import FillError

Folders = Iterable[str | os.PathLike[str]]

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package once installed, beside it in a checkout.
BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def search_path(template_dirs: Folders) -> list[Path]:
    """The template folders, first choice first."""
    roots = [Path(folder).resolve() for folder in template_dirs]
    for root in roots:
        if not root.is_dir():
            raise FillError(f"the template folder {root} does not exist.")
    return list(dict.fromkeys([*roots, BUILT_IN]))
