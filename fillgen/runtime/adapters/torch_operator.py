"""The operator `fillgen::fill_`, which stands for a fill in the graphs of `torch.compile`."""

from typing import Any

import torch

from fillgen.runtime.adapters import torch_tensors
from fillgen.spec.where import Where

# A value is a tensor or else numbers. Each of a selection's two operands is a tensor, integers, or neither.
_SCHEMA = (
    "(Tensor(a!)[] tensors, Tensor? value, Scalar[] numbers, str kind, Tensor? first, "
    "SymInt[]? first_numbers, Tensor? second, SymInt[]? second_numbers, SymInt axis, "
    "str[]? regions, str? template) -> ()"
)


@torch.library.custom_op("fillgen::fill_", mutates_args=("tensors",), schema=_SCHEMA)
def _operator(
    tensors: Any,
    value: Any,
    numbers: Any,
    kind: str,
    first: Any,
    first_numbers: Any,
    second: Any,
    second_numbers: Any,
    axis: int,
    regions: Any,
    template: str | None,
) -> None:
    if first_numbers is not None:
        first = first_numbers if kind == "at" else first_numbers[0]
    where = (
        first if kind == "mask" else Where(kind, first, second_numbers[0] if second_numbers else second, axis)
    )
    with torch.no_grad(), torch.utils._python_dispatch._disable_current_modes():
        torch_tensors.fill(
            tuple(tensors) if len(tensors) > 1 else tensors[0],
            numbers if value is None else value,
            where,
            regions,
            template,
            None,
        )


def fill(array: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any) -> Any:
    """What the compiler traces in place of a fill."""
    tensors = list(array) if isinstance(array, list | tuple) else [array]
    kind, first, second, axis = where if isinstance(where, Where) else ("mask", where, None, 0)
    if not (
        stream is None
        and all(isinstance(each, torch.Tensor) for each in tensors)
        and not (torch.is_grad_enabled() and any(_requires_grad(each) for each in [*tensors, value]))
        and _is_plain_value(value)
        and _is_plain_operand(kind, first)
        and _is_plain_operand(kind, second)
        and _is_integer(axis)
        and (regions is None or _are_plain_regions(regions))
    ):
        # The operator cannot take this call, so the graph breaks, and the fill runs or is refused.
        given = tuple(tensors) if isinstance(array, list | tuple) else array
        torch.compiler.disable(torch_tensors.fill)(given, value, where, regions, template, stream)
        return array
    value_tensor, numbers = _split(value)
    texts = None if regions is None else [_text(region) for region in regions]
    _operator(
        tensors, value_tensor, numbers or [], kind, *_split(first), *_split(second), axis, texts, template
    )
    return array


def _requires_grad(given: Any) -> bool:
    return isinstance(given, torch.Tensor) and bool(given.requires_grad)


def _is_integer(given: Any) -> bool:
    return isinstance(given, int) and not isinstance(given, bool) and -(2**63) <= given < 2**63


def _is_plain_value(value: Any) -> bool:
    numbers = value if isinstance(value, list | tuple) else [value]
    are_numbers = all(isinstance(each, bool | float | complex) or _is_integer(each) for each in numbers)
    return isinstance(value, torch.Tensor) or are_numbers


def _is_plain_operand(kind: str, given: Any) -> bool:
    if kind == "at" and isinstance(given, list | tuple | range):
        return all(_is_integer(each) for each in given)
    return given is None or isinstance(given, torch.Tensor) or (kind != "mask" and _is_integer(given))


def _are_plain_regions(regions: Any) -> bool:
    is_list = isinstance(regions, list) or (
        isinstance(regions, tuple) and all(isinstance(each, tuple) for each in regions)
    )
    return is_list and all(isinstance(each, str) or _is_plain_region(each) for each in regions)


def _is_plain_region(region: Any) -> bool:
    for part in region if isinstance(region, tuple) else [region]:
        ends = [part.start, part.stop, part.step] if isinstance(part, slice) else []
        if not all(end is None or _is_integer(end) for end in ends):
            return False
        if not (isinstance(part, slice) or part is Ellipsis or _is_integer(part)):
            return False
    return True


def _split(given: Any) -> tuple[Any, Any]:
    if given is None or isinstance(given, torch.Tensor):
        return given, None
    return None, list(given) if isinstance(given, list | tuple | range) else [given]


def _text(part: Any) -> str:
    if isinstance(part, tuple):
        return ",".join([_text(each) for each in part]) or "..."
    if isinstance(part, slice):
        return ":".join(["" if end is None else str(int(end)) for end in (part.start, part.stop, part.step)])
    return "..." if part is Ellipsis else str(part)
