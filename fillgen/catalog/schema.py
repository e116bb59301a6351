"""The keys of `target.toml` and of a template's meta comment, and their validation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fillgen.elements import ELEMENTS
from fillgen.errors import FillError, quoted, unknown
from fillgen.files import parse_toml

FORMAT = 1

# A schema is a type, a tuple of the allowed values, a list of one schema, or a table of schemas in
# which ANY stands for keys that the author chooses.
ANY = "*"
_OPTIONS = {ANY: {"help": str, "default": object, "choices": [object], "min": int, "max": int}}
_COMMAND = [str]

TARGET = {
    "format": int,
    "summary": str,
    "extends": str,
    "suffix": str,
    "reserved": [re.Pattern],
    "types": {name: {"name": str, "header": str} for name in ELEMENTS},
    "dialect": {ANY: object},
    "options": _OPTIONS,
    "builds": {
        ANY: {
            "extends": str,
            "runs_on": ("hardware", "emulator", "model", "nothing"),
            "compile": _COMMAND,
            "flags": _COMMAND,
            "launch": _COMMAND,
            "probe": _COMMAND,
            "environment": {ANY: str},
            "options": {ANY: object},
            "install": str,
            "model": str,
            "replaces": [str],
            "rewrite": [{"pattern": re.Pattern, "to": str}],
        }
    },
    "dace": {"backend": ("cpu", "cuda", "hip"), "options": {ANY: object}},
    "live": {
        "memory": str,
        "compile": _COMMAND,
        "environment": {ANY: str},
        "install": str,
        "threaded_options": {ANY: object},
    },
    "bench": {
        "build": str,
        "compile": _COMMAND,
        "link": _COMMAND,
        "memory": str,
        "peers": {ANY: {"function": str, "template": str}},
        "limits": {ANY: {"function": str}},
    },
}

TEMPLATE = {
    "summary": str,
    "priority": int,
    "threads": bool,
    "regions": bool,
    "kind": ("function", "group", "fragment"),
    "options": _OPTIONS,
    "check": {
        "thresholds": [int],
        "options": [{ANY: object}],
        "every_choice": bool,
        "harness": str,
        "builds": [str],
    },
}

_TYPE_NAMES = {int: "an integer", str: "a string", bool: "true or false", list: "an array", dict: "a table"}
_Problem = tuple[tuple[str, ...], str]


def load(text: str, path: Path, schema: dict[str, Any]) -> dict[str, Any]:
    """The table in `text`, which must follow `schema`."""
    table = parse_toml(text, path)
    version = table.get("format")
    if "format" in schema and isinstance(version, int) and version > FORMAT:
        message = (
            f"this file has format {quoted(version)}, but this fillgen reads up to {FORMAT}. Upgrade fillgen."
        )
        raise FillError(f"{path}:{line_of(text, ('format',))}: {message}")
    for keys, message in _problems(table, schema, ()):
        raise FillError(f"{path}:{line_of(text, keys)}: {message}")
    return table


def overlay(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, `false` removes a table, and anything else replaces."""
    merged = dict(base)
    for key, value in over.items():
        if isinstance(base.get(key), dict) and value is False:
            del merged[key]
        elif isinstance(base.get(key), dict) and isinstance(value, dict):
            merged[key] = overlay(base[key], value)
        else:
            merged[key] = value
    return merged


def line_of(text: str, keys: tuple[str, ...]) -> int:
    """The line of a nested key. tomllib keeps no positions, so each key is sought after its parent."""
    position = 0
    for key in keys:
        found = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""").search(text, position)
        position = found.start() if found else position
    return text.count("\n", 0, position) + 1


def _problems(value: Any, schema: Any, keys: tuple[str, ...]) -> Iterator[_Problem]:
    name = ".".join(keys)
    expected = _type_for(schema)
    if schema is object or (expected is dict and value is False):
        return
    if isinstance(schema, tuple):
        if value not in schema:
            yield keys, unknown(name, value if isinstance(value, str) else quoted(value), schema)
    elif type(value) is not expected:
        yield keys, f"{name} must be {_TYPE_NAMES[expected]}."
    elif isinstance(schema, dict):
        for key, item in value.items():
            if key in schema or ANY in schema:
                yield from _problems(item, schema.get(key, schema.get(ANY)), (*keys, key))
            else:
                yield (*keys, key), unknown("key", key, schema)
    elif isinstance(schema, list):
        for item in value:
            yield from _problems(item, schema[0], keys)
    elif schema is re.Pattern:
        try:
            re.compile(value)
        except re.error as error:
            yield keys, f"{name} holds a broken regular expression: {error}."


def _type_for(schema: Any) -> Any:
    return type(schema) if isinstance(schema, dict | list) else str if schema is re.Pattern else schema
