"""A target, which is the folders of one name, and the templates in them."""

import functools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fillgen import tables
from fillgen.codegen.catalog.lineage import meta_tables
from fillgen.codegen.catalog.options import Option, OptionValue
from fillgen.codegen.catalog.sandbox import Sandbox
from fillgen.codegen.catalog.search_path import BUILT_IN
from fillgen.codegen.catalog.settings import TargetSettings, TemplateSettings
from fillgen.errors import FillError, unknown

NAME = re.compile(r"[a-z][a-z0-9_-]*")


class Target:
    def __init__(self, name: str, table: dict[str, Any], folders: list[Path], roots: Sequence[Path]) -> None:
        self.name = name
        self.settings = tables.typed(TargetSettings, table)
        self.folders = folders
        self.sandbox = Sandbox(roots, folders)
        self._shared_meta = {"options": table.get("options", {})}

    @functools.cached_property
    def templates(self) -> dict[str, "Template"]:
        """By short name. A file whose name starts with an underscore is a part, not a template."""
        files: dict[str, list[Path]] = {}
        for folder in self.folders:
            for path in folder.glob("*.j2"):
                if NAME.fullmatch(path.stem):
                    files.setdefault(path.stem, []).append(path)
                elif not path.stem.startswith(("_", ".")):
                    raise FillError(f"{path}: name a template in lower-case letters, digits, '_' and '-'.")
        return {name: Template(self, files[name], self._shared_meta) for name in sorted(files)}

    def template(self, name: str) -> "Template":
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

    def file_or(self, name: str, default: str) -> str:
        """`name` if the target or its parent has such a file, and else `default`."""
        return name if any((folder / name).exists() for folder in self.folders) else default

    def reserves(self, name: str) -> bool:
        return any(re.fullmatch(pattern, name) for pattern in self.settings.reserved)


class Template:
    def __init__(self, target: Target, files: list[Path], shared_meta: dict[str, Any]) -> None:
        self.target = target
        self.path = files[0]
        # A dialect's template takes the place of its parent's, which is no surprise to report.
        self.shadows = [file for file in files[1:] if file.parent.name == self.path.parent.name]
        self.name = f"{target.name}/{self.path.stem}"
        self._shared_meta = shared_meta

    @property
    def is_built_in(self) -> bool:
        return self.path.is_relative_to(BUILT_IN)

    @functools.cached_property
    def meta(self) -> TemplateSettings:
        """Its meta comment, over those of the files that it extends, over the target's options."""
        layers = meta_tables(self.target.sandbox, self.path)
        table = functools.reduce(tables.overlay, layers, self._shared_meta)
        # This is never inherited: a file that replaces a block knows only what its parent served back then.
        return tables.typed(TemplateSettings, table | {"serves": layers[-1].get("serves", [])})

    def serves(self, need: str) -> bool:
        return self.meta.regions if need == "regions" else need in self.meta.serves

    @functools.cached_property
    def options(self) -> dict[str, Option]:
        declared = self.meta.options
        try:
            return {name: Option(**vars(settings), name=name) for name, settings in declared.items()}
        except FillError as error:
            raise FillError(f"{self.path}: {error}") from None

    def parse_options(self, given: Mapping[str, object]) -> dict[str, OptionValue]:
        for name in sorted(given.keys() - self.options.keys(), key=str):
            raise FillError(f"{self.name}: {unknown('option', str(name), self.options)}")
        return {name: self.options[name].parse(value) for name, value in sorted(given.items())}
