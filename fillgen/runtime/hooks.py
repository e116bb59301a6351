"""What the compiled entry point asks of Python: all that is rare, or has rules of its own."""

import array
import ctypes
import itertools
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from numpy import ndarray

from fillgen.errors import FillError, quoted
from fillgen.runtime import kernels
from fillgen.runtime.kernels import Device, View
from fillgen.runtime.patterns import facts_of, pattern_of
from fillgen.spec.elements import SCALARS
from fillgen.spec.fill import MAX_RANK
from fillgen.spec.integers import is_integer
from fillgen.spec.layout import dense_strides
from fillgen.spec.regions import MAX_REGIONS, NamedBound, boxes_of
from fillgen.spec.where import Where

__all__ = ["FillError", "Where", "facts_of", "ndarray", "pattern_of"]

# DLPack's numbers for kinds of device.
HOST, CUDA, ROCM, ONE_API = 1, 2, 10, 14
_BUFFERS = (array.array, bytearray, ctypes.Array, memoryview)


class Framework(NamedTuple):
    """How the entry point reads one framework's arrays.

    `describe` gives a NumPy array, a capsule of DLPack, or a tuple: the address, the shape, the strides, the
    bytes that a stride of 1 stands for, the type, the kind of device and its number.
    """

    describe: Callable[[Any, int], Any]  # also told whether the array is to be written
    device: Callable[[int, int], Device]  # for a kind of device and its number
    current_stream: Callable[[int], int] | None = None  # its handle on a device, if the framework has streams
    tensors: Any = None  # from adapters/torch_functions.py


def kernel(
    framework: Framework,
    kind: int,
    number: int,
    method: str,
    dtype: str,
    by_pointer: int,
    template: str | None,
) -> int:
    return kernels.kernel_for(framework.device(kind, number), dtype, method, bool(by_pointer), template)


def named_kernel(
    framework: Framework,
    kind: int,
    number: int,
    method: str,
    carrier: str,
    template: str,
    dtype: Any,
    pattern: bytes | None,
    view: View,
) -> tuple[Any, ...]:
    """The kernel and the view for it. A template that is named gets the array's own type, if it can."""
    device, name = framework.device(kind, number), getattr(dtype, "name", "")
    own, fitting = SCALARS.get(name), SCALARS[carrier]
    if not own or own.size != fitting.size or own.alignment > fitting.alignment or "any_element" in own.needs:
        name = carrier
    if method != "any":
        return kernels.kernel_for(device, name, method, pattern is None, template), *view
    address, view = kernels.fitting_kernel(device, name, view, pattern, template)
    return address, *view


def check_template(template: Any) -> None:
    if not isinstance(template, str):
        raise FillError(f"template is {quoted(template)}, but must be a name, such as 'cpu/loop'.")


def merged(address: int, shape: bytes, strides: bytes | None, stride_unit: int, size: int) -> View:
    """An array with more axes than a template takes, in as few as it can have."""
    extents = memoryview(shape).cast("q").tolist()
    steps = memoryview(strides).cast("q").tolist() if strides else dense_strides(extents)
    view = kernels.merged_view((address, extents, [step * stride_unit for step in steps]), max(size, 1))
    if view[1][-1] == 1:  # rows of one element need no axis
        view = view[0], view[1][:-1], view[2][:-1]
    if len(view[1]) > MAX_RANK:
        raise FillError(
            f"the view has {len(extents)} dimensions that do not merge into {MAX_RANK} or fewer. "
            "Fill it in parts."
        )
    return view


def plain_regions(regions: Any, shape: tuple[int, ...]) -> tuple[Any, list[tuple[slice, ...]]]:
    """The regions in a form that can be read again, and as slices of integers."""
    if hasattr(regions, "__next__"):
        regions = list(itertools.islice(regions, MAX_REGIONS + 1))
    boxes = boxes_of(regions, shape)
    for name in (end for box in boxes for cut in box for end in cut if isinstance(end, NamedBound)):
        raise FillError(
            f"the region's bound '{name}' is a name, which only a spec can have. Give its number."
        )
    return regions, [tuple(cut.as_slice({}) for cut in box) for box in boxes]


def integer(name: str, given: Any) -> int:
    if not is_integer(given):
        raise FillError(f"{name} is {quoted(given)}, but must be an integer.")
    return int(given)


def as_operand(role: str, given: Any) -> Any:
    """An array stays as it is, and a number or a list becomes one."""
    if isinstance(given, ndarray) and hasattr(given, "mask"):
        raise FillError(f"{role} is a masked array. Say what its masked elements mean, with its .filled().")
    if isinstance(given, range) and given[2**31 :]:
        raise FillError(f"{role} is {given}, which is too long. Use fillgen.between, or a view with a step.")
    if isinstance(given, numbers.Number | numpy.generic | list | tuple | range):
        try:
            made = numpy.asarray(given)
            return made if made.size else made.astype(bool if "mask" in role else int)
        except (ValueError, TypeError, RuntimeError):
            raise FillError(
                f"{role} is {quoted(given)}, but must hold plain numbers, in rows of equal length."
            ) from None
    if hasattr(given, "__dlpack__") or isinstance(given, _BUFFERS):
        return given
    if isinstance(given, str):
        raise FillError(
            f"{role} is the text {quoted(given)}, which only a spec takes. Give an array, or call "
            "fillgen.at, fillgen.between, fillgen.triu or fillgen.tril with numbers."
        )
    raise FillError(f"{role} is {quoted(given)}, but must be an array or a list.")
