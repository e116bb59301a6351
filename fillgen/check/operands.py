"""Draws what a selection names: its numbers, and the contents of its masks, lists and bounds."""

import random
from dataclasses import replace
from typing import Any

import numpy
from numpy.typing import NDArray

from fillgen.check.case import Case
from fillgen.check.strides import known, known_strides, with_strides
from fillgen.spec.fill import Fill
from fillgen.spec.operand_selections import ArrayArgument, At, OperandSelection
from fillgen.spec.reference import Placement

_WILD = (-(2**63), 2**63 - 1, 2**32, -(2**32), 2**31, 2**61)
_LARGE_BYTES = 2**30  # NumPy takes too long for a ragged selection of such an array


def with_selection(case: Case, spec: Fill, draw: random.Random) -> Case:
    """The case with arguments for all that the spec's selection names."""
    selection, arrays = spec.selection, case.arrays or ((case.sizes, case.placement),)
    if not isinstance(selection, OperandSelection) or case.arrays == ():
        return replace(case, sizes={name: 0 for _, name in spec.selection_parameters} | dict(case.sizes))
    # Many arrays share one selection, which must then reach as far as the largest along each axis.
    shape = [max(extents) for extents in zip(*(place.shape for _, place in arrays), strict=True)]
    extent = shape[selection.axis] if shape else 1
    is_large = case.placement.buffer_bytes > _LARGE_BYTES
    sizes, block = dict(case.sizes), bytearray()
    if isinstance(selection, At):
        counts = [extent // 2] if is_large else [0, 1, 2, 3, 9, 9, 40, min(extent, 700)]
        sizes |= dict.fromkeys(selection.operand_shape(shape), draw.choice(counts))
    for operand in selection.operands:
        if isinstance(operand, str):
            sizes.setdefault(operand, 1 if is_large else number_near(extent, draw))
        elif isinstance(operand, ArrayArgument):
            own_shape = known(selection.operand_shape(shape), sizes)
            sizes = with_strides(own_shape, operand.strides, sizes, draw)
            dtype = numpy.dtype(operand.dtype)
            before = len(block) + -len(block) % 8 + dtype.itemsize * draw.choice((0, 0, 1, 3, 8))
            place = Placement.around(
                own_shape, known_strides(operand.strides, own_shape, sizes), dtype.itemsize, before, 0
            )
            count = (place.buffer_bytes - before) // dtype.itemsize
            contents = (
                _booleans(count, is_large, draw)
                if dtype.kind == "b"
                else _integers(count, extent, dtype, draw)
            )
            block += bytes(before - len(block)) + contents.tobytes()
            sizes[operand.name] = place.offset

    def bound(own: Any, place: Placement) -> Placement:
        arguments: dict[str, Any] = {**sizes, **own}
        for each in (each for each in selection.operands if isinstance(each, ArrayArgument)):
            extents = known(selection.operand_shape(place.shape), arguments)
            strides = known_strides(each.strides, extents, arguments)
            steps = [stride * numpy.dtype(each.dtype).itemsize for stride in strides]
            arguments[each.name] = numpy.ndarray(extents, each.dtype, block, sizes[each.name], steps)
        return replace(place, arguments=arguments)

    case = replace(case, sizes=sizes, operands=bytes(block))
    if case.arrays is None:
        return replace(case, placement=bound({}, case.placement))
    return replace(case, arrays=tuple((own, bound(own, place)) for own, place in arrays))


def number_near(extent: int, draw: random.Random) -> int:
    """Mostly within or just outside an axis, from either end."""
    if draw.random() < 0.06:
        return draw.choice(_WILD)
    return draw.randint(0, min(extent, 3)) if draw.random() < 0.3 else draw.randint(-extent - 2, extent + 2)


def _booleans(count: int, is_large: bool, draw: random.Random) -> NDArray[numpy.bool_]:
    """From empty to full, in single elements or in stretches."""
    share = 0.5 if is_large else draw.choice((0, 0.02, 0.5, 0.5, 0.5, 0.97, 1))
    stretch = 1000 if is_large else draw.choice((1, 1, 1, 7, 150))
    chosen = numpy.random.default_rng(draw.getrandbits(32)).random(count // stretch + 1) < share
    return chosen.repeat(stretch)[:count]


def _integers(count: int, extent: int, dtype: numpy.dtype[Any], draw: random.Random) -> NDArray[Any]:
    numbers = numpy.random.default_rng(draw.getrandbits(32))
    near = numbers.integers(draw.choice((0, -extent - 2)), extent + 3, count)
    return numpy.where(numbers.random(count) < 0.04, numbers.choice(_WILD, count), near).astype(dtype)
