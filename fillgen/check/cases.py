"""The calls that `check` makes of each rendered function. Seeded, so a case's number names it."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fillgen.check.case import Case
from fillgen.check.operands import number_near, with_selection
from fillgen.check.specs import REPRESENTATIVES
from fillgen.check.strides import known, known_strides, with_strides
from fillgen.codegen.choice import Offer, statement
from fillgen.spec.fill import Fill
from fillgen.spec.layout import merged_layout
from fillgen.spec.reference import Placement

_GUARD = 256
_LARGE = 2**32 + 5
_Sizes = dict[str, int]


_MOST_BYTES = 2**24  # of a case with large elements
_FEW, _SOME = 12, 70


def cases_for(offers: Sequence[Offer], thresholds: Sequence[int], large: bool) -> list[Case]:
    """Smallest first, so that the first to fail is the easiest to read."""
    cases: list[Case] = []
    seen, specs = set(), [offer.spec for offer in offers]
    for index, spec in enumerate(specs):
        draw = random.Random(index)
        # What differs only in its constant, or in a type of the same size, gets a few cases.
        kind = (spec.element.size, spec.element.alignment, spec.shape, spec.strides, spec.selection)
        calls = list(_calls(spec, thresholds, draw))
        if spec.element.size > 16:
            calls = [call for call in calls if _placement(spec, call[0], 0, 0).buffer_bytes < _MOST_BYTES]
        if spec.many:
            cases += _cases_of_many(index, spec, calls, draw)
            continue
        if kind in seen and not (spec.source == "argument" and spec.dtype in REPRESENTATIVES):
            calls = draw.sample(calls, min(len(calls), _FEW))
        elif spec.needs and (spec.selection.needs or spec.strides):  # the last calls are the largest
            calls = draw.sample(calls[:-_FEW], min(len(calls[:-_FEW]), _SOME)) + calls[-_FEW:]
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


def _placement(spec: Fill, sizes: _Sizes, before: int, after: int) -> Placement:
    shape = [max(extent, 0) for extent in known(spec.shape, sizes)]
    strides = known_strides(spec.strides, shape, sizes)
    placement = Placement.around(shape, strides, spec.element.size, before, after)
    return replace(placement, selection=spec.selection, arguments=sizes)


def _case(index: int, spec: Fill, sizes: _Sizes, start: int, draw: random.Random) -> Case:
    placement = _placement(spec, sizes, _GUARD + start, _GUARD)
    return with_selection(Case(index, sizes, placement, _pattern(spec, draw)), spec, draw)


def _cases_of_many(
    index: int, spec: Fill, calls: list[tuple[_Sizes, int]], draw: random.Random
) -> Iterator[Case]:
    """Tables from empty to longer than a launch holds. Arrays lie close together, and some come twice."""
    calls = sorted(calls, key=lambda call: _placement(spec, call[0], 0, 0).buffer_bytes)
    small = calls[: len(calls) // 2 + 1]
    tables = [draw.choices(calls, k=count) for count in (0, 1, 1, 2, 2, 3, 3, 5, 9)]
    for table in (*tables, [*draw.choices(small, k=30), calls[-1], *small[:9]], draw.choices(small, k=700)):
        arrays, end = [], _GUARD
        for sizes, start in table:
            arrays.append((sizes, _placement(spec, sizes, end + start % 32, 0)))
            end = arrays[-1][1].buffer_bytes
        arrays += draw.sample(arrays, len(arrays) // 3)
        buffer = Placement((end + _GUARD,), (1,), 1, 0, end + _GUARD)
        yield with_selection(Case(index, {}, buffer, _pattern(spec, draw), arrays=tuple(arrays)), spec, draw)


def _pattern(spec: Fill, draw: random.Random) -> bytes:
    if spec.pattern:
        return spec.pattern
    if spec.dtype == "bool":
        return bytes([draw.getrandbits(1)])
    pattern = draw.randbytes(spec.element.size) if draw.random() < 0.9 else bytes(spec.element.size)
    return pattern.replace(b"\xff", b"\xfe") if len(pattern) > 16 else pattern  # which leaves a blank byte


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
        yield with_longest(extents[-1], draw.randint(1, 200 if size <= 16 else 5), few)[0], start
    if spec.shape.count(extents[-1]) > 1 or len(extents) > 3:
        return  # sizes would grow with a power of the length
    # Many rows, short ones above all; then more than a grid's second dimension holds.
    for _ in range(40 if len(extents) > 1 else 4):
        yield with_longest(
            draw.choice(extents),
            draw.randint(8, 700 if size <= 16 else 40),
            draw.choice((2, 4, 40 if size < 8 else 12)),
        )
    if len(spec.shape) > 1 and len(extents) > 1:
        yield with_longest(extents[0], 66_000, 2)
    fixed = math.prod(extent for extent in spec.shape if isinstance(extent, int)) or 1
    for threshold in thresholds:
        # A view with gaps tries only one side of a large threshold, since a dense one tries both.
        for step in (-1, 0, 1) if threshold <= 2**16 or spec.strides is None else (1,):
            yield with_longest(extents[-1], max(threshold // size // fixed + step, 1), 1 if step < 1 else 2)


def _with_strides(spec: Fill, extents: _Sizes, draw: random.Random) -> _Sizes:
    sizes = with_strides(spec.shape, spec.strides, extents, draw)
    longest = max(known(spec.shape, sizes), default=0)
    return {name: number_near(max(longest, 0), draw) for name in spec.selection.symbols} | sizes


def _large_cases(specs: Sequence[Fill]) -> Iterator[Case]:
    """Past 2**32 bytes, for the first spec that has each set of names and each kind of selection."""
    wanted: list[tuple[str, _Sizes]] = [
        ("", {"n": _LARGE}),
        ("", {"n": _LARGE + 16}),
        ("", {"rows": 2, "cols": 2**31 + 5, "ld": 2**31 + 64}),
        ("", {"rows": 2**32 // 1000 + 9, "cols": 1000, "ld": 1003}),
        ("", {"a": 2, "b": 2**29 + 1, "c": 3, "sa": 2**31 + 9, "sb": 4, "sc": 1}),
        ("any_element", {"n": _LARGE // 100 + 9}),
        *((kind, {"a": 1030, "b": 2047, "c": 2049}) for kind in ("mask", "at", "between", "triangles")),
    ]
    for need, sizes in wanted:
        for index, spec in enumerate(specs):
            if spec.dtype in ("uint8", "bytes100") and (" ".join(spec.needs), spec.symbols) == (
                need,
                tuple(sizes),
            ):
                yield _case(index, spec, sizes, 1, random.Random(1))
                break
