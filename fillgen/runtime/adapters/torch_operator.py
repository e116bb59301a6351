"""The operator `fillgen::fill_`, which stands for a fill in the graphs of `torch.compile`."""

from typing import Any

import torch

from fillgen.errors import FillError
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
            tuple(tensors), numbers if value is None else value, where, regions, template, None
        )


def fill(array: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any) -> Any:
    """What the compiler traces in place of a fill."""
    tensors = list(array) if isinstance(array, list | tuple) else [array]
    if stream is not None or not isinstance(value, int | float | complex | list | tuple | torch.Tensor):
        # The operator cannot take these, so the graph breaks and the fill runs as it is.
        given = tuple(tensors) if isinstance(array, list) else array
        torch.compiler.disable(torch_tensors.fill)(given, value, where, regions, template, stream)
        return array
    for tensor in [*tensors, value]:
        if isinstance(tensor, torch.Tensor) and tensor.requires_grad and torch.is_grad_enabled():
            raise FillError("cannot fill a tensor that requires gradients. Fill it under torch.no_grad().")
    kind, first, second, axis = where if isinstance(where, Where) else ("mask", where, None, 0)
    value_tensor, numbers = _split(value)
    texts = None if regions is None else [_text(region) for region in regions]
    _operator(
        tensors, value_tensor, numbers or [], kind, *_split(first), *_split(second), axis, texts, template
    )
    return array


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
