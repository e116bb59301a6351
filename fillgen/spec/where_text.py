"""Reads a spec's `where`, from text such as `at(ids, axis=1)` or from `fillgen.at` and its kin."""

import ast
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fillgen.errors import FillError, near_miss, quoted
from fillgen.spec.elements import find_element
from fillgen.spec.integers import is_integer
from fillgen.spec.layout import Size
from fillgen.spec.names import check_argument_name
from fillgen.spec.operand_selections import (
    ArrayArgument,
    At,
    Between,
    LowerTriangle,
    Mask,
    Operand,
    OperandSelection,
    UpperTriangle,
)
from fillgen.spec.where import Where, at, between, tril, triu

MAX_LISTED_INDICES = 4096
_MAX_TEXT = 100_000
_BUILDERS: dict[str, Callable[..., Where]] = {each.__name__: each for each in (at, between, triu, tril)}
_FORMS = "Write it like mask, mask[0,ld,1], at(ids,axis=1), between(lengths[...],None), triu(1) or tril(k)."


def selection_from(where: Any, shape: tuple[Size, ...]) -> OperandSelection:
    given = _parse(where) if isinstance(where, str) else where
    if not isinstance(given, Where):
        raise FillError(f"where is {quoted(where)}, but a spec names its arrays and holds none. {_FORMS}")
    first, second = _operand(given.first), _operand(given.second)
    if given.kind == "mask":
        return Mask((_with_rank(replace(_array(first), dtype="bool"), len(shape)),))
    if given.kind in ("triu", "tril"):
        if len(shape) < 2 or not isinstance(first, int | str):
            raise FillError(f"{given.kind} takes an integer or a name, and a view of at least two axes.")
        return (UpperTriangle if given.kind == "triu" else LowerTriangle)((first,), len(shape) - 1)
    if not is_integer(given.axis) or not -len(shape) <= given.axis < len(shape):
        raise FillError(f"the axis is {quoted(given.axis)}, but the view has {len(shape)} axes.")
    axis = int(given.axis) % len(shape)
    if given.kind == "at":
        return At((_indices(first, axis, shape[axis]),), axis)
    if isinstance(first, tuple) or isinstance(second, tuple):
        raise FillError(
            "in a spec, a bound of between is None, an integer, a name or an array such as stops[...]."
        )
    return Between((_with_rank(first, axis), _with_rank(second, axis)), axis)


def _indices(operand: Operand, axis: int, extent: Size) -> Operand:
    if not isinstance(operand, int | tuple):
        return _with_rank(_array(operand), 1)
    listed = (operand,) if isinstance(operand, int) else operand
    for index in listed:
        if isinstance(extent, int) and not -extent <= index < extent:
            raise FillError(f"the index {index} is outside axis {axis}, whose extent is {extent}.")
    return listed


def _array(operand: Operand) -> ArrayArgument:
    """Where only an array makes sense, its bare name is enough."""
    if not isinstance(operand, ArrayArgument | str):
        raise FillError(f"{quoted(operand)} stands where an array's name belongs. {_FORMS}")
    return ArrayArgument(operand, "int64") if isinstance(operand, str) else operand


def _with_rank(operand: Operand, rank: int) -> Operand:
    if isinstance(operand, ArrayArgument) and operand.strides and len(operand.strides) != rank:
        raise FillError(
            f"{operand} must have a stride for each axis, so {rank} and not {len(operand.strides)}. "
            "Use 0 to broadcast."
        )
    return operand


def _operand(given: Any) -> Operand:
    if isinstance(given, str):
        return _evaluate(_expression(given))
    if given is None or isinstance(given, ArrayArgument):
        return given
    if is_integer(given):
        return _clamped(given)
    is_list = isinstance(given, list | tuple | range) or getattr(given, "ndim", 0) == 1
    if not is_list or len(given) > MAX_LISTED_INDICES or not all(map(is_integer, given)):
        raise FillError(
            f"{quoted(given)} is no integer, name or list of up to {MAX_LISTED_INDICES} integers."
        )
    return tuple(map(_clamped, given))


def _clamped(number: Any) -> int:
    return max(-(2**62), min(int(number), 2**62))  # no axis is that long


def _parse(text: str) -> Where:
    match tree := _expression(text):
        case ast.Name(word) | ast.Subscript(ast.Name(word)) if word.lower() == "mask":
            return Where("mask", _evaluate(tree))
        case ast.Name(word) if word.lower() == "between":
            return between("starts[...]", "stops[...]")
        case ast.Name(word) if word.lower() in _BUILDERS:
            return _BUILDERS[word.lower()]()
        case ast.Call(ast.Name(word), arguments, keywords) if word.lower() in _BUILDERS:
            named = {str(each.arg).lower(): _evaluate(each.value) for each in keywords}
            try:
                return _BUILDERS[word.lower()](*map(_evaluate, arguments), **named)
            except TypeError:
                raise FillError(
                    f"where is {quoted(text)}, but {word} does not take these arguments. {_FORMS}"
                ) from None
    hint = near_miss(text.partition("(")[0].strip(), ["mask", *_BUILDERS])
    raise FillError(f"where is {quoted(text)}, which is no selection.{hint} {_FORMS}")


def _expression(text: str) -> ast.expr:
    """The text is only parsed, and never run."""
    try:
        if len(text) <= _MAX_TEXT:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise FillError(f"cannot read {quoted(text)} as a selection. {_FORMS}")


def _evaluate(tree: ast.expr) -> Operand:
    match tree:
        case ast.Constant(None):
            return None
        case ast.Name(name):
            return None if name.lower() == "none" else check_argument_name(name, "a selection's argument")
        case ast.List(items) | ast.Tuple(items):
            return _operand([_size(item) for item in items])
        case ast.Subscript(ast.Name(name), index):
            sizes = index.elts if isinstance(index, ast.Tuple) else [index]
            is_dense = isinstance(index, ast.Constant) and index.value is Ellipsis
            strides = None if is_dense else tuple(map(_size, sizes)) or None
            return ArrayArgument(check_argument_name(name, "a selection's array"), "int64", strides)
        case ast.Call(ast.Name(dtype), [inner], []):
            if (element := find_element(dtype)).kind not in ("int", "uint"):
                raise FillError(f"indices and bounds are integers, and not {element.name}.")
            return replace(_array(_evaluate(inner)), dtype=element.name)
    return _size(tree)


def _size(tree: ast.expr) -> Size:
    match tree:
        case ast.Name(name):
            return check_argument_name(name, "a selection's argument")
        case ast.Constant(int(number)) if is_integer(number):
            return _clamped(number)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return _clamped(-number)
    raise FillError(f"a selection is made of integers, names and arrays. {_FORMS}")
