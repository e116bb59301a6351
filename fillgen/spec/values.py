"""Constants become bits here, once. A pattern is one element's bytes, in little-endian order."""

import math
import numbers
import re
from decimal import Context, Decimal, InvalidOperation
from typing import Any

import numpy

from fillgen.errors import FillError, quoted
from fillgen.spec.elements import ELEMENTS, Element, numpy_type
from fillgen.spec.integers import is_time

# Text stays a Decimal until its type is known: a float would lose 2**64-1 and turn 1e999 into infinity.
# A long double stays one, so that NumPy rounds it.
Real = int | float | Decimal | numpy.longdouble

_COMPLEX = re.compile(r"(?P<real>.+?(?<!e)(?=[+-]))?(?P<imag>[+-]?[^+-]*(?:(?<=e)[+-]\d+)?)j")


def encode(value: Any, element: Element) -> bytes:
    """The pattern of `value`, which is a number or its text. Refuses what the type cannot hold."""
    if isinstance(value, numpy.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, numpy.generic) and value.dtype.name == element.name:
        return value.tobytes()  # keeps a NaN's payload
    real, imag = _parse(value, element) if isinstance(value, str) else _split(value)
    try:
        if element.kind == "complex":
            part = _part_type(element)
            return _encode_float(real, part) + _encode_float(imag, part)
        if imag != 0:
            raise FillError("it has no imaginary part. Use complex64 or complex128")
        return _encode_float(real, element) if element.kind == "float" else _encode_integer(real, element)
    except FillError as reason:
        raise FillError(f"{element.name} cannot hold {quoted(value)}: {reason}.") from None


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
        raise FillError(f"bits is {quoted(bits)}, but a pattern of {element.name} is 0 to {most:#x}.")
    return int(number).to_bytes(element.size, "little")


def decode(pattern: bytes, element: Element) -> Any:
    """The pattern's value as a Python number."""
    with numpy.errstate(invalid="ignore"):
        return numpy.frombuffer(pattern, numpy_type(element))[0].item()


def spell(pattern: bytes, element: Element) -> str | None:
    """Short text that encodes to exactly this pattern; None if there is none, as for a NaN's payload."""
    scalar = numpy.frombuffer(pattern, numpy_type(element))[0]
    # ml_dtypes prints too few digits for some values; the exact number always serves.
    with numpy.errstate(invalid="ignore"):
        texts = (str(scalar).strip("()").lower(), str(scalar.item()).strip("()"))
    for text in texts:
        try:
            if encode(text, element) == pattern:
                return text
        except FillError:
            continue
    return None


def _part_type(element: Element) -> Element:
    return ELEMENTS[f"float{8 * element.alignment}"]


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
    raise FillError(f"value is {quoted(value)}, but must be one number.")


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
            f"value {quoted(text)} is not a number. Write it like 3, -1.5e3, -inf, nan, 1+2j or true; "
            "'pointer' reads it from memory, and no value at all makes it an argument."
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
    if exact.is_finite() and not math.isfinite(result):
        import ml_dtypes

        largest = float(ml_dtypes.finfo(element.name).max)  # type: ignore[no-untyped-call]
        raise FillError(f"its largest finite magnitude is {largest:.9g}")
    if exact.is_infinite() and not math.isinf(result):
        raise FillError("it has no infinity")
    return rounded.tobytes()
