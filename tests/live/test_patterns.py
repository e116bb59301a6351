"""The quick ways to a live value's bits give what a spec's value gives."""

import numpy
import pytest

from fillgen import FillError
from fillgen.runtime.patterns import pattern_of
from fillgen.spec import values
from fillgen.spec.elements import ELEMENTS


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
    yield from (3.5e38, -1e300, True, False, numpy.nan, 10**400, numpy.uint32(0x7FA00001).view("f4"))


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except FillError as error:
        return str(error)


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_same_bits_or_same_refusal(dtype):
    for value in numbers():
        assert outcome(pattern_of, value, dtype) == outcome(values.encode, value, ELEMENTS[dtype]), value
