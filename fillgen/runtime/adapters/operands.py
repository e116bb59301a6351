"""The arrays that a fill reads beside those that it writes."""

from collections.abc import Sequence
from typing import Any

from fillgen.errors import FillError
from fillgen.runtime.patterns import lanes_in
from fillgen.spec.where import Where


def arrays_among(kind: Any, arrays: Sequence[Any], value: Any, where: Any) -> list[Any]:
    """All of one framework's arrays that a call uses."""
    operands = (where.first, where.second) if isinstance(where, Where) else (where,)
    return [each for each in (*arrays, value, *operands) if isinstance(each, kind)]


def lanes_of(value: Any, arrays: Sequence[Any]) -> int:
    """For a value on a device, which must be one element or one row of the arrays' type."""
    lanes = lanes_in(tuple(value.shape))
    if any(getattr(array, "dtype", None) != value.dtype for array in arrays):
        raise FillError(f"a value on a device must have the type of every array, but it is {value.dtype}.")
    return lanes
