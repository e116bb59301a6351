"""The calls that `check` makes of each rendered function. Seeded, so a case's number names it."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fillgen.check.specs import REPRESENTATIVES
from fillgen.codegen.choice import Offer, statement
from fillgen.spec.fill import Fill
from fillgen.spec.layout import Size, dense_strides, merged_layout
from fillgen.spec.reference import Placement

_GUARD = 256
_LARGE = 2**32 + 5
_Sizes = dict[str, int]


@dataclass(frozen=True)
class Case:
    fill: int  # which of the batch's specs
    sizes: _Sizes
    placement: Placement
    pattern: bytes
    refused: bool = False  # its rows are shorter than the template can write, so the call must fail


def cases_for(offers: Sequence[Offer], thresholds: Sequence[int], large: bool) -> list[Case]:
    """Smallest first, so that the first to fail is the easiest to read."""
    cases: list[Case] = []
    seen, specs = set(), [offer.spec for offer in offers]
    for index, spec in enumerate(specs):
        draw = random.Random(index)
        # What differs only in its constant, or in a type of the same size, gets a few cases.
        kind = (spec.element.size, spec.element.alignment, spec.shape, spec.strides, spec.selection)
        calls = list(_calls(spec, thresholds, draw))
        if kind in seen and not (spec.source == "argument" and spec.dtype in REPRESENTATIVES):
            calls = draw.sample(calls, min(len(calls), 12))
        seen.add(kind)
        cases += [_case(index, spec, sizes, start, draw) for sizes, start in calls]
    if large:
        cases += _large_cases(specs)
    shortest = [int(statement(offer, "shortest_row") or 0) for offer in offers]
    cases = [
        replace(case, refused=0 < _row_bytes(case) < shortest[case.fill]) if shortest[case.fill] else case
        for case in cases
    ]
    return sorted(cases, key=lambda case: case.placement.buffer_bytes)


def _row_bytes(case: Case) -> int:
    place = case.placement
    return merged_layout(place.shape, place.strides).row.factor * place.element_bytes


def _case(index: int, spec: Fill, sizes: _Sizes, start: int, draw: random.Random) -> Case:
    def known(given: Sequence[Size]) -> list[int]:
        return [sizes[size] if isinstance(size, str) else size for size in given]

    shape = [max(extent, 0) for extent in known(spec.shape)]
    strides = dense_strides(shape) if spec.strides is None else known(spec.strides)
    placement = Placement.around(shape, strides, spec.element.size, _GUARD + start, _GUARD)
    placement = replace(placement, selection=spec.selection)
    if spec.pattern:
        pattern = spec.pattern
    elif spec.dtype == "bool":
        pattern = bytes([draw.getrandbits(1)])
    else:
        pattern = draw.randbytes(spec.element.size) if draw.random() < 0.9 else bytes(spec.element.size)
    return Case(index, sizes, placement, pattern)


def _calls(spec: Fill, thresholds: Sequence[int], draw: random.Random) -> Iterator[tuple[_Sizes, int]]:
    """Run-time sizes, each with a start address modulo 256."""
    size = spec.element.size
    starts = range(0, 128, spec.element.alignment)
    extents = list(dict.fromkeys(extent for extent in spec.shape if isinstance(extent, str)))
    if not extents:
        for start in draw.sample(starts, 16):
            yield _with_strides(spec, {}, draw), start
        return
    for empty in ({name: extent} for name in extents for extent in (0, -1)):
        yield _with_strides(spec, dict.fromkeys(extents, 3) | empty, draw), 0
    yield _with_strides(spec, dict.fromkeys(extents, -2), draw), 0

    def with_longest(name: str, length: int, most: int) -> tuple[_Sizes, int]:
        others = {extent: draw.randint(1, most) for extent in extents}
        start = draw.choice(starts) if draw.random() < 0.8 else draw.choice((0, 16, 32, 64))
        return _with_strides(spec, {**others, name: length}, draw), start

    few = 5 if len(extents) <= 3 else 2
    for length in range(1, max(272 // size, 40)):
        yield with_longest(extents[-1], length, few)
    for start in starts:
        yield with_longest(extents[-1], draw.randint(1, 200), few)[0], start
    if spec.shape.count(extents[-1]) > 1 or len(extents) > 3:
        return  # sizes would grow with a power of the length
    # Many rows, short ones above all; then more than a grid's second dimension holds.
    for _ in range(40 if len(extents) > 1 else 4):
        yield with_longest(
            draw.choice(extents), draw.randint(8, 700), draw.choice((2, 4, 40 if size < 8 else 12))
        )
    if len(spec.shape) > 1 and len(extents) > 1:
        yield with_longest(extents[0], 66_000, 2)
    fixed = math.prod(extent for extent in spec.shape if isinstance(extent, int)) or 1
    for threshold in thresholds:
        # A view with gaps tries only one side of a large threshold, since a dense one tries both.
        for step in (-1, 0, 1) if threshold <= 2**16 or spec.strides is None else (1,):
            yield with_longest(extents[-1], max(threshold // size // fixed + step, 1), 1 if step < 1 else 2)


def _with_strides(spec: Fill, extents: _Sizes, draw: random.Random) -> _Sizes:
    """Adds the named strides: dense, padded, stepped, transposed, reversed, repeated or overlapping."""
    sizes = dict(extents)
    axes = list(zip(spec.shape, spec.strides or (), strict=False))[::-1]
    if draw.random() < 0.3:
        draw.shuffle(axes)
    reach = 1
    for extent, stride in sorted(axes, key=lambda axis: isinstance(axis[1], str)):
        if isinstance(stride, str):
            padded = [reach + 1, reach + draw.randint(1, 9), -(-(reach + 1) // 32) * 32, 2 * reach]
            choices = [1] * 12 + [2, 3, 4, 9, 0] if reach == 1 else [reach] * 2 + padded * 3 + [reach // 2, 0]
            stride = sizes.setdefault(stride, draw.choice(choices) * draw.choice((1, 1, 1, -1)))
        reach = max(reach, abs(stride) * (sizes[extent] if isinstance(extent, str) else extent))
    return sizes


def _large_cases(specs: Sequence[Fill]) -> Iterator[Case]:
    """Past 2**32 elements, for the first spec of one-byte elements that has each set of names."""
    wanted: list[_Sizes] = [
        {"n": _LARGE},
        {"n": _LARGE + 16},
        {"rows": 2, "cols": 2**31 + 5, "ld": 2**31 + 64},
        {"rows": 2**32 // 1000 + 9, "cols": 1000, "ld": 1003},
        {"a": 2, "b": 2**29 + 1, "c": 3, "sa": 2**31 + 9, "sb": 4, "sc": 1},
    ]
    for sizes in wanted:
        for index, spec in enumerate(specs):
            if spec.dtype == "uint8" and spec.symbols == tuple(sizes):
                yield _case(index, spec, sizes, 1, random.Random(1))
                break
