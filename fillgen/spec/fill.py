"""The description of one fill."""

import enum
import functools
import math
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from fillgen.errors import FillError, quoted
from fillgen.spec.elements import Element, find_element
from fillgen.spec.integers import is_integer, refuse_digit_groups
from fillgen.spec.layout import EMPTY, Layout, Size
from fillgen.spec.names import check_argument_name, check_function_name
from fillgen.spec.regions import boxes_of, halo
from fillgen.spec.selections import WHOLE, Regions, Selection
from fillgen.spec.where_text import selection_from

MAX_RANK = 8
MAX_SYMBOLS = 4 * MAX_RANK
_BYTE_LIMIT = 2**63

ValueSource = Literal["constant", "argument", "pointer"]


class _Marker(enum.Enum):
    POINTER = "pointer"
    JOBS = "jobs"

    def __repr__(self) -> str:
        return f"fillgen.{self.name}"


POINTER = _Marker.POINTER
"""As a fill's value: read it from the target's memory when the fill executes."""

JOBS = _Marker.JOBS
"""As `many`: `fillgen.fill` describes each array, value and selection at run time."""


@dataclass(frozen=True, init=False)
class Fill:
    """Sets every element of an array or a view to one value.

    dtype:   a type's name, or a NumPy, PyTorch or DaCe type.
    shape:   extents, each an integer or the name of a run-time argument.
    strides: in elements, integers or names; dense in C order if left out.
    value:   a constant, `POINTER`, or None for a run-time argument.
    bits:    the constant as a raw pattern, in place of `value`.
    regions: boxes of the view, as NumPy's slices, to fill in place of the whole.
    name:    the generated function's name.
    where:   a mask, an index list, a range or a triangle, to fill in place of the whole.
    many:    whether the function takes a table of arrays, each with its own sizes.
    """

    dtype: str
    shape: tuple[Size, ...]
    strides: tuple[Size, ...] | None
    # Specs compare by pattern: 0.0 == -0.0 and NaN != NaN would both mislead.
    value: Any = field(compare=False)
    bits: int | str | None = field(compare=False)
    name: str
    regions: Any = field(compare=False)
    where: Any = field(compare=False)
    many: Any
    selection: Selection = field(init=False, repr=False)
    source: ValueSource = field(init=False, repr=False)
    pattern: bytes | None = field(init=False, repr=False)

    def __init__(
        self,
        dtype: object = "float32",
        shape: Sequence[Size] | Size = ("n",),
        strides: Sequence[Size] | Size | None = None,
        value: Any = None,
        bits: int | str | None = None,
        name: str = "fill",
        regions: Any = None,
        where: Any = None,
        many: Any = False,
    ) -> None:
        if not isinstance(many, bool) and many is not JOBS:
            raise FillError(f"many is {quoted(many)}, but must be true or false.")
        element = find_element(dtype)
        if isinstance(value, str) and value.strip().lower() == POINTER.value:
            value = POINTER
        pattern = _pattern(value, bits, element)
        vars(self).update(
            dtype=element.name,
            shape=_sizes(shape, "shape", "an extent"),
            strides=None if strides is None else _sizes(strides, "strides", "a stride"),
            value=value,
            bits=bits,
            name=check_function_name(name),
            source="constant" if pattern else "pointer" if value is POINTER else "argument",
            pattern=pattern,
            where=where,
            many=many,
        )
        self._check_view()
        selection = _selection(regions, where, self.shape)
        vars(self).update(selection=selection, regions=regions if regions is selection else selection.regions)
        self._check_names()

    @property
    def element(self) -> Element:
        return find_element(self.dtype)

    @property
    def needs(self) -> tuple[str, ...]:
        """What a template must say that it serves, to be offered this fill."""
        table = ("jobs",) if self.many is JOBS else ("many",) if self.many else ()
        return *self.selection.needs, *table, *self.element.needs

    @property
    def symbols(self) -> tuple[str, ...]:
        """The named extents, strides and bounds of regions, in the order of the function's arguments."""
        sizes = (*self.shape, *(self.strides or ()), *self.selection.symbols)
        return tuple(dict.fromkeys(size for size in sizes if isinstance(size, str)))

    @property
    def selection_parameters(self) -> tuple[tuple[str, str], ...]:
        """The C types and names of the parameters after the value. A size may be one of the symbols."""
        shared = {("int64_t", name) for name in self.symbols}
        return tuple(each for each in self.selection.parameters if each not in shared)

    @property
    def argument_names(self) -> tuple[str, ...]:
        table = ("arrays", "array_count") if self.many else ()
        return *table, *self.symbols, *(name for _, name in self.selection_parameters)

    @property
    def layout(self) -> Layout:
        return EMPTY if self.known_views == () else self._layout_as_given

    @functools.cached_property
    def _layout_as_given(self) -> Layout:
        return self.selection.layout(self.shape, self.strides)

    @functools.cached_property
    def known_views(self) -> tuple[Layout, ...] | None:
        """The merged views that are set, if render time knows them all."""
        is_open = self._layout_as_given.names or self.many
        views = None if is_open else self.selection.known_views(*self._sizes_that_matter())
        return None if views is None else tuple(view for view in views if not view.empty)

    def _sizes_that_matter(self) -> tuple[list[int], list[int] | None]:
        """If the layout has no names, those of the spec make no difference."""
        shape, strides = (
            [size if isinstance(size, int) else 0 for size in sizes]
            for sizes in (self.shape, self.strides or ())
        )
        return shape, strides or None

    def _check_names(self) -> None:
        if len(self.symbols) > MAX_SYMBOLS:
            raise FillError(f"there are more than {MAX_SYMBOLS} named extents, strides and bounds.")
        names = self.argument_names
        for name in (name for name in names if names.count(name) > 1):
            raise FillError(f"two of the function's arguments would be named '{name}'. Rename one.")

    def _check_view(self) -> None:
        if self.strides is not None and len(self.strides) != len(self.shape):
            raise FillError(
                f"shape has rank {len(self.shape)}, but strides has rank {len(self.strides)}. "
                "Give one stride for each extent, in elements."
            )
        known = [extent for extent in self.shape if isinstance(extent, int)]
        if min(known, default=0) < 0:
            raise FillError(f"the extent {quoted(min(known))} is negative. Extents are 0 or more.")
        span = 1 + sum(
            abs(stride) * (max(extent - 1, 1) if isinstance(extent, int) else 1)
            for extent, stride in zip(self.shape, self.strides or (), strict=False)
            if isinstance(stride, int)
        )
        if max(span, math.prod(filter(None, known))) * self.element.size >= _BYTE_LIMIT:
            raise FillError("the view takes 2**63 bytes or more, which no pointer reaches. Check its sizes.")


