import random
from fractions import Fraction

import dace
import ml_dtypes
import numpy
import pytest

from fillgen import Fill, FillError
from fillgen.spec.elements import ELEMENTS
from fillgen.spec.values import encode, spell


@pytest.mark.parametrize(
    ("dtype", "value", "bits"),
    [
        ("float32", -0.0, 0x80000000),
        ("float32", "-0", 0x80000000),
        ("float32", " -INF ", 0xFF800000),
        ("float32", Fraction(3, 2), 0x3FC00000),
        ("float32", numpy.uint32(0x7F800001).view("f4"), 0x7F800001),
        ("float32", 2 + 0j, 0x40000000),
        ("float32", 2**60 + 2**36 + 1, 0x5D800001),
        ("float32", numpy.uint64(2**63 + 2**39 + 1), 0x5F000001),
        ("float32", numpy.longdouble(1) + 2.0**-24 + 2.0**-60, 0x3F800001),
        ("float32", -numpy.longdouble("nan"), 0xFFC00000),
        ("complex64", numpy.clongdouble(1j) * (numpy.longdouble(1) + 2.0**-24 + 2.0**-60), 0x3F800001 << 32),
        ("uint64", numpy.longdouble(2**63) + 1, 2**63 + 1),
        ("float64", "nan", 0x7FF8000000000000),
        ("float16", 0.1, 0x2E66),
        ("float16", 65519, 0x7BFF),
        ("float16", ml_dtypes.bfloat16(1.5), 0x3E00),
        ("bfloat16", "-inf", 0xFF80),
        ("float8_e4m3fn", 464, 0x7E),
        ("float8_e5m2", "inf", 0x7C),
        ("uint64", 2**64 - 1, 2**64 - 1),
        ("uint64", "18446744073709551615.0", 2**64 - 1),
        ("int64", 2**53 + 1, 2**53 + 1),
        ("int32", "0x12345678", 0x12345678),
        ("int32", "1e3", 1000),
        ("int8", numpy.array(-128), 0x80),
        ("bool", "True", 1),
        ("complex64", "1 + 2j", 0x40000000_3F800000),
        ("complex64", "-j", 0xBF800000_00000000),
        ("complex64", "(1e+0-2e-0j)", 0xC0000000_3F800000),
        ("complex64", "20e-1j", 0x40000000_00000000),
    ],
)
def test_value_becomes_bits(dtype, value, bits):
    assert int.from_bytes(Fill(dtype, value=value).pattern, "little") == bits


@pytest.mark.parametrize(
    ("dtype", "value", "reason"),
    [
        ("uint8", -1, "0 to 255"),
        ("uint64", 2**64, "range"),
        ("int64", "1e999999999", "range"),
        ("int64", float("nan"), "whole numbers"),
        ("int32", numpy.longdouble(1) + 2.0**-60, "whole numbers"),
        ("int32", 3.14, "whole numbers"),
        ("int64", Fraction(10**30 + 1, 10**30), "whole numbers"),
        ("bool", 2, "0 to 1"),
        ("float16", 65520, "65504"),
        ("float64", "1e999", "largest finite"),
        pytest.param("float64", 10**5000, "largest finite", id="huge"),
        ("float8_e4m3fn", 465, "448"),
        ("float8_e4m3fn", float("-inf"), "no infinity"),
        ("float32", 1j, "imaginary"),
        ("complex64", 1e39j, "largest finite"),
        ("float32", "0x7fc00000", "bit pattern"),
        ("float32", "1,5", "not a number"),
        ("float32", "", "not a number"),
        ("float32", [1, 2], "one number"),
    ],
)
def test_value_that_does_not_fit_is_refused(dtype, value, reason):
    with pytest.raises(FillError, match=reason):
        Fill(dtype, value=value)


@pytest.mark.parametrize("element", ELEMENTS.values(), ids=ELEMENTS)
def test_spelling_gives_the_same_bits_back(element):
    draw = random.Random(0)
    for _ in range(300):
        pattern = bytes([draw.getrandbits(1)]) if element.kind == "bool" else draw.randbytes(element.size)
        if (text := spell(pattern, element)) is None:
            assert numpy.isnan(numpy.frombuffer(pattern, element.name)[0])
        else:
            assert encode(text, element) == pattern


@pytest.mark.parametrize(
    ("given", "name"),
    [
        (" F32 ", "float32"),
        ("Half", "float16"),
        ("bf16", "bfloat16"),
        ("i32", "int32"),
        ("uint8_t", "uint8"),
        (numpy.float64, "float64"),
        (numpy.longlong, "int64"),
        (numpy.bool_, "bool"),
        (numpy.dtype("i8"), "int64"),
        (ml_dtypes.float8_e5m2, "float8_e5m2"),
        (dace.complex64, "complex64"),
        (dace.bool_, "bool"),
    ],
)
def test_type_names_and_objects(given, name):
    assert Fill(given).dtype == name


def test_pytorch_types(need_module):
    torch = need_module("torch")
    assert [Fill(getattr(torch, name)).dtype for name in ELEMENTS] == list(ELEMENTS)


@pytest.mark.parametrize(
    ("given", "readings"),
    [("float", "float32.*float64"), (int, "int32.*int64"), ("i8", "int8.*int64"), ("U8", "uint8.*uint64")],
)
def test_ambiguous_type_gets_both_readings(given, readings):
    with pytest.raises(FillError, match=readings):
        Fill(given)


def test_specs_compare_by_pattern():
    assert Fill(value=0.0) != Fill(value=-0.0)
    assert Fill(value="nan") == Fill(bits=0x7FC00000)
