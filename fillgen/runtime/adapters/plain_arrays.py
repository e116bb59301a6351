"""`fillgen.fill` on NumPy arrays, and on anything else that has the buffer protocol or DLPack."""

import ctypes
import functools
from typing import Any

import numpy

from fillgen.errors import FillError
from fillgen.runtime import entry, hooks
from fillgen.runtime.adapters import foreign
from fillgen.runtime.kernels import Device

# Their arrays never change, though DLPack does not say so.
_IMMUTABLE_PACKAGES = {"jax", "jaxlib", "tensorflow"}


def why_not(kind: type) -> str:
    if issubclass(kind, numpy.generic | str | bytes | int | float | complex):
        return "it is not an array that can be written"
    if not _IMMUTABLE_PACKAGES.isdisjoint(base.__module__.partition(".")[0] for base in kind.__mro__):
        return "its arrays are immutable"
    if kind is numpy.ndarray or not issubclass(kind, numpy.ndarray):
        return ""
    if issubclass(kind, numpy.ma.MaskedArray):
        return "whether to write masked elements is for you to say. Fill its .data"
    if kind.fill is not numpy.ndarray.fill or kind.__setitem__ is not numpy.ndarray.__setitem__:
        return "it has its own way to set elements. Fill numpy.asarray() of it"
    return ""


@functools.cache
def _device(kind: int, number: int) -> Device:
    if kind == hooks.HOST:
        return Device("cpu")
    if kind != hooks.CUDA:
        raise FillError(
            f"through DLPack, fillgen fills host and CUDA memory, and not its device type {kind}."
        )
    driver, handle, digits = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), [ctypes.c_int(), ctypes.c_int()]
    driver.cuDeviceGet(ctypes.byref(handle), number)
    for digit, attribute in zip(digits, (75, 76), strict=True):  # the two of the compute capability
        driver.cuDeviceGetAttribute(ctypes.byref(digit), attribute, handle)
    return Device("cuda", f"sm_{digits[0].value}{digits[1].value}")


ENTRY = entry.Entry(hooks.Framework(foreign.describe, _device))


def fill(*arguments: Any) -> Any:
    return ENTRY.launch(*arguments)
