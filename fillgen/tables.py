"""TOML tables as typed objects. A dataclass says which keys a table may have, and of which types."""

import dataclasses
import re
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NewType

from fillgen.errors import FillError, quoted, unknown
from fillgen.files import parse_toml

FORMAT = 1
Regex = NewType("Regex", str)

_TYPE_NAMES = {int: "an integer", str: "a string", bool: "true or false", list: "an array", dict: "a table"}
_Keys = tuple[str, ...]


def load(text: str, path: Path, kind: Any) -> dict[str, Any]:
    """The table in `text`, which must fit `kind`. It is still plain, so that others can be laid over it."""
    table = parse_toml(text, path)
    version = table.get("format")
    if "format" in fields_of(kind) and isinstance(version, int) and version > FORMAT:
        message = f"this file has format {quoted(version)}, but this fillgen reads up to {FORMAT}."
        raise FillError(f"{path}:{line_of(text, ('format',))}: {message} Upgrade fillgen.")
    for keys, message in _problems(table, kind, ()):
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


def typed[Settings](kind: type[Settings], table: Mapping[str, Any]) -> Settings:
    """The object for a table that `load` has accepted."""
    return typing.cast(Settings, _converted(table, kind))


def line_of(text: str, keys: _Keys) -> int:
    """The line of a nested key. tomllib keeps no positions, so each key is sought after its parent."""
    position = 0
    for key in keys:
        found = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""").search(text, position)
        position = found.start() if found else position
    return text.count("\n", 0, position) + 1


def fields_of(kind: Any) -> dict[str, Any]:
    """The type of each key. `X | None` is a key of type X that may be left out."""
    kinds = {field.name: field.type for field in dataclasses.fields(kind)}
    return {
        key: typing.get_args(each)[0] if type(None) in typing.get_args(each) else each
        for key, each in kinds.items()
    }


def _toml_type(kind: Any) -> Any:
    if dataclasses.is_dataclass(kind) or typing.get_origin(kind) is Mapping:
        return dict
    return list if typing.get_origin(kind) is tuple else str if kind is Regex else kind


def _kinds_within(table: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """The type of each key that the table may have."""
    if dataclasses.is_dataclass(kind):
        return fields_of(kind)
    key_kind, value_kind = typing.get_args(kind)
    return dict.fromkeys(typing.get_args(key_kind) or table, value_kind)


def _problems(value: Any, kind: Any, keys: _Keys) -> Iterator[tuple[_Keys, str]]:
    name, expected = ".".join(keys), _toml_type(kind)
    if kind is Any or (expected is dict and value is False):
        return
    if typing.get_origin(kind) is Literal:
        if value not in (choices := typing.get_args(kind)):
            yield keys, unknown(name, value if isinstance(value, str) else quoted(value), choices)
    elif type(value) is not expected:
        yield keys, f"{name} must be {_TYPE_NAMES[expected]}."
    elif expected is dict:
        kinds = _kinds_within(value, kind)
        for key, item in value.items():
            if key not in kinds:
                yield (*keys, key), unknown("key", key, kinds)
            else:
                yield from _problems(item, kinds[key], (*keys, key))
    elif expected is list:
        for item in value:
            yield from _problems(item, typing.get_args(kind)[0], keys)
    elif kind is Regex:
        try:
            re.compile(value)
        except re.error as error:
            yield keys, f"{name} holds a broken regular expression: {error}."


def _converted(value: Any, kind: Any) -> Any:
    if _toml_type(kind) is list:
        return tuple(_converted(item, typing.get_args(kind)[0]) for item in value)
    if _toml_type(kind) is not dict:
        return value
    kinds = _kinds_within(value, kind)
    kept = [key for key, item in value.items() if item is not False or _toml_type(kinds[key]) is not dict]
    items = {key: _converted(value[key], kinds[key]) for key in kept}
    return kind(**items) if isinstance(kind, type) else items
