"""Values of the types that only NumPy has: records, strings, times, long doubles and swapped bytes."""

import datetime
import itertools
import math
import warnings
from typing import Any

import numpy

from fillgen.errors import FillError, quoted
from fillgen.spec import values
from fillgen.spec.elements import MAX_ELEMENT_BYTES, SCALARS, Element
from fillgen.spec.integers import is_integer, is_time

Type = numpy.dtype[Any]


def element_of(dtype: Type) -> Element | None:
    """None for a type that a spec cannot name."""
    is_plain = dtype.names is None and dtype.type not in (numpy.longdouble, numpy.clongdouble)
    return SCALARS.get(dtype.name) if is_plain else None


def spans_of(dtype: Type) -> tuple[int, ...] | None:
    """The offset and the size of each stretch of bytes that belong to fields. None if all bytes do."""
    if dtype.hasobject:
        raise FillError(f"cannot fill an array of {dtype}, because it holds references. Use its own fill.")
    if dtype.itemsize > MAX_ELEMENT_BYTES:
        raise FillError(f"an element has {dtype.itemsize} bytes, but the most is {MAX_ELEMENT_BYTES}.")
    spans: list[int] = []
    if (used := _used_bytes(dtype)).all():
        return None
    for start, end in (
        numpy.flatnonzero(numpy.diff(used, prepend=False, append=False)).reshape(-1, 2).tolist()
    ):
        spans += [start, end - start]
    return tuple(spans)


def encode(value: Any, dtype: Type) -> bytes:
    """Each number within the value is held to the rules of `values.encode`."""
    if isinstance(value, numpy.ndarray) and value.ndim == 0:
        value = value[()]
    if dtype.subdtype:
        return _encode_subarray(value, dtype.base, dtype.shape)
    if dtype.names is not None:
        return _encode_record(value, dtype)
    if not dtype.isnative:
        native = dtype.newbyteorder("=")
        return numpy.frombuffer(encode(value, native), native).byteswap().tobytes()
    if element := element_of(dtype):
        return values.encode(value, element)
    if dtype.kind in "SU" or dtype.type is numpy.void:
        return _encode_text(value, dtype)
    if dtype.type in (numpy.longdouble, numpy.clongdouble):
        return values.encode_long_double(value, is_complex=dtype.kind == "c")
    return _encode_time(value, dtype) if dtype.kind in "mM" else _encode_exactly(value, dtype)


def _fields(dtype: Type) -> list[tuple[str, Type, int]]:
    fields: Any = dtype.fields
    return [(name, fields[name][0], fields[name][1]) for name in dtype.names or ()]


def _used_bytes(dtype: Type) -> Any:
    if dtype.subdtype:
        return numpy.tile(_used_bytes(dtype.base), math.prod(dtype.shape))
    used = numpy.full(dtype.itemsize, dtype.names is None)
    for _, field, offset in _fields(dtype):
        used[offset : offset + field.itemsize] |= _used_bytes(field)
    return used


def _encode_subarray(value: Any, base: Type, shape: tuple[int, ...]) -> bytes:
    """As NumPy broadcasts: a value with fewer axes stands for each row."""
    if not shape:
        return encode(value, base)
    depth, inner = 0, value
    while (
        isinstance(inner, list)
        or getattr(inner, "ndim", 0) > 0
        or (isinstance(inner, tuple) and not base.names)
    ):
        depth, inner = depth + 1, inner[0] if len(inner) and depth < 64 else None
    rows = value if depth >= len(shape) else [value]
    if len(rows) not in (1, shape[0]):
        raise FillError(f"it has {shape[0]} lanes, but the value has {len(rows)}.")
    return b"".join(_encode_subarray(row, base, shape[1:]) for row in rows) * (
        shape[0] if len(rows) == 1 else 1
    )


