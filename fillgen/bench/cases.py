"""The cases that `bench` times, read from a target's `_cases.toml`."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fillgen import tables
from fillgen.bench.workloads import Workload
from fillgen.codegen.catalog import Target
from fillgen.errors import FillError
from fillgen.files import read_text
from fillgen.spec import values
from fillgen.spec.elements import Element, find_element
from fillgen.spec.fill import Fill
from fillgen.spec.layout import dense_strides, merged_layout
from fillgen.spec.reference import Placement
from fillgen.spec.regions import boxes_of, halo, parse_region
from fillgen.spec.selections import WHOLE, Regions

GUARD = 4096  # spare bytes on each side; a page, so that the array itself starts on one


@dataclass(frozen=True)
class _CaseTable:
    """A `[[case]]` of `_cases.toml`. It stands for one case of each type and size that it lists."""

    suite: str = "cases"
    dtype: tuple[str, ...] = ("float32",)
    bytes: tuple[int, ...] = (2**20,)
    shape: tuple[int, ...] = ()
    view: str = ""
    value: int = 3
    template: str = ""
    live: Literal["NumPy", "PyTorch", "CuPy"] | None = None
    halo: int = 0
    dace: Literal["plain", "auto_optimize"] | None = None
    read_after: bool = False
    fresh_pages: bool = False


@dataclass(frozen=True)
class _CaseFile:
    case: tuple[_CaseTable, ...] = ()
    workload: tuple[Workload, ...] = ()


@dataclass(frozen=True)
class Case:
    suite: str
    name: str
    element: Element
    array_shape: tuple[int, ...]
    index: tuple[slice, ...] = ()  # the view is `array[index]`
    order: tuple[int, ...] = ()  # and then transposed to this order
    value: int = 3
    template: str = ""  # a device function to time on a matrix, in place of the target's best template
    live: str | None = None  # time `fillgen.fill` on this framework's array
    halo: int = 0  # there, fill only a halo of this width
    dace: str | None = None  # time a DaCe program, built this way, in place of the function itself
    read_after: bool = False  # each fill is followed by a read of the array
    fresh_pages: bool = False  # each fill meets pages that were never touched

    @functools.cached_property
    def placement(self) -> Placement:
        shape, size = self.array_shape, self.element.size
        cuts = self.index + (slice(None),) * (len(shape) - len(self.index))
        axes = [
            (range(extent)[cut], step)
            for extent, cut, step in zip(shape, cuts, dense_strides(shape), strict=True)
        ]
        axes = [axes[axis] for axis in self.order] or axes
        return Placement(
            shape=tuple(len(indices) for indices, _ in axes),
            strides=tuple(indices.step * step for indices, step in axes),
            element_bytes=size,
            offset=GUARD + sum(indices.start * step for indices, step in axes) * size,
            buffer_bytes=math.prod(shape) * size + 2 * GUARD,
            selection=Regions(boxes_of(halo(len(shape), self.halo), shape)) if self.halo else WHOLE,
        )

    @property
    def view_bytes(self) -> int:
        shape = self.placement.shape
        inside = math.prod(max(extent - 2 * self.halo, 0) for extent in shape) if self.halo else 0
        return (math.prod(shape) - inside) * self.element.size

    @property
    def pattern(self) -> bytes:
        return values.encode(self.value, self.element)

    @property
    def dense(self) -> bool:
        layout = merged_layout(self.placement.shape, self.placement.strides)
        return layout.dense and not layout.offset

    @property
    def sizes(self) -> tuple[int, ...]:
        """The arguments of `spec`."""
        place = self.placement
        return place.shape if place.strides == (1,) else place.shape + place.strides

    @property
    def spec(self) -> Fill:
        """Nothing is tuned to the case: extents, strides and the value all come at run time."""
        if self.template:
            return Fill(self.element.name, "rows,columns", "pitch,1", name=f"tile_{self.element.name}")
        rank = len(self.placement.shape)
        shape = [f"n{axis}" for axis in range(rank)]
        strides = None if len(self.sizes) == 1 else [f"s{axis}" for axis in range(rank)]
        return Fill(self.element.name, shape, strides, name=f"fill_{self.element.name}_{len(self.sizes)}")


def cases_of(target: Target) -> list[Case | Workload]:
    with target.sandbox.located_errors({}):
        path = target.sandbox.find("_cases.toml")
    file = tables.typed(_CaseFile, tables.load(read_text(path), path, _CaseFile))
    return [*(case for table in file.case for case in _expand(table)), *file.workload]


def _expand(table: _CaseTable) -> Iterator[Case]:
    index = tuple(parse_region(table.view)) if table.view else ()
    if not all(isinstance(part, slice) for part in index):
        raise FillError(f"the view '{table.view}' of a case must be slices, such as ':2, 1:-1'.")
    details = [table.view and f"[{table.view}]", "zeros" * (table.value == 0), table.dace, table.live]
    flags = {
        key: getattr(table, key) for key in ("template", "live", "halo", "dace", "read_after", "fresh_pages")
    }
    for element in map(find_element, table.dtype):
        by_size = {size_text(size): (size // element.size,) for size in table.bytes}
        for label, shape in ({str(table.shape): table.shape} if table.shape else by_size).items():
            name = " ".join(filter(None, [element.name, label, *details]))
            value = min(table.value, 1) if element.kind == "bool" else table.value
            yield Case(table.suite, name, element, shape, index, value=value, **flags)


def size_text(size: int) -> str:
    power = min((size.bit_length() - 1) // 10, 3)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB')[power]}"
