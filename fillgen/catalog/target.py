"""A target: the folders of one name, each with a `target.toml`, templates, or both."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fillgen.catalog.sandbox import Sandbox
from fillgen.catalog.template import Template
from fillgen.errors import FillError, unknown

NAME = re.compile(r"[a-z][a-z0-9_-]*")


class Target:
    def __init__(
        self, name: str, settings: dict[str, Any], folders: list[Path], roots: Sequence[Path]
    ) -> None:
        self.name = name
        self.settings = settings
        self.folders = folders
        self.sandbox = Sandbox(roots, folders)

    @property
    def summary(self) -> str:
        return str(self.settings.get("summary", ""))

    @property
    def suffix(self) -> str:
        return str(self.settings.get("suffix", ".cpp"))

    @functools.cached_property
    def templates(self) -> dict[str, Template]:
        """By short name. A file whose name starts with an underscore is a part, not a template."""
        files: dict[str, list[Path]] = {}
        for folder in self.folders:
            for path in folder.glob("*.j2"):
                if NAME.fullmatch(path.stem):
                    files.setdefault(path.stem, []).append(path)
                elif not path.stem.startswith(("_", ".")):
                    raise FillError(f"{path}: name a template in lower-case letters, digits, '_' and '-'.")
        return {name: Template(self, files[name]) for name in sorted(files)}

    def template(self, name: str) -> Template:
        if name not in self.templates:
            known = [template.name for template in self.templates.values()]
            raise FillError(unknown("template", f"{self.name}/{name}", known))
        return self.templates[name]

    def verify(self) -> None:
        """Raises if a template's declarations or syntax are broken."""
        for template in self.templates.values():
            template.parse_options({})
            with self.sandbox.located_errors({}):
                self.sandbox.get_template(str(template.path))

    def harness(self, purpose: str) -> str:
        """The name of the target's own program for `check` or `live`, or else of the one for host memory."""
        own = any((folder / f"_{purpose}.j2").exists() for folder in self.folders)
        return f"_{purpose}.j2" if own else f"_harness/{purpose}.j2"

    def reserves(self, name: str) -> bool:
        return any(re.fullmatch(pattern, name) for pattern in self.settings.get("reserved", ()))
