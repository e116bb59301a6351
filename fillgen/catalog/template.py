"""One template of a target: its file, and what it and the files that it extends declare."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from fillgen.catalog import schema
from fillgen.catalog.options import Option, OptionValue
from fillgen.errors import FillError, unknown
from fillgen.files import read_text

if TYPE_CHECKING:
    from fillgen.catalog.target import Target

_META = re.compile(r"\A\s*\{#\s*meta\b(.*?)#\}", re.DOTALL)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_EXTENDS = re.compile(r"""\{%[-+]?\s*extends\s+["'](.+?)["']""")
_BLOCK = re.compile(r"\{%[-+]?\s*(?:block\s+(\w+)|endblock\b)")
_ROOT = "_core/template.j2"


class Template:
    def __init__(self, target: "Target", files: list[Path]) -> None:
        self.target = target
        self.path, *self.shadows = files
        self.name = f"{target.name}/{self.path.stem}"

    @property
    def summary(self) -> str:
        return str(self.meta.get("summary", ""))

    @property
    def priority(self) -> int:
        return int(self.meta.get("priority", 0))

    @property
    def kind(self) -> str:
        """`function` is called from the host; `group` and `fragment` are device functions."""
        return str(self.meta.get("kind", "function"))

    @property
    def check(self) -> dict[str, Any]:
        return self.meta.get("check") or {}

    @functools.cached_property
    def meta(self) -> dict[str, Any]:
        """The meta comments of the whole line of inheritance, over the target's options."""
        merged = {"options": self.target.settings.get("options", {})}
        for path, text in reversed(self._lineage().items()):
            if found := _META.match(text):
                lines_before = "\n" * text.count("\n", 0, found.start(1))
                merged = schema.overlay(merged, schema.load(lines_before + found[1], path, schema.TEMPLATE))
        return merged

    @functools.cached_property
    def options(self) -> dict[str, Option]:
        tables = self.meta.get("options") or {}
        try:
            return {
                name: Option.declared(name, table) for name, table in tables.items() if table is not False
            }
        except FillError as error:
            raise FillError(f"{self.path}: {error}") from None

    def parse_options(self, given: Mapping[str, object]) -> dict[str, OptionValue]:
        for name in sorted(given.keys() - self.options.keys(), key=str):
            raise FillError(f"{self.name}: {unknown('option', str(name), self.options)}")
        return {name: self.options[name].parse(value) for name, value in sorted(given.items())}

    def _lineage(self) -> dict[Path, str]:
        """This file's text, then that of each file above it."""
        sandbox = self.target.sandbox
        lineage: dict[Path, str] = {}
        path = self.path
        while True:
            lineage[path] = read_text(path)
            code = _without_comments(lineage[path])
            if not (found := _EXTENDS.search(code)):
                break
            place = f"{path}:{code.count(chr(10), 0, found.start()) + 1}"
            try:
                path = sandbox.find(found[1], path)
            except jinja2.TemplateNotFound:
                raise FillError(f"{place}: no other template folder has '{found[1]}' to extend.") from None
            if path in lineage:
                raise FillError(f"{place}: inheritance loop: {' extends '.join(map(str, [*lineage, path]))}.")
        if not path.match(_ROOT):
            raise FillError(f"{path}:1: a template must extend its target's '_base.j2', or '{_ROOT}'.")
        _check_blocks(lineage)
        return lineage


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def _check_blocks(lineage: dict[Path, str]) -> None:
    """Jinja silently drops a block that overrides nothing, which is what a misspelt one does."""
    known: list[str] = []
    for path, text in reversed(lineage.items()):
        code, depth, inherited = _without_comments(text), 0, list(dict.fromkeys(known))
        for tag in _BLOCK.finditer(code):
            if tag[1] and depth == 0 and inherited and tag[1] not in inherited:
                line = code.count("\n", 0, tag.start()) + 1
                raise FillError(f"{path}:{line}: {unknown('block', tag[1], inherited)}")
            known += [tag[1]] if tag[1] else []
            depth += 1 if tag[1] else -1
