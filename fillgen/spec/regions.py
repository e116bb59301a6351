"""Boxes of a view, given as NumPy's slices."""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from fillgen.errors import FillError, quoted
from fillgen.spec.integers import is_integer, refuse_digit_groups

MAX_REGIONS = 4096
_LIMIT = 2**63 - 1


class Cut(NamedTuple):
    """A slice with all three numbers given. Ends beyond the axis are clipped when it is applied."""

    start: int
    stop: int
    step: int

    @property
    def slice(self) -> slice:
        return slice(*self)

    def __str__(self) -> str:
        whole = _cut(slice(None, None, self.step))
        ends = ("" if end == default else str(end) for end, default in zip(self[:2], whole, strict=False))
        return ":".join(ends) + ("" if self.step == 1 else f":{self.step}")


Box = tuple[Cut, ...]


def halo(ndim: int, width: int) -> tuple[tuple[slice, ...], ...]:
    """The boxes of the outer `width` cells of an array of `ndim` dimensions: two faces for each."""
    for name, number, most in (("ndim", ndim, 64), ("width", width, _LIMIT)):
        if not is_integer(number) or not 0 <= number <= most:
            raise FillError(f"a halo's {name} is {quoted(number)}, but must be an integer from 0 to {most}.")
    return _faces(int(ndim), int(width))  # an unsigned NumPy integer has no negative


@functools.lru_cache  # live fills recognise the same boxes, and do not read them again
def _faces(ndim: int, width: int) -> tuple[tuple[slice, ...], ...]:
    faces = (slice(None, width), slice(-width, None)) if width else ()
    return tuple((slice(width, -width),) * axis + (face,) for axis in range(ndim) for face in faces)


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
    if len(ends) == 1 or not all(end is None or is_integer(end) for end in ends) or part.step == 0:
        raise FillError(f"{quoted(part)} cannot be part of a region. Use slices, integers and '...'.")
    defaults = (_LIMIT, -_LIMIT, -1) if (part.step or 1) < 0 else (0, _LIMIT, 1)
    numbers = (default if end is None else int(end) for end, default in zip(ends, defaults, strict=True))
    return Cut(*(max(-_LIMIT, min(number, _LIMIT)) for number in numbers))


def parse_region(text: str) -> list[Any]:
    """The slices, integers and ellipses that the text has."""

    def part(word: str) -> Any:
        ends = [int(end) if end.strip() else None for end in word.split(":")]
        return slice(*ends) if len(ends) > 1 else int(word)

    refuse_digit_groups(text)
    try:
        words = text.strip().strip("[]").removesuffix(",").split(",")
        return [Ellipsis if word.strip() == "..." else part(word) for word in words]
    except (TypeError, ValueError):
        raise FillError(f"the region {quoted(text)} is not a list of slices, such as ':2, 1:-1'.") from None
