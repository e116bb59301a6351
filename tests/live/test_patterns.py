"""The quick ways to a live value's bits give what a spec's value gives."""

import numpy
import pytest

import fillgen
from fillgen import FillError
from fillgen.spec import values
from fillgen.spec.elements import PACKED_FLOAT4, SCALARS, numpy_type


def numbers():
    draw = numpy.random.default_rng(0)
    for code in "efdbBhHiIlLqQ":
        scalars = draw.integers(0, 256, 400, "u1").view(code)[:50]
        yield from (*scalars, *scalars.tolist())
    # Limits of each type, and ties between two values of each float type, with their neighbours.
    for edge in (0, 127, 255, 2049, 2051, 65519, 2**24 + 1, 2**31, 2**32, 2**53 + 2**29, 2**63, 2**64):
        yield from (sign * (edge + step) for sign in (1, -1) for step in (-1, 0, 1))
    for tie in (0.0, 2.0**-25, 3 * 2.0**-25, 1 + 2.0**-11, 65520.0, 2.0**-150, 1 + 2.0**-24, numpy.inf):
        yield from (tie, -tie, float(numpy.nextafter(tie, 0)), float(numpy.nextafter(tie, numpy.inf)))
    # Numbers of every narrow type's range, and those within a float's rounding of a tie.
    yield from (draw.normal(size=300) * 2.0 ** draw.integers(-20, 20, 300)).tolist()
    yield from (1 + 2.0**-bits + nudge for bits in range(1, 26) for nudge in (0, 2.0**-30, -(2.0**-30)))
    yield from (3.5e38, -1e300, True, False, numpy.nan, 10**400, numpy.uint32(0x7FA00001).view("f4"))


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except FillError as error:
        return str(error)


@pytest.mark.parametrize("dtype", sorted(SCALARS.keys() - {PACKED_FLOAT4}))
def test_same_bits_or_same_refusal(dtype):
    array = numpy.zeros(1, numpy_type(SCALARS[dtype]))
    for value in numbers():
        live = outcome(lambda each: fillgen.fill(array, each).tobytes(), value)
        assert live == outcome(values.encode, value, SCALARS[dtype]), value
