"""Boxes of a view, given as NumPy's slices."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fillgen.errors import FillError, quoted
from fillgen.spec.integers import is_integer, refuse_digit_groups
from fillgen.spec.names import check_argument_name

MAX_REGIONS = 4096
_LIMIT = 2**63 - 1


@dataclass(frozen=True)
class NamedBound:
    """The end of a slice that an argument gives. `form` is the text before the name."""

    name: str
    form: str = ""

    def __str__(self) -> str:
        return self.form + self.name

    @property
    def expression(self) -> str:
        """In C, as a number that means what it does in a slice."""
        return _BOUND_FORMS[self.form][0].format(self.name)

    def given(self, arguments: Mapping[str, Any]) -> int:
        return _BOUND_FORMS[self.form][1](arguments[self.name])


# The last two are a halo's. Unlike `:w` and `-w:`, its faces are empty if the width is 0 or less.
_BOUND_FORMS: dict[str, tuple[str, Callable[[int], int]]] = {
    "": ("{0}", lambda number: number),
    "-": ("{0} < -INT64_MAX ? INT64_MAX : -{0}", lambda number: -number),
    "start+": ("{0} > 0 ? {0} : 0", lambda width: max(width, 0)),
    "end-": ("{0} > 0 ? -{0} : INT64_MAX", lambda width: -width if width > 0 else _LIMIT),
}
_NAMED_BOUND = re.compile(r"(start\+|end-|-|)([A-Za-z_]\w*)")


class Cut(NamedTuple):
    """A slice with all three parts given. Ends beyond the axis are clipped when it is applied."""

    start: int | NamedBound
    stop: int | NamedBound
    step: int

    def as_slice(self, arguments: Mapping[str, Any]) -> slice:
        return slice(*(end.given(arguments) if isinstance(end, NamedBound) else end for end in self))

    def __str__(self) -> str:
        whole = _cut(slice(None, None, self.step))
        ends = ("" if end == default else str(end) for end, default in zip(self[:2], whole, strict=False))
        return ":".join(ends) + ("" if self.step == 1 else f":{self.step}")


Box = tuple[Cut, ...]
Width = int | str


def halo(ndim: int, width: Width | Sequence[Width]) -> tuple[tuple[slice, ...], ...]:
    """The boxes of the outer `width` cells of an array of `ndim` dimensions: two faces for each.

    A width is an integer, or in a spec the name of an argument. Give one for all axes, or one for each.
    """
    if not is_integer(ndim) or not 0 <= ndim <= 64:
        raise FillError(f"a halo's ndim is {quoted(ndim)}, but must be an integer from 0 to 64.")
    widths: Any = width.split(",") if isinstance(width, str) else width
    if not isinstance(widths, list | tuple):
        widths = [widths]
    if len(widths) not in (1, ndim):
        raise FillError(f"the halo has {len(widths)} widths, but {ndim} axes. Give one, or one for each.")
    ends = [_ends_of(each) for each in widths] * (int(ndim) if len(widths) == 1 else 1)
    inner = [slice(*pair) for pair in ends]
    return tuple(
        (*inner[:axis], face)
        for axis, (near, far) in enumerate(ends)
        for face in (slice(None, near), slice(far, None))
        if near
    )


def _ends_of(width: Any) -> tuple[Any, Any]:
    """Where the cells within a halo of this width start and stop."""
    if isinstance(width, str):
        if (width := width.strip()).isidentifier():
            return f"start+{width}", f"end-{width}"
        width = int(width) if re.fullmatch(r"[+-]?\d{1,30}", width) else width
    if not is_integer(width) or not 0 <= width <= _LIMIT:
        raise FillError(
            f"a halo's width is {quoted(width)}, but must be a name, or an integer from 0 to {_LIMIT}."
        )
    return int(width), -int(width) or None  # an unsigned NumPy integer has no negative


def boxes_of(regions: Any, shape: tuple[int | str, ...]) -> tuple[Box, ...]:
    """One cut for each axis of each region. A region is what may stand in `array[...]`, or its text."""
    # `numpy.s_[:2, :3]` is one region, but would pass for two.
    one_region = isinstance(regions, tuple) and not all(isinstance(each, tuple | str) for each in regions)
    is_list = isinstance(regions, Iterable) and getattr(regions, "ndim", 1) > 0
    if one_region or isinstance(regions, str | bytes | bytearray) or not is_list:
        raise FillError(f"regions is {quoted(regions)}, but must be a list, such as [numpy.s_[:2], '-2:'].")
    listed = [region for region, _ in zip(regions, range(MAX_REGIONS + 1), strict=False)]
    if len(listed) > MAX_REGIONS:
        raise FillError(f"there are more than {MAX_REGIONS} regions. Fill them in several calls.")
    return tuple(_box(region, shape) for region in listed)


def _box(region: Any, shape: tuple[int | str, ...]) -> Box:
    if isinstance(region, str):
        parts = parse_region(region)
    else:
        parts = list(region) if isinstance(region, tuple) else [region]
    gap = next((at for at, part in enumerate(parts) if part is Ellipsis), len(parts))
    before, after = parts[:gap], parts[gap + 1 :]
    if len(before) + len(after) > len(shape):
        raise FillError(f"the region {quoted(region)} has more axes than the view's {len(shape)}.")
    parts = [*before, *[slice(None)] * (len(shape) - len(before) - len(after)), *after]
    for axis, (part, extent) in enumerate(zip(parts, shape, strict=True)):
        if is_integer(part):
            if isinstance(extent, int) and not -extent <= part < extent:
                raise FillError(f"the index {quoted(part)} is outside axis {axis}, whose extent is {extent}.")
            parts[axis] = slice(int(part), int(part) + 1 or None)
    return tuple(map(_cut, parts))


def _cut(part: Any) -> Cut:
    if isinstance(part, Cut):
        return part
    ends = (part.start, part.stop, part.step) if isinstance(part, slice) else (part,)
    if len(ends) == 1 or not (part.step is None or is_integer(part.step)) or part.step == 0:
        raise FillError(f"{quoted(part)} cannot be part of a region. Use slices, integers and '...'.")
    defaults = (_LIMIT, -_LIMIT, -1) if (part.step or 1) < 0 else (0, _LIMIT, 1)
    return Cut(*(default if end is None else _end(end) for end, default in zip(ends, defaults, strict=True)))


def _end(given: Any) -> Any:
    if is_integer(given):
        return max(-_LIMIT, min(int(given), _LIMIT))
    if isinstance(given, str) and (
        named := _NAMED_BOUND.fullmatch(re.sub(r"\s*([+-])\s*", r"\1", given.strip()))
    ):
        return NamedBound(check_argument_name(named[2], "a region's bound"), named[1])
    raise FillError(f"{quoted(given)} cannot be part of a region. A slice's ends are integers or names.")


def parse_region(text: str) -> list[Any]:
    """The slices, integers and ellipses that the text has."""

    def part(word: str) -> Any:
        return slice(*map(end, word.split(":"))) if ":" in word else int(word)

    def end(word: str) -> int | str | None:
        if re.match(r"\s*-?\s*[A-Za-z_]", word):
            return None if word.strip() == "None" else word
        return int(word) if word.strip() else None

    refuse_digit_groups(text)
    try:
        words = text.strip().strip("[]").removesuffix(",").split(",")
        return [Ellipsis if word.strip() == "..." else part(word) for word in words]
    except (TypeError, ValueError):
        raise FillError(f"the region {quoted(text)} is not a list of slices, such as ':2, 1:-1'.") from None