def spec_from(fields: Mapping[str, Any]) -> Fill:
    """From the command line or a spec file, where `halo` is a way to give regions."""
    given = {key: value for key, value in fields.items() if value is not None}
    if (width := given.pop("halo", None)) is None:
        return Fill(**given)
    spec = Fill(**given)
    given["regions"] = (*(spec.regions or ()), *halo(len(spec.shape), width))
    return Fill(**given)


def constant_of(spec: Fill) -> tuple[Any, str | None]:
    """The constant as a number, and as text that gives the same bits. Each is None if there is none."""
    if not spec.pattern:
        return None, None
    from fillgen.spec import values

    return values.decode(spec.pattern, spec.element), values.spell(spec.pattern, spec.element)


def _selection(regions: Any, where: Any, shape: tuple[Size, ...]) -> Selection:
    if where is not None:
        if regions is not None:
            raise FillError("a fill has one selection. Give where, or else regions or a halo.")
        return selection_from(where, shape)
    if regions is None or isinstance(regions, Selection):
        return regions or WHOLE
    boxes = boxes_of(regions, shape)
    return WHOLE if boxes and not shape else Regions(boxes)  # the only box of rank 0 is the whole


def _pattern(value: Any, bits: int | str | None, element: Element) -> bytes | None:
    if bits is None and (value is None or value is POINTER):
        return None
    if bits is not None and value is not None:
        raise FillError("value and bits both give the constant. Leave one out.")
    # Only constants need NumPy, whose import is a quarter of a command's time.
    from fillgen.spec import values

    return values.encode(value, element) if bits is None else values.encode_bits(bits, element)


def _sizes(given: Any, key: str, role: str) -> tuple[Size, ...]:
    """Extents or strides, from a sequence, a single one, or text such as "rows, 128"."""
    if isinstance(given, str):
        if not given.strip():
            raise FillError(f"{key} is empty. Give integers or names, or () for rank 0.")
        refuse_digit_groups(given)
        text = given.strip().strip("()[]").strip().removesuffix(",")
        given = text.split(",") if text else ()
    elif isinstance(given, numbers.Integral):
        given = (given,)
    if not isinstance(given, Sequence) and getattr(given, "ndim", None) != 1:
        raise FillError(f"{key} is {quoted(given)}, but must be a sequence of integers and names.")
    if len(given) > MAX_RANK:
        raise FillError(f"{key} has rank {len(given)}, but the most is {MAX_RANK}. Merge dense dimensions.")
    return tuple(_size(size, role) for size in given)


def _size(size: Any, role: str) -> Size:
    if is_integer(size):
        return int(size)
    if isinstance(size, str):
        size = size.strip()
        if re.fullmatch(r"[+-]?\d{1,100}(_\d{1,100}){0,20}", size, re.ASCII):
            return int(size)
        if size.isidentifier():
            return check_argument_name(size, role)
    raise FillError(f"{quoted(size)} cannot be {role}. Give an integer or a name; commas separate them.")
