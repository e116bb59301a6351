"""What the entry point asks about a live array's type, and about the bits of a value."""

import datetime
import math
from typing import Any, NamedTuple

import ml_dtypes
import numpy

from fillgen.errors import FillError
from fillgen.runtime import numpy_values
from fillgen.spec import values
from fillgen.spec.elements import MAX_ELEMENT_BYTES, PACKED_FLOAT4, SCALARS, Element, find_element

# DLPack's codes for types. Those from 7 on each have one size.
_DLPACK_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_FLOAT8_FORMS = ("e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")
_DLPACK_NAMES = {(6, 8, 1): "bool", (17, 4, 2): PACKED_FLOAT4} | {
    (7 + index, 8, 1): f"float8_{form}" for index, form in enumerate(_FLOAT8_FORMS)
}
_UNCHANGING = (
    int,
    float,
    complex,
    str,
    bytes,
    numpy.number,
    numpy.bool_,
    numpy.datetime64,
    datetime.date,
    datetime.timedelta,
)


class Facts(NamedTuple):
    """With these, the entry point converts the numbers that lie well within a type's range by itself."""

    dtype: Any  # for `pattern_of`: a NumPy type, an `Element`, or the message that refuses the type
    size: int = 0
    kind: str = "-"  # NumPy's letter, for a number that the entry point can convert
    least: int = 1
    most: int = 0
    fraction_bits: int = 0
    bias: int = 0
    smallest: float = 0  # the magnitudes of the normal floats
    largest: float = 0


class DeviceValue(NamedTuple):
    """Adjacent elements of the array's type, which the fill reads when it executes."""

    address: int
    lanes: int


class Pattern(NamedTuple):
    data: bytes | int  # or its address on the device
    lanes: int | None  # if it is a sequence
    # If an element has gaps, this has the offset and the size of each stretch between them.
    spans: tuple[int, ...] | None
    is_lasting: bool  # whether the same object will always give this pattern


def facts_of(given: Any) -> Facts:
    """For an array's type, for DLPack's code of one, or for the class of a value."""
    if isinstance(given, type):
        is_number = given in numpy.sctypeDict.values() and numpy.dtype(given).kind in "biuf"
        return facts_of(numpy.dtype(given)) if is_number else Facts(None)
    if isinstance(given, numpy.dtype):
        element = numpy_values.element_of(given)
        return (
            _facts_of_number(given, element) if element and given.isnative else Facts(given, given.itemsize)
        )
    try:
        element = find_element(_dlpack_name(given) if isinstance(given, int) else given)
    except FillError as error:
        return Facts(str(error))
    return _facts_of_number(element, element)


def pattern_of(value: Any, dtype: Any) -> Pattern:
    if isinstance(dtype, str):
        raise FillError(dtype)
    is_numpy = isinstance(dtype, numpy.dtype)
    size, spans = (dtype.itemsize, numpy_values.spans_of(dtype)) if is_numpy else (dtype.size, None)
    items = (
        None if isinstance(value, DeviceValue) else _items_of(value, is_record=is_numpy and bool(dtype.names))
    )
    lanes = value.lanes if items is None else len(items)
    if lanes * size > MAX_ELEMENT_BYTES:
        raise FillError(f"the value has {lanes * size} bytes, but the most is {MAX_ELEMENT_BYTES}.")
    if items is None:
        return Pattern(value.address, None if lanes == 1 else lanes, spans, False)
    encode: Any = numpy_values.encode if is_numpy else values.encode
    data = b"".join(encode(item, dtype) for item in items)
    return Pattern(data, None if lanes == 1 else lanes, spans, _is_lasting(value))


def lanes_in(shape: tuple[int, ...]) -> int:
    """For an array that is given as the value."""
    lanes = math.prod(shape)
    if not lanes or lanes != (shape or (1,))[-1]:
        raise FillError(f"the value has the shape {shape}, but must be one element or one row of lanes.")
    return lanes


def _dlpack_name(packed: int) -> str:
    code, bits, lanes = packed & 255, packed >> 8 & 255, packed >> 16
    name = _DLPACK_NAMES.get((code, bits, lanes)) or f"{_DLPACK_FAMILIES.get(code)}{bits}x{lanes}"
    if name.removesuffix(f"x{lanes}") not in SCALARS and name not in SCALARS:
        raise FillError(
            f"cannot fill an array of DLPack's type code {code}, with {bits} bits and {lanes} lanes."
        )
    return name


def _facts_of_number(dtype: Any, element: Element) -> Facts:
    if element.kind == "bool":
        return Facts(dtype, 1, "b", 0, 1)
    if element.kind in ("int", "uint"):
        limits = numpy.iinfo(element.name)
        return Facts(dtype, element.size, element.kind[0], limits.min, min(limits.max, 2**63 - 1))
    if element.kind == "lanes" or element.name == PACKED_FLOAT4:
        return Facts(dtype, element.size)
    floats = ml_dtypes.finfo(element.real_type.name)  # type: ignore[no-untyped-call]
    if float(floats.min) >= 0 or floats.bits < 8:  # without a sign in the top bit
        return Facts(dtype, element.size)
    normal = float(floats.smallest_normal), float(floats.max)
    return Facts(dtype, element.size, element.kind[0], 1, 0, floats.nmant, 1 - floats.minexp, *normal)


def _items_of(value: Any, is_record: bool) -> Any:
    """The lanes of a sequence, or else the one value. For an array of records, a tuple is one record."""
    if isinstance(value, numpy.ndarray):
        if hasattr(value, "mask") and any(numpy.ma.getmaskarray(value).tobytes()):
            raise FillError("the value is masked, so there is nothing to fill with.")
        return numpy.asarray(value).reshape(lanes_in(value.shape))
    if not isinstance(value, list | tuple | range) or (is_record and isinstance(value, tuple)):
        return [value]
    if value[MAX_ELEMENT_BYTES:]:
        raise FillError(
            f"the value has more than {MAX_ELEMENT_BYTES} lanes, and that many bytes are the most."
        )
    if not value:
        raise FillError("the value is an empty sequence, so there is nothing to fill with.")
    return value


def _is_lasting(value: Any) -> bool:
    return all(map(_is_lasting, value)) if type(value) is tuple else isinstance(value, _UNCHANGING)
