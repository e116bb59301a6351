"""`fillgen.fill` on NumPy arrays."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy

from fillgen.codegen.records import NDARRAY_CALL
from fillgen.errors import FillError
from fillgen.runtime.kernels import Device, kernel_for
from fillgen.runtime.launch import launch
from fillgen.runtime.patterns import pattern_of
from fillgen.spec.elements import ELEMENTS, numpy_type

_HOST = Device("cpu", ndarrays=True)
# `array.ctypes.data` takes a microsecond. In NumPy's C interface, the pointer follows the object's header.
_DATA_OFFSET = object.__basicsize__
_pointer_at = ctypes.c_size_t.from_address
_pack_call = NDARRAY_CALL.packer().pack


def why_not(kind: type) -> str:
    if not issubclass(kind, numpy.ndarray):
        return "it is no array, and cannot change"
    if issubclass(kind, numpy.ma.MaskedArray):
        return "whether to write masked elements is for you to say. Fill its .data"
    if kind.fill is not numpy.ndarray.fill or kind.__setitem__ is not numpy.ndarray.__setitem__:
        return "it has its own way to set elements. Fill numpy.asarray() of it"
    return ""


def fill(array: Any, value: Any, regions: Any, template: str | None, stream: Any) -> None:
    dtype, native = type_of(array.dtype)
    if stream is not None:
        raise FillError("an array in host memory has no stream. Leave it out.")
    pattern = pattern_of(value, dtype)
    if not native:
        pattern = numpy.frombuffer(pattern, dtype).byteswap().tobytes()
    fields = id(array) + _DATA_OFFSET
    if regions is None and template is None and _small_filler(dtype)(_pack_call(pattern, fields)):
        return
    if not array.flags.writeable:
        raise FillError("cannot fill the array: it is read-only.")
    address = _pointer_at(fields).value
    launch(_HOST, 0, dtype, address, array.shape, array.strides, 1, pattern, regions, template)


@functools.cache
def _small_filler(dtype: str) -> Callable[[bytes], int]:
    """Unlike the library's other calls, this one keeps the GIL."""
    return ctypes.PyDLL(kernel_for(_HOST, dtype, "any", False, False, None)._name).fill_small_ndarray


@functools.cache
def type_of(dtype: numpy.dtype[Any]) -> tuple[str, bool]:
    """Our name for a NumPy type, and whether its bytes are in the machine's order."""
    if dtype.name not in ELEMENTS or dtype.newbyteorder("=") != numpy_type(ELEMENTS[dtype.name]):
        hint = "Fill its .view('int64')" if dtype.kind in "mM" else f"The types are {', '.join(ELEMENTS)}"
        raise FillError(f"cannot fill an array of {dtype}. {hint}.")
    return dtype.name, dtype.isnative
