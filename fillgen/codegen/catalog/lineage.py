"""Reads a template and the files that it extends, without rendering them."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from jinja2 import nodes

from fillgen import tables
from fillgen.codegen.catalog.sandbox import Sandbox
from fillgen.codegen.catalog.settings import TemplateSettings
from fillgen.errors import FillError, unknown
from fillgen.files import read_text

_ROOT = "_core/template.j2"
_META = re.compile(r"\s*meta\b")


class _Outline(NamedTuple):
    meta: str  # on the lines that it has in the file
    extends: nodes.Extends | None
    own_blocks: list[nodes.Block]  # those that stand within no other
    all_blocks: list[str]


def meta_tables(sandbox: Sandbox, path: Path) -> list[dict[str, Any]]:
    """The meta comments of the whole line of inheritance, the root's first."""
    lineage = _lineage(sandbox, path)
    known: list[str] = []
    for file, outline in reversed(lineage.items()):
        # Jinja silently drops a block that overrides nothing, which is what a misspelt one does.
        for block in outline.own_blocks:
            if known and block.name not in known:
                raise FillError(
                    f"{file}:{block.lineno}: {unknown('block', block.name, dict.fromkeys(known))}"
                )
        known += outline.all_blocks
    return [tables.load(each.meta, file, TemplateSettings) for file, each in reversed(lineage.items())]


def _lineage(sandbox: Sandbox, path: Path) -> dict[Path, _Outline]:
    """This file, then each file above it."""
    lineage: dict[Path, _Outline] = {}
    while True:
        with sandbox.located_errors({}):
            lineage[path] = _outline(read_text(path), path)
        if not (extends := lineage[path].extends) or not isinstance(extends.template, nodes.Const):
            break
        place, name = f"{path}:{extends.lineno}", str(extends.template.value)
        try:
            path = sandbox.find(name, path)
        except jinja2.TemplateNotFound:
            raise FillError(f"{place}: no other template folder has '{name}' to extend.") from None
        if path in lineage:
            raise FillError(f"{place}: inheritance loop: {' extends '.join(map(str, [*lineage, path]))}.")
    if not path.match(_ROOT):
        raise FillError(f"{path}:1: a template must extend its target's '_base.j2', or '{_ROOT}'.")
    return lineage


@functools.lru_cache(256)
def _outline(text: str, path: Path) -> _Outline:
    parser = jinja2.Environment()
    tree = parser.parse(text, filename=str(path))
    tokens = (token for token in parser.lex(text) if token[2].strip() and token[1] != "comment_begin")
    line, kind, first = next(tokens, (1, "", ""))
    meta = (
        "\n" * (line - 1) + first.replace("meta", "", 1) if kind == "comment" and _META.match(first) else ""
    )
    names = [block.name for block in tree.find_all(nodes.Block)]
    return _Outline(meta, tree.find(nodes.Extends), list(_outermost_blocks(tree)), names)


def _outermost_blocks(node: nodes.Node) -> Iterator[nodes.Block]:
    for child in node.iter_child_nodes():
        yield from [child] if isinstance(child, nodes.Block) else _outermost_blocks(child)
