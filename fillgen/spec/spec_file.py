"""Spec files: many named fills, one `[[fill]]` table each."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fillgen import tables
from fillgen.errors import FillError, quoted, unknown
from fillgen.files import read_text
from fillgen.spec.fill import Fill, spec_from

_FIELDS = ("name", "dtype", "shape", "strides", "value", "bits", "regions", "halo", "where", "many")
# TOML forgets how an integer was written. As text, `0x7fc00001` is refused for a float type.
_BASED_VALUE = re.compile(r"""(\bvalue["']?[ \t]*=[ \t]*)(0[xob][0-9A-Fa-f_]+)""")
_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*fill[ \t]*\]\]", re.MULTILINE)


@dataclass(frozen=True)
class _File:
    format: int = 1
    fill: Any = None


def read_spec_file[Result](path: Path, use: Callable[[Fill, Any, dict[str, Any]], Result]) -> list[Result]:
    """Calls `use` with each entry's spec, template and options. An error names the entry and its line."""
    text = read_text(path)
    entries = tables.load(_BASED_VALUE.sub(r'\1"\2"', text), path, _File).get("fill")
    if not entries or not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise FillError(f"{path} has no fills. Start each with the line [[fill]], in double brackets.")
    results: dict[str, Result] = {}
    for index, entry in enumerate(entries):
        try:
            spec = _spec(entry)
            if spec.name in results:
                raise FillError(f"fill {list(results).index(spec.name) + 1} has the same name. Rename one.")
            results[spec.name] = use(spec, entry.get("template"), entry.get("options", {}))
        except FillError as error:
            name = f" ({quoted(entry['name'])})" if "name" in entry else ""
            raise FillError(f"{_place(path, text, index)}: fill {index + 1}{name}: {error}") from None
    return list(results.values())


def _spec(entry: dict[str, Any]) -> Fill:
    for key in entry:
        if key not in (known := (*_FIELDS, "template", "options")):
            raise FillError(unknown("key", key, known))
    if not isinstance(entry.get("options", {}), dict):
        raise FillError("options must be a table, such as { block = 128 }.")
    return spec_from({key: entry.get(key) for key in _FIELDS})


def _place(path: Path, text: str, index: int) -> str:
    starts = [header.start() for header in _HEADER.finditer(text)]
    return f"{path}:{text.count(chr(10), 0, starts[index]) + 1}" if index < len(starts) else str(path)