def _encode_record(value: Any, dtype: Type) -> bytes:
    """One value goes into every field, as in NumPy."""
    fields = _fields(dtype)
    is_record = isinstance(value, tuple) or (isinstance(value, numpy.void) and value.dtype.names is not None)
    if is_record and len(value) != len(fields):
        raise FillError(
            f"a record has {len(fields)} fields, but the value has {len(value)}: {quoted(value)}."
        )
    record = numpy.zeros(dtype.itemsize, numpy.uint8)
    for (name, field, offset), part in zip(
        fields, value if is_record else itertools.repeat(value), strict=False
    ):
        try:
            data = numpy.frombuffer(encode(part, field), numpy.uint8)
        except FillError as error:
            advice = "" if is_record else " To give each field its own value, use a tuple."
            raise FillError(f"the field '{name}': {error}{advice}") from None
        numpy.copyto(record[offset : offset + field.itemsize], data, where=_used_bytes(field))
    return record.tobytes()


def _encode_text(value: Any, dtype: Type) -> bytes:
    if isinstance(value, str) and (dtype.kind == "U" or (dtype.kind == "S" and value.isascii())):
        data = value.encode("utf-32-le" if dtype.kind == "U" else "ascii", "surrogatepass")
    elif isinstance(value, bytes | bytearray | numpy.void) and dtype.kind != "U":
        data = value.tobytes() if isinstance(value, numpy.void) else bytes(value)
    else:
        wanted = {"U": "a string", "S": "bytes or ASCII text", "V": "bytes"}[dtype.kind]
        raise FillError(f"{dtype} cannot hold {quoted(value)}: it takes {wanted}.")
    if len(data) > dtype.itemsize:
        raise FillError(f"{dtype} cannot hold {quoted(value)}: it is too long.")
    return data.ljust(dtype.itemsize, b"\0")


def _encode_time(value: Any, dtype: Type) -> bytes:
    if is_integer(value):
        return values.encode(value, SCALARS["int64"])  # a count of the type's unit
    try:
        with warnings.catch_warnings(action="error"):
            given = _as_time(value, dtype.kind)
            converted = given.astype(dtype)
            # An array without a unit takes on that of the value, which its bytes cannot keep.
            if numpy.isnat(given) or (converted.dtype == dtype and converted.astype(given.dtype) == given):
                return bytes(converted.tobytes())
    except (ValueError, TypeError, OverflowError, Warning):
        pass
    raise FillError(f"{dtype} cannot hold {quoted(value)} exactly.")


def _as_time(value: Any, kind: str) -> Any:
    """In a unit that holds it. NumPy itself would let a number that is too large wrap around."""
    if is_time(value) and value.dtype.kind == kind:
        return value
    if isinstance(value, str) and value.strip().lower() == "nat":
        return numpy.array("NaT", f"{kind}8[s]")[()]
    if kind == "m" and isinstance(value, datetime.timedelta):
        microseconds = value // datetime.timedelta(microseconds=1)
        unit, size = next(
            each for each in (("s", 10**6), ("ms", 1000), ("us", 1)) if microseconds % each[1] == 0
        )
        return numpy.array(microseconds // size, "int64").view(f"m8[{unit}]")[()]
    if kind == "M" and isinstance(value, datetime.date | str):
        given = numpy.array(value, "M8")[()]
        keeps_its_year = isinstance(value, datetime.date) or str(given)[:4] == value.strip()[:4]
        if keeps_its_year:
            return given
    raise TypeError


def _encode_exactly(value: Any, dtype: Type) -> bytes:
    """For other packages' types: NumPy converts the number, which must stay the same."""
    try:
        with warnings.catch_warnings(action="error"):
            given = numpy.array(value)
            converted = given.astype(dtype)
            # Python's numbers are compared, since NumPy's could wrap around there and back again.
            if given.ndim == 0 and given.dtype.kind not in "SUO" and converted.item() == given.item():
                return converted.tobytes()
    except (ValueError, TypeError, OverflowError, Warning):
        pass
    raise FillError(f"{dtype} cannot hold {quoted(value)} exactly.")
