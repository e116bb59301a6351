"""Packs one call of a kernel. All frameworks end here."""

import array
import functools
import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fillgen.codegen.records import LIVE_CALL
from fillgen.errors import FillError, RefusalError
from fillgen.runtime.kernels import Device, Kernel, kernel_for
from fillgen.spec.elements import ELEMENTS
from fillgen.spec.fill import MAX_RANK
from fillgen.spec.layout import merged_layout
from fillgen.spec.regions import Box, Cut, boxes_of

# With the extents and strides, for each rank.
_PACK = [LIVE_CALL.packer(f"{2 * rank}q").pack for rank in range(MAX_RANK + 1)]
_WHOLE_AXIS = Cut(0, 1, 1)
_packed_regions: dict[tuple[int, Any], tuple[Any, int, bytes]] = {}


def launch(
    device: Device,
    stream: int,
    dtype: str,
    address: int,
    shape: Sequence[int],
    strides: Sequence[int],
    stride_unit: int,
    value: bytes | int,
    regions: Any,
    template: str | None,
) -> None:
    """Strides count `stride_unit` bytes. `value` is a pattern, or its address on the device."""
    rank = len(shape)
    pointer, pattern = (0, value) if isinstance(value, bytes) else (value, b"")
    if regions is not None:
        count, boxes = _boxes(regions, tuple(shape))
        kernel = kernel_for(device, dtype, "any" if rank > 3 else "three axes", pointer != 0, True, template)
    elif template is None and rank <= MAX_RANK:
        count, boxes, kernel = 0, b"", kernel_for(device, dtype, "any", pointer != 0, False, None)
    else:
        view = (address, shape, [stride * stride_unit for stride in strides])
        kernel, (address, shape, strides) = _fitting_kernel(device, dtype, view, pattern, template)
        count, boxes, stride_unit, rank = 0, b"", 1, len(shape)
    record = _PACK[rank](
        pattern, address, pointer, stream, device.number, stride_unit, rank, count, *shape, *strides
    )
    if failure := kernel.fill_live(record + boxes):
        raise FillError(f"cannot fill the array: {failure.decode()}.")


def live_boxes(regions: Any, shape: tuple[int, ...]) -> tuple[Box, ...]:
    if len(shape) > MAX_RANK:
        raise FillError(f"the array has {len(shape)} dimensions, but with regions the most is {MAX_RANK}.")
    return boxes_of(regions, shape)


def _boxes(regions: Any, shape: tuple[int, ...]) -> tuple[int, bytes]:
    """A stencil passes the same regions at each step, and comparing them is far quicker than reading them."""
    key = id(regions), shape
    known = _packed_regions.get(key)
    try:
        if known and known[0] == regions:
            return known[1:]
    except ValueError:  # a region is an array, which reading them refuses
        pass
    boxes = live_boxes(regions, shape)
    padding = (_WHOLE_AXIS,) * ((3 if len(shape) <= 3 else MAX_RANK) - len(shape))
    packed = array.array("q", (number for box in boxes for cut in padding + box for number in cut)).tobytes()
    if isinstance(regions, list | tuple):
        if len(_packed_regions) >= 64:
            _packed_regions.clear()
        _packed_regions[key] = _snapshot(regions), len(boxes), packed
    return len(boxes), packed


@dataclass(eq=False)
class _Index:
    """Equal to that integer alone. To NumPy, `True` and `array([True])` are masks, though they equal 1."""

    number: Any

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self.number) and bool(other == self.number)


def _snapshot(part: Any) -> Any:
    if isinstance(part, list | tuple):
        return (list if isinstance(part, list) else tuple)(map(_snapshot, part))
    return _Index(part) if isinstance(part, numbers.Integral) else part


_View = tuple[int, Sequence[int], Sequence[int]]  # address, extents, strides in bytes


def _fitting_kernel(
    device: Device, dtype: str, view: _View, pattern: bytes, template: str | None
) -> tuple[Kernel, _View]:
    """The most general form that the template serves and the array has."""
    outcome = None
    for name, form, reduced in _forms_of(dtype, view, pattern):
        outcome = _kernel_or_refusal(device, name, form, not pattern, template)
        if not isinstance(outcome, FillError):
            return outcome, reduced
    if outcome is not None:
        raise FillError(str(outcome))
    raise FillError(
        f"the view has {len(view[1])} dimensions that do not merge into {MAX_RANK} or fewer. "
        "Fill it in parts."
    )


def _forms_of(dtype: str, view: _View, pattern: bytes) -> Iterator[tuple[str, str, _View]]:
    """The view as it is given. Merging takes time, so merged views follow: typed ones, then bytes."""
    address, shape, strides = view
    if len(shape) <= MAX_RANK:
        yield dtype, "any", view
    size = ELEMENTS[dtype].size
    layout = merged_layout([*shape, size], [*strides, 1])
    if len(layout.axes) >= MAX_RANK:
        return
    start, row = address + (layout.offset.known or 0), layout.row.factor
    axes = [(axis.extent.factor, axis.stride.factor) for axis in layout.axes]
    forms = ["any", *["rows"] * (len(axes) <= 1), *["dense"] * (not axes)]
    for name, step in [(dtype, size), *[("uint8", 1)] * (len(set(pattern)) == 1)]:
        if row % step == 0:
            extents, steps = zip(*reversed(axes), (row // step, step), strict=True)
            yield from ((name, form, (start, extents, steps)) for form in forms)


@functools.cache
def _kernel_or_refusal(
    device: Device, dtype: str, form: str, by_pointer: bool, template: str | None
) -> Kernel | FillError:
    try:
        return kernel_for(device, dtype, form, by_pointer, False, template)
    except RefusalError as refusal:
        return refusal
