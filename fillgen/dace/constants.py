"""Constants as the bytes of any DaCe type."""

import ctypes
from typing import Any

import dace

from fillgen.errors import FillError
from fillgen.spec import values
from fillgen.spec.elements import ELEMENTS, MAX_ELEMENT_BYTES, Element, find_element


def element_of(dtype: dace.typeclass) -> Element | None:
    """None for what has no element type of ours: vectors, structs, pointers and opaque types."""
    return ELEMENTS.get(dtype.as_numpy_dtype().name) if type(dtype) is dace.typeclass else None


def carrier_of(dtype: dace.typeclass) -> Element | None:
    """The element with which a template fills this type. A vector has lanes, and a struct is its bytes."""
    if isinstance(dtype, dace.vector) and element_of(dtype.vtype):
        size = dtype.bytes
    elif isinstance(dtype, dace.struct) and all(map(carrier_of, dtype.fields.values())):
        size = ctypes.sizeof(dtype.as_ctypes())
    else:
        return element_of(dtype) if isinstance(dtype, dace.typeclass) else None
    is_known = not dace.symbolic.issymbolic(size) and 0 < size <= MAX_ELEMENT_BYTES
    return find_element(dtype if isinstance(dtype, dace.vector) else f"bytes{size}") if is_known else None


def pattern_of(value: Any, dtype: dace.typeclass) -> bytes:
    """As in NumPy, a number goes into every lane of a vector and every field of a struct."""
    if element := element_of(dtype):
        return values.encode(value, element)
    if isinstance(dtype, dace.vector):
        return pattern_of(value, dtype.vtype) * int(dtype.veclen)
    if isinstance(dtype, dace.struct):
        layout = dtype.as_ctypes()
        pattern = bytearray(ctypes.sizeof(layout))
        for name, field in dtype.fields.items():
            place = getattr(layout, name)
            pattern[place.offset : place.offset + place.size] = pattern_of(value, field)
        return bytes(pattern)
    if isinstance(dtype, dace.pointer) and value == 0:
        return bytes(dtype.bytes)
    raise FillError(f"{dtype.ctype} has no constant {value}. Pass one through the value connector.")
