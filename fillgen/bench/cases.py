"""The cases that `bench` times, read from a target's `_cases.toml`."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fillgen import values
from fillgen.catalog import Target, schema
from fillgen.elements import Element, find_element
from fillgen.errors import FillError
from fillgen.files import read_text
from fillgen.layout import merge_view
from fillgen.reference import Placement, dense_strides
from fillgen.regions import boxes_of, halo, parse_region
from fillgen.spec import Fill

GUARD = 4096  # spare bytes on each side; a page, so that the array itself starts on one

_SCHEMA = {
    "case": [
        {
            "suite": str,
            "dtype": [str],
            "bytes": [int],
            "shape": [int],
            "view": str,
            "value": int,
            "template": str,
            "live": ("NumPy", "PyTorch", "CuPy"),
            "halo": int,
            "dace": ("plain", "auto_optimize"),
            "read_after": bool,
            "fresh_pages": bool,
        }
    ]
}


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
    live: str = ""  # time `fillgen.fill` on this framework's array
    halo: int = 0  # there, fill only a halo of this width
    dace: str = ""  # time a DaCe program, built this way, in place of the function itself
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
            regions=boxes_of(halo(len(shape), self.halo), shape) if self.halo else None,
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
        layout = merge_view(self.placement.shape, self.placement.strides)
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


def cases_of(target: Target) -> list[Case]:
    with target.sandbox.located_errors({}):
        path = target.sandbox.find("_cases.toml")
    tables = schema.load(read_text(path), path, _SCHEMA).get("case", ())
    return [case for table in tables for case in _expand(**table)]


def _expand(
    suite: str = "cases",
    dtype: tuple[str, ...] = ("float32",),
    bytes: tuple[int, ...] = (2**20,),
    shape: tuple[int, ...] = (),
    view: str = "",
    value: int = 3,
    **flags: Any,
) -> Iterator[Case]:
    index = tuple(parse_region(view)) if view else ()
    if not all(isinstance(part, slice) for part in index):
        raise FillError(f"the view '{view}' of a case must be slices, such as ':2, 1:-1'.")
    for element in map(find_element, dtype):
        arrays = {str(tuple(shape)): shape} if shape else {size_text(n): (n // element.size,) for n in bytes}
        for label, extents in arrays.items():
            name = (
                f"{element.name} {label}" + (f" [{view}]" if view else "") + (" zeros" if value == 0 else "")
            )
            name += "".join(f" {flags[key]}" for key in ("dace", "live") if key in flags)
            number = min(value, 1) if element.kind == "bool" else value
            yield Case(suite, name, element, tuple(extents), index, value=number, **flags)


def size_text(size: int) -> str:
    power = min((size.bit_length() - 1) // 10, 3)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB')[power]}"
