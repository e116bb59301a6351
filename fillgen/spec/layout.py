"""Reduces a view to the fewest loops that cover it, as far as render time can tell.

A fill does not care about the order of its stores, nor how often it writes an element. So axes may
be dropped, flipped, reordered and merged. What is left is rows of adjacent elements, repeated
along some axes.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

Size = int | str  # a number, or the name of a run-time argument


@dataclass(frozen=True)
class Product:
    """An integer times some run-time arguments. Prints as a C expression."""

    factor: int
    names: tuple[str, ...] = ()

    @property
    def known(self) -> int | None:
        """The number, if render time knows it."""
        return None if self.names else self.factor

    def __mul__(self, other: "Product | Size") -> "Product":
        if isinstance(other, int):
            other = Product(other)
        elif isinstance(other, str):
            other = Product(1, (other,))
        return Product(self.factor * other.factor, tuple(sorted(self.names + other.names)))

    def __str__(self) -> str:
        factor = () if self.factor == 1 and self.names else (str(self.factor),)
        return " * ".join(self.names + factor)


_ONE = Product(1)


class Offset(str):
    """A number of elements, as a C expression. It is false if it is 0."""

    known: int | None

    def __new__(cls, number: int = 0, terms: Sequence[str] = ()) -> "Offset":
        offset = super().__new__(cls, " + ".join([str(number), *terms] if number or not terms else terms))
        offset.known = None if terms else number
        return offset

    def __bool__(self) -> bool:
        return self.known != 0


@dataclass(frozen=True)
class Axis:
    extent: Product
    stride: Product


@dataclass(frozen=True)
class Layout:
    """All in elements."""

    row: Product
    axes: tuple[Axis, ...]  # innermost first
    offset: Offset  # from element [0, 0, ...] to the first row
    extents: tuple[str, ...]  # the named ones: the view is empty unless all are positive
    boxed: bool = False  # a selection is yet to be applied to it, so its axes are the spec's own

    @property
    def empty(self) -> bool:
        return self.row.known == 0

    @property
    def dense(self) -> bool:
        return not self.axes

    @property
    def count(self) -> Product:
        return math.prod((axis.extent for axis in self.axes), start=self.row)

    @property
    def span(self) -> int:
        """From the first element to the one after the last. All sizes must be known."""
        return self.row.factor + sum((axis.extent.factor - 1) * axis.stride.factor for axis in self.axes)

    @property
    def interleaves(self) -> bool:
        """Whether an axis steps by less than the span of those within it. All sizes must be known."""
        inner = (replace(self, axes=self.axes[:count]) for count in range(len(self.axes)))
        return any(axis.stride.factor < within.span for axis, within in zip(self.axes, inner, strict=True))

    @property
    def names(self) -> set[str]:
        """The run-time arguments that matter. The stride of an axis with one element does not."""
        sizes = [self.row, *(size for axis in self.axes for size in (axis.extent, axis.stride))]
        return {*self.extents, *(name for size in sizes for name in size.names)}

    @property
    def final(self) -> bool:
        """Whether the run-time arguments can make no difference to the order and merging of axes."""
        sizes = [self.row, *(size for axis in self.axes for size in (axis.stride, axis.extent))]
        if self.boxed or any(size.known is None for size in sizes[:-1]):
            return False
        return self.dense or self.axes[0].stride.factor > self.row.factor


EMPTY = Layout(Product(0), (), Offset(), ())
_Sizes = Sequence[Size]


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(max(extent, 1) for extent in shape[axis + 1 :]) for axis in range(len(shape)))


def boxed_layout(shape: _Sizes, strides: _Sizes | None) -> Layout:
    if 0 in shape:
        return EMPTY
    return Layout(_ONE, tuple(given_axes(shape, strides)), Offset(), _named(shape), boxed=True)


def merged_layout(shape: _Sizes, strides: _Sizes | None, start: int = 0) -> Layout:
    """`start` is where element [0, 0, ...] lies. _shared/parts/merge.h does the same at run time."""
    if 0 in shape:
        return EMPTY
    axes = [axis for axis in given_axes(shape, strides) if axis.extent.known != 1 and axis.stride.known != 0]
    offset = _offset(start, [axis for axis in axes if axis.stride.factor < 0])
    axes = [Axis(axis.extent, axis.stride * -1) if axis.stride.factor < 0 else axis for axis in axes]
    axes.sort(key=lambda axis: axis.stride.known or math.inf)
    row, *rest = _merge_all([Axis(_ONE, _ONE), *axes])
    return Layout(row.extent, tuple(rest), offset, _named(shape))


def _named(shape: _Sizes) -> tuple[str, ...]:
    return tuple(dict.fromkeys(extent for extent in shape if isinstance(extent, str)))


def given_axes(shape: _Sizes, given_strides: _Sizes | None) -> list[Axis]:
    """Last dimension first."""
    extents = [_ONE * extent for extent in reversed(shape)]
    if given_strides is None:
        strides = [math.prod(extents[:index], start=_ONE) for index in range(len(extents))]
    else:
        strides = [_ONE * stride for stride in reversed(given_strides)]
    return [Axis(extent, stride) for extent, stride in zip(extents, strides, strict=True)]


def _offset(start: int, backward: list[Axis]) -> Offset:
    known = sum((axis.extent.factor - 1) * axis.stride.factor for axis in backward if axis.extent.known)
    terms = [
        f"(1 - {axis.extent})" + ("" if axis.stride.factor == -1 else f" * {-axis.stride.factor}")
        for axis in backward
        if not axis.extent.known
    ]
    return Offset(start + known, terms)


def _merge_all(axes: list[Axis]) -> list[Axis]:
    """The first axis is the row, which takes others in and never goes away."""
    for inner, outer in itertools.permutations(range(len(axes)), 2):
        if outer != 0 and (extent := _joint_extent(axes[inner], axes[outer])):
            axes[inner] = Axis(extent, axes[inner].stride)
            del axes[outer]
            return _merge_all(axes)
    return axes


def _joint_extent(inner: Axis, outer: Axis) -> Product | None:
    """The extent with which `inner` alone covers both, if `outer` continues or overlaps it."""
    if outer.stride == inner.stride * inner.extent:
        return inner.extent * outer.extent
    if any(size.names for size in (inner.extent, inner.stride, outer.extent, outer.stride)):
        return None
    step, rest = divmod(outer.stride.factor, inner.stride.factor)
    if rest or step > inner.extent.factor:
        return None
    return Product((outer.extent.factor - 1) * step + inner.extent.factor)
