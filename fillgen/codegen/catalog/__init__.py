"""The catalog of targets and their templates. Files are read only when their target is used."""

import os
import warnings
from pathlib import Path
from typing import Any

from fillgen import tables
from fillgen.codegen.catalog.search_path import Folders, search_path
from fillgen.codegen.catalog.settings import TargetSettings
from fillgen.codegen.catalog.target import NAME, Target, Template
from fillgen.errors import FillError, unknown
from fillgen.files import read_text

__all__ = ["Catalog", "Folders", "Target", "Template"]


class Catalog:
    def __init__(self, template_dirs: Folders = ()) -> None:
        self.roots = search_path(template_dirs)
        self._folders: dict[str, list[Path]] = {}
        self._targets: dict[str, Target] = {}
        for root in self.roots:
            for folder in root.iterdir():
                if NAME.fullmatch(folder.name) and (
                    any(folder.glob("*.j2")) or any(folder.glob("target.toml"))
                ):
                    self._folders.setdefault(folder.name, []).append(folder)

    @staticmethod
    def listed(template_dirs: Folders) -> list[str]:
        """A caller's folders as a list, even if it gave a single one."""
        folders = [template_dirs] if isinstance(template_dirs, str | os.PathLike) else template_dirs or ()
        return [os.fspath(folder) for folder in folders]

    @property
    def target_names(self) -> list[str]:
        return sorted(self._folders)

    def target(self, name: str) -> Target:
        name = name.strip().lower()
        if name not in self._folders:
            hint = " A name with a slash is a template's." if "/" in name else ""
            raise FillError(unknown("target", name, self.target_names) + hint)
        if name not in self._targets:
            settings, folders = self._inherit(self._folders[name], ())
            self._targets[name] = Target(name, settings, folders, self.roots)
        return self._targets[name]

    def sound_targets(self, verify: bool = True) -> list[Target]:
        """All targets but the broken ones, which each get a warning. `verify` reads their templates too."""
        targets = []
        for name in self.target_names:
            try:
                target = self.target(name)
                if target.templates and verify:
                    target.verify()
                targets.append(target)
            except FillError as error:
                warnings.warn(f"the target '{name}' is left out: {error}", stacklevel=2)
        return targets

    def template(self, name: str, target: str | None = None) -> Template:
        """A template by its full name, or by its short name within `target`."""
        owner, _, short_name = name.strip().lower().rpartition("/")
        if not owner and target is None:
            raise FillError(f"the template '{short_name}' lacks its target. Write it as TARGET/{short_name}.")
        if owner and target is not None and self.target(target).name != owner:
            raise FillError(f"the template '{name}' is not of the target '{target}'. Give only one of them.")
        return self.target(owner or target or "").template(short_name)

    def _inherit(self, folders: list[Path], heirs: tuple[str, ...]) -> tuple[dict[str, Any], list[Path]]:
        """The settings of a target's folders over those of its parent, and all the folders involved."""
        name = folders[0].name
        files = [file for folder in reversed(folders) if (file := folder / "target.toml").is_file()]
        if not files:
            raise FillError(f"{folders[-1]} needs a target.toml, since no other folder defines '{name}'.")
        layers = {file: _read_settings(file) for file in files}
        settings: dict[str, Any] = {}
        inherited: list[Path] = []
        for file, layer in layers.items():
            if "format" not in layer:
                raise FillError(f"{file}:1: the format version is missing. Add 'format = {tables.FORMAT}'.")
            if parent := layer.get("extends"):
                place = f"{file}:{tables.line_of(read_text(file), ('extends',))}"
                if parent not in self._folders:
                    raise FillError(f"{place}: {unknown('target', parent, self.target_names)}")
                if parent in (*heirs, name):
                    raise FillError(f"{place}: inheritance loop: {' extends '.join((*heirs, name, parent))}.")
                # Only the folder that defines the parent: what a third party adds to it may not suit heirs.
                settings, inherited = self._inherit(self._folders[parent][-1:], (*heirs, name))
                settings.pop("dace", None)  # whether DaCe can compile a dialect is for the dialect to say
        for layer in layers.values():
            settings = tables.overlay(settings, layer)
        return settings, folders + inherited


def _read_settings(file: Path) -> dict[str, Any]:
    """A build extends one of its own file, so that another folder can change or remove either alone."""
    text = read_text(file)
    settings = tables.load(text, file, TargetSettings)
    earlier: dict[str, Any] = {}
    for name, build in (settings.get("builds") or {}).items():
        if build is False:
            continue
        if (parent := build.pop("extends", None)) is not None:
            if parent not in earlier:
                line = tables.line_of(text, ("builds", name, "extends"))
                raise FillError(f"{file}:{line}: '{parent}' is not an earlier build of this file.")
            settings["builds"][name] = earlier[parent] | build
        earlier[name] = settings["builds"][name]
    return settings
