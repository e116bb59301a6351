"""Constants become bits here, once. A pattern is one element's bytes, in little-endian order."""

import math
import numbers
import re
from collections.abc import Sequence
from decimal import Context, Decimal, InvalidOperation
from typing import Any

import numpy

from fillgen.errors import FillError, quoted
from fillgen.spec.elements import ELEMENTS, PACKED_FLOAT4, SCALARS, Element, numpy_type
from fillgen.spec.integers import is_time

# Text stays a Decimal until its type is known: a float would lose 2**64-1 and turn 1e999 into infinity.
# A long double stays one, so that NumPy rounds it.
Real = int | float | Decimal | numpy.longdouble

_COMPLEX = re.compile(r"(?P<real>.+?(?<!e)(?=[+-]))?(?P<imag>[+-]?[^+-]*(?:(?<=e)[+-]\d+)?)j")


def encode(value: Any, element: Element) -> bytes:
    """The pattern of `value`: a number or its text, or one for each lane. Refuses what does not fit."""
    if element.lane:
        return b"".join(_encode_lanes(value, element, element.lane, element.size // element.lane.size))
    if element.name == PACKED_FLOAT4:
        low, high = _encode_lanes(value, element, SCALARS["float4_e2m1fn"], 2)
        return bytes([low[0] | high[0] << 4])
    if isinstance(value, numpy.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, numpy.generic) and value.dtype.name == element.name:
        return value.tobytes()  # keeps a NaN's payload
    real, imag = _parse(value, element) if isinstance(value, str) else _split(value)
    try:
        if element.kind == "complex":
            return _encode_float(real, element.real_type) + _encode_float(imag, element.real_type)
        if imag != 0:
            raise FillError("it has no imaginary part. Use complex64 or complex128")
        return _encode_float(real, element) if element.kind == "float" else _encode_integer(real, element)
    except FillError as reason:
        raise FillError(f"{element.name} cannot hold {quoted(value)}: {reason}.") from None


def encode_long_double(value: Any, is_complex: bool) -> bytes:
    """Only live arrays have this type, since its format is the machine's."""
    parts = _parse(value, ELEMENTS["float64"]) if isinstance(value, str) else _split(value)
    if parts[1] != 0 and not is_complex:
        raise FillError(f"a long double cannot hold {quoted(value)}: it has no imaginary part.")
    pattern = b""
    for part in parts[: 1 + is_complex]:
        exact = _exactly(part)
        if exact.is_finite() and exact.copy_abs() > Decimal(str(numpy.finfo(numpy.longdouble).max)):
            raise FillError(f"a long double cannot hold {quoted(value)}: it is too large.")
        data = numpy.longdouble(part if isinstance(part, float | numpy.longdouble) else str(exact)).tobytes()
        # The x87 format has ten bytes, and NumPy leaves anything in the others.
        pattern += data[:10].ljust(len(data), b"\0") if numpy.finfo(numpy.longdouble).nmant == 63 else data
    return pattern


def _encode_lanes(value: Any, element: Element, lane: Element, count: int) -> list[bytes]:
    """One number goes into every lane, as in NumPy."""
    if isinstance(value, str):
        value = value.strip().strip("[]").removesuffix(",").split(",", count + 1)
    elif isinstance(value, numpy.void) and lane.size == 1:
        value = value.tobytes()
    is_sequence = isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
    if not is_sequence or (len(value) == 1 and not isinstance(value, bytes | bytearray)):
        return [encode(value[0] if is_sequence else value, lane)] * count
    if len(value) != count:
        raise FillError(f"{element.name} has {count} lanes, but the value has {len(value)}: {quoted(value)}.")
    return [encode(each, lane) for each in value]


def encode_bits(bits: object, element: Element) -> bytes:
    """The pattern whose bytes, read as one unsigned integer, are `bits`."""
    try:
        number = int(bits, 0) if isinstance(bits, str) else bits
    except ValueError:
        number = None
    if not isinstance(number, numbers.Integral) or is_time(number):
        raise FillError(f"bits is {quoted(bits)}, but must be an integer such as 0x7fc00001.")
    most = 1 if element.kind == "bool" else 256**element.size - 1
    if not 0 <= int(number) <= most:
        largest = f"{most:#x}" if element.size <= 16 else f"2**{8 * element.size}-1"
        raise FillError(f"bits is {quoted(bits)}, but a pattern of {element.name} is 0 to {largest}.")
    return int(number).to_bytes(element.size, "little")


def decode(pattern: bytes, element: Element) -> Any:
    """The pattern's value as a Python number, or as a tuple with one for each lane."""
    if parts := _parts(pattern, element):
        return tuple(decode(*part) for part in parts)
    with numpy.errstate(invalid="ignore"):
        return numpy.frombuffer(pattern, numpy_type(element))[0].item()


def spell(pattern: bytes, element: Element) -> str | None:
    """Short text that encodes to exactly this pattern; None if there is none, as for a NaN's payload."""
    for text in _spellings(pattern, element):
        try:
            if encode(text, element) == pattern:
                return text
        except FillError:
            continue
    return None


def _spellings(pattern: bytes, element: Element) -> list[str]:
    if parts := _parts(pattern, element):
        return [",".join(str(spell(*part)) for part in parts)]
    # ml_dtypes prints too few digits for some values; the exact number always serves.
    forms = numpy.frombuffer(pattern, numpy_type(element))[0], decode(pattern, element)
    return [str(form).strip("()").lower() for form in forms]


def _parts(pattern: bytes, element: Element) -> list[tuple[bytes, Element]]:
    """The numbers within an element for which NumPy has no type. Nothing for the others."""
    if element.name == PACKED_FLOAT4:
        return [(bytes([half]), SCALARS["float4_e2m1fn"]) for half in (pattern[0] & 15, pattern[0] >> 4)]
    lane = element.lane
    return [(pattern[at : at + lane.size], lane) for at in range(0, len(pattern), lane.size)] if lane else []


def _split(value: Any) -> tuple[Real, Real]:
    if is_time(value):
        raise FillError(f"value is {quoted(value)}, whose number depends on its unit. Give that number.")
    if isinstance(value, numpy.longdouble | numpy.clongdouble):
        return value.real, value.imag
    if isinstance(value, numpy.generic):
        value = value.item()
    if isinstance(value, int | float) or (isinstance(value, Decimal) and not value.is_snan()):
        return value, 0
    if isinstance(value, numbers.Rational):
        # With digits enough that no fraction rounds to a whole number.
        digits = 40 + int(value.numerator).bit_length() // 3
        return Context(digits).divide(int(value.numerator), int(value.denominator)), 0
    if isinstance(value, complex):
        return value.real, value.imag
    is_array = hasattr(value, "__dlpack__") and not isinstance(value, numpy.ndarray)
    advice = " Take the number out of it, with .item()." if is_array else ""
    raise FillError(f"value is {quoted(value)}, but must be one number.{advice}")


def _parse(text: str, element: Element) -> tuple[Real, Real]:
    word = re.sub(r"\s*([+-])\s*", r"\1", text[:2000].strip().strip("()").lower())
    if word in ("true", "false"):
        return word == "true", 0
    based = re.fullmatch(r"[+-]?0[xob]\w+", word)
    if based and element.kind in ("float", "complex"):
        raise FillError(f"value {quoted(text)} looks like a bit pattern. Give it as bits, or in decimal.")
    try:
        if len(text) > 2000 or "snan" in word:
            raise ValueError
        if based:
            return int(word, 0), 0
        if match := _COMPLEX.fullmatch(word):
            imag = match["imag"] + "1" if match["imag"] in ("", "+", "-") else match["imag"]
            return Decimal(match["real"] or 0), Decimal(imag)
        return Decimal(word), 0
    except (ValueError, InvalidOperation):
        raise FillError(
            f"value {quoted(text)} is not a number. Write it like 3, -1.5e3, -inf, nan, 1+2j or true. "
            "In a spec, 'pointer' reads it from memory, and no value at all makes it an argument."
        ) from None


def _exactly(number: Real) -> Decimal:
    if not isinstance(number, numpy.longdouble):
        return Decimal(number)
    whole = numpy.isfinite(number) and number.is_integer()
    return Decimal(int(number) if whole else str(number))


def _encode_integer(number: Real, element: Element) -> bytes:
    exact = _exactly(number)
    if not exact.is_finite() or exact != exact.to_integral_value():
        raise FillError("it holds whole numbers only")
    limits = None if element.kind == "bool" else numpy.iinfo(element.name)
    least, most = (limits.min, limits.max) if limits else (0, 1)
    if not least <= exact <= most:
        raise FillError(f"its range is {least} to {most}")
    return int(exact).to_bytes(element.size, "little", signed=element.kind == "int")


def _encode_float(number: Real, element: Element) -> bytes:
    exact = _exactly(number)
    if isinstance(number, float | numpy.longdouble):
        wide: Any = number  # keeps a NaN's sign and payload
    elif (
        exact.is_finite()
        and -(2**63) <= exact < 2**64
        and exact.copy_abs() > 2**53
        and exact == exact.to_integral_value()
    ):
        wide = int(exact)  # through a double it would be rounded twice
    else:
        wide = float(exact)
    with numpy.errstate(all="ignore"):
        rounded = numpy.array(wide).astype(numpy_type(element))
        result = float(rounded)
    if exact.is_finite() and (element.size == 1 or not math.isfinite(result)):
        _refuse_out_of_range(exact, result, element)
    if exact.is_infinite() and not math.isinf(result):
        raise FillError("it has no infinity")
    if exact.is_nan() and not math.isnan(result):
        raise FillError("it has no NaN")
    return rounded.tobytes()


def _refuse_out_of_range(exact: Decimal, result: float, element: Element) -> None:
    import ml_dtypes

    limits = ml_dtypes.finfo(element.name)  # type: ignore[no-untyped-call]
    largest = float(limits.max)
    if float(limits.min) > 0 and exact < float(limits.min):
        raise FillError(f"it has no zero and no sign, and its least value is {float(limits.min):.9g}")
    if float(limits.min) == 0 and exact < 0:
        raise FillError("it has no sign")
    # The narrowest types have no infinity to overflow to. They stop at their largest value, however far off.
    half_a_step = math.ldexp(float(limits.eps), math.frexp(largest)[1] - 2)
    if not math.isfinite(result) or exact.copy_abs() > largest + half_a_step:
        raise FillError(f"its largest finite magnitude is {largest:.9g}")
