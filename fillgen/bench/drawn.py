"""Cases drawn from a seed, for finding the kinds of view that nobody has tuned."""

import functools
import math
import random
import typing
from dataclasses import replace

from fillgen.bench.cases import Case, size_text
from fillgen.bench.workloads import RenderedWorkload, Select, Workload
from fillgen.errors import FillError
from fillgen.spec.elements import ELEMENTS
from fillgen.spec.regions import boxes_of

INTERFACES = ("source", "dace", "fill")
_TYPES = ("uint8", "float16", "float32", "float64", "complex128")  # one of each size


def drawn_cases(seed: int, count: int, most_bytes: int, interface: str, memory: str) -> list[Case]:
    """The same views for every interface, as far as it can express them."""
    draw = random.Random(seed)
    return [_through(_draw(draw, most_bytes), interface, memory) for _ in range(count)]


def drawn_workloads(seed: int, count: int, most_bytes: int, interface: str) -> list[Workload]:
    """The same colours, selections and lists for source and for `fillgen.fill`."""
    if interface == "dace":
        raise FillError("DaCe has no selections or lists of arrays. Time workloads through source or fill.")
    draw = random.Random(seed)
    workloads = [_workload(draw, most_bytes) for _ in range(count)]
    return workloads if interface == "fill" else [RenderedWorkload(**vars(each)) for each in workloads]


def _draw(draw: random.Random, most_bytes: int) -> Case:
    between = functools.partial(_between, draw)
    element, rank = ELEMENTS[draw.choice(_TYPES)], draw.randint(1, 5)
    left = between(64, most_bytes)
    extents = [max((left if rank == 1 else between(3, min(left, 2**23))) // element.size, 1)]
    left //= extents[0] * element.size
    for remaining in reversed(range(rank - 1)):
        extents.insert(0, between(1, max(left, 1)) if remaining else max(left, 1))
        left //= extents[0]

    index = []
    for axis, extent in enumerate(extents):
        # Padding and odd starts matter most along the rows.
        cut = extent > 2 and draw.random() < (0.7 if axis == rank - 1 else 0.25)
        start, stop = (draw.choice((0, 1, 1, extent // 3)), draw.choice((None, -1))) if cut else (0, None)
        step = draw.choice((1,) * 10 + (2, 3, -1))
        index.append(
            slice(start or None, stop, step) if step > 0 else slice(None, start - 1 if start else None, -1)
        )
    order = draw.sample(range(rank), rank) if draw.random() < 0.3 else range(rank)
    return Case(
        "drawn", "", element, tuple(extents), tuple(index), tuple(order), value=draw.choice((0, 3, 3))
    )


def _workload(draw: random.Random, most_bytes: int) -> Workload:
    """A colour, a selection or a list of arrays, on a view that PyTorch can make."""
    kind = draw.choice(("colour", "list", *filter(None, typing.get_args(Select))))
    arrays = 0 if kind == "colour" else draw.choice((3, 20, 200) if kind == "list" else (0, 0, 0, 8))
    dtype, lanes = draw.choice(("uint8", "float16", "float32", "float64")), draw.choice((3, 3, 5, 21))
    element_bytes = ELEMENTS[dtype].size * (lanes if kind == "colour" else 1)
    left = _between(draw, 4096, most_bytes // max(arrays, 1)) // element_bytes
    columns = _between(draw, 8, min(left // 4, 2**15))
    rows = _between(draw, 4, min(left // columns, 2**12))
    shape = (max(left // columns // rows, 1), rows, columns, *[lanes] * (kind == "colour"))
    view, axis = draw.choice(("", "", ":, :, 1:-1", ":, 1:")), draw.choice((0, 1, 1, 2))
    workload = Workload(
        suite="drawn",
        dtype=dtype,
        shape=shape,
        view=view,
        value=tuple(range(1, lanes + 1)) if kind == "colour" else (draw.choice((0, 3)),),
        select=typing.cast(Select, "" if kind in ("colour", "list") else kind),
        per_mille=draw.choice((1, 30, 500, 950)),
        indices=_between(draw, 1, min(shape[axis] // 2, 4096)),
        axis=axis,
        arrays=arrays,
    )
    details = {"random mask": f" {workload.per_mille / 10}%"}.get(
        kind, f" {workload.indices} on {axis}" * ("indices" in kind)
    )
    name = f"{f'{arrays} x ' * bool(arrays)}{dtype} {shape} [{view or ':'}] {kind}{details}"
    return replace(workload, name=name + " zeros" * (workload.value == (0,)))


def _between(draw: random.Random, least: float, most: float) -> int:
    return max(round(math.exp(draw.uniform(math.log(least), math.log(max(most, least))))), 1)


def _through(case: Case, interface: str, memory: str) -> Case:
    backwards = any(cut.step < 0 for cut in case.index)
    if interface == "dace":
        # An assignment in DaCe neither transposes nor runs backwards.
        index = tuple(cut if cut.step > 0 else slice(None) for cut in case.index)
        case = replace(case, index=index, order=(), dace="auto_optimize")
    elif interface == "fill":
        case = replace(case, live="NumPy" if memory == "host" else "CuPy" if backwards else "PyTorch")
    view = ", ".join(map(str, boxes_of([case.index], case.array_shape)[0]))
    turned = f" axes {case.order}" if list(case.order) != sorted(case.order) else ""
    name = f"{case.element.name} {case.array_shape} [{view}]{turned} {size_text(case.view_bytes)}"
    return replace(case, name=name + " zeros" * (case.value == 0))
