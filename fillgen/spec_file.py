"""Spec files: many named fills, one `[[fill]]` table each."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fillgen.catalog import Catalog, schema
from fillgen.choice import Offer, choose
from fillgen.errors import FillError, quoted, unknown
from fillgen.files import read_text
from fillgen.spec import Fill, spec_from

_FILE = {"format": int, "fill": object}
_FIELDS = ("name", "dtype", "shape", "strides", "value", "bits", "regions", "halo")
# TOML forgets how an integer was written. As text, `0x7fc00001` is refused for a float type.
_BASED_VALUE = re.compile(r"""(\bvalue["']?[ \t]*=[ \t]*)(0[xob][0-9A-Fa-f_]+)""")
_HEADER = re.compile(r"^[ \t]*\[\[[ \t]*fill[ \t]*\]\]", re.MULTILINE)


def offers_from(
    path: Path, catalog: Catalog, target: str | None, template: str | None, options: Mapping[str, object]
) -> list[Offer]:
    """One offer for each fill of the file. An entry overrides `template` and `options`."""
    text = read_text(path)
    entries = schema.load(_BASED_VALUE.sub(r'\1"\2"', text), path, _FILE).get("fill")
    if not entries or not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise FillError(f"{path} has no fills. Start each with the line [[fill]], in double brackets.")
    offers: dict[str, Offer] = {}
    for index, entry in enumerate(entries):
        try:
            spec = _spec(entry)
            if spec.name in offers:
                raise FillError(f"fill {list(offers).index(spec.name) + 1} has the same name. Rename one.")
            own_options = {**options, **entry.get("options", {})}
            offer = offers[spec.name] = choose(
                catalog, spec, target, entry.get("template", template), own_options
            )
            target = offer.template.target.name  # one file is for one compiler
        except FillError as error:
            name = f" ({quoted(entry['name'])})" if "name" in entry else ""
            raise FillError(f"{_place(path, text, index)}: fill {index + 1}{name}: {error}") from None
    return list(offers.values())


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
