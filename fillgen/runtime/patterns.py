"""The bits of a live fill's value. `values.encode` decides them, but takes longer than a small fill."""

import functools
import math
import struct
from typing import Any

import ml_dtypes  # noqa: F401 (now, and not within a fill, where a fork could interrupt it)
import numpy

from fillgen.errors import FillError
from fillgen.spec import values
from fillgen.spec.elements import ELEMENTS

_FLOAT_FORMATS = {"float16": "e", "float32": "f", "float64": "d", "complex64": "f4x", "complex128": "d8x"}
_INTEGER_FORMATS = {numpy.dtype(code).name: code for code in "bBhHiIqQ"}
_INTEGERS = {int, bool, *(numpy.dtype(code).type for code in numpy.typecodes["AllInteger"])}
_REALS = {float, numpy.float16, numpy.float32, numpy.float64, *_INTEGERS}
# By the array's type and the value's. For numbers that a double holds, struct and NumPy round alike.
_PACKERS = {
    dtype: dict.fromkeys(kinds, struct.Struct("=" + code).pack)
    for formats, kinds in ((_FLOAT_FORMATS, _REALS), (_INTEGER_FORMATS, _INTEGERS))
    for dtype, code in formats.items()
}


def pattern_of(value: Any, dtype: str) -> bytes:
    """The bits of a number, or of a NumPy array of one element."""
    kind = type(value)
    if dtype in _PACKERS and (pack := _PACKERS[dtype].get(kind)):
        try:
            if -9e15 < float(value) < 9e15:
                return pack(value)
        except (OverflowError, struct.error):
            pass  # `encode` says why
    if kind in _REALS:
        return _remembered_pattern(value, dtype, value == 0 and math.copysign(1, value))
    if isinstance(value, numpy.ndarray) and value.size == 1:
        if numpy.any(getattr(value, "mask", False)):
            raise FillError("the value is masked, so there is nothing to fill with.")
        value = numpy.asarray(value).reshape(())
    return values.encode(value, ELEMENTS[dtype])


@functools.lru_cache(1024, typed=True)
def _remembered_pattern(value: float, dtype: str, _sign_of_zero: float) -> bytes:
    return values.encode(value, ELEMENTS[dtype])
