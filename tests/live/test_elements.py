"""`fillgen.fill` with every kind of element, against NumPy on the whole buffer."""

import datetime
import random
import warnings

import ml_dtypes
import numpy
import pytest

import fillgen
from fillgen import FillError

RECORD = numpy.dtype([("x", "f8"), ("y", "i4"), ("z", "S9")])


def random_type(draw, depth=0):
    """A type, and a value that it holds exactly."""
    if depth < 2 and draw.random() < 0.5:
        parts = [random_type(draw, depth + 1) for _ in range(draw.randint(1, 4))]
        shapes = [draw.choice(((), (), (), (2,), (2, 3))) for _ in parts]
        fields = [
            (f"f{i}", dtype, shape) for i, ((dtype, _), shape) in enumerate(zip(parts, shapes, strict=True))
        ]
        return numpy.dtype(fields, align=draw.random() < 0.5), tuple(value for _, value in parts)
    number, length = draw.randint(1, 100), draw.choice((1, 3, 21, 40))
    code, value = draw.choice(
        [
            *((code, number) for code in ("u1", "<i2", ">i4", "u8", "f2", ">f4", "f8", "c8", ">c16")),
            (f"S{length}", draw.randbytes(draw.randint(0, length))),
            (f">U{length}", "\N{SNOWMAN}" * draw.randint(0, length)),
            (f"V{length}", draw.randbytes(length)),
            ("M8[ms]", numpy.datetime64(number, "D")),
            (">m8[s]", draw.choice((numpy.timedelta64("NaT", "s"), numpy.timedelta64(number, "m")))),
        ]
    )
    return numpy.dtype(code), value


def assign(view, value):
    """Field by field, since NumPy may copy the padding of a whole record."""
    for name, part in zip(view.dtype.names or (), value if view.dtype.names else (), strict=True):
        assign(view[name], part)
    if not view.dtype.names:
        view[...] = value


@pytest.mark.slow
def test_any_type_at_any_address_matches_numpy():
    draw = random.Random(0)
    for _ in range(600):
        dtype, value = random_type(draw)
        if dtype.itemsize > 4096:
            continue
        rows, columns, start = draw.randint(0, 5), draw.choice((1, 2, 9, 70)), draw.randrange(64)
        pitch = columns * dtype.itemsize + draw.choice((0, 0, 1, 16))
        buffers = [numpy.frombuffer(draw.randbytes(rows * pitch + 128), "u1").copy()]
        buffers.append(buffers[0].copy())
        step = draw.choice((1, 1, -1, 2))
        actual, expected = (
            numpy.ndarray((rows, columns), dtype, each, start, (pitch, dtype.itemsize))[:, ::step]
            for each in buffers
        )
        if dtype.names and draw.random() < 0.5:
            kept = sorted(draw.sample(range(len(value)), draw.randint(1, len(value))))
            names, value = [dtype.names[i] for i in kept], tuple(value[i] for i in kept)
            actual, expected = actual[names], expected[names]
        fillgen.fill(actual, value)
        assign(expected, value)
        assert (buffers[0] == buffers[1]).all(), (actual.dtype, actual.strides, value)


@pytest.mark.parametrize(
    "view",
    [
        lambda image: image,
        lambda image: image[3:-2, 1:500],
        lambda image: image[..., :3],
        lambda image: image[..., 2::-1],
        lambda image: image.reshape(4, 700, 600).transpose(1, 2, 0),
        lambda image: image.reshape(-1, 3),
    ],
    ids=["RGBA", "cropped", "three of four", "reversed", "planar", "RGB"],
)
def test_colour_goes_along_the_last_axis(view):
    actual, expected = numpy.zeros((2, 700, 600, 4), "u1")
    colour = (10, 20, 30, 40)[: view(actual).shape[-1]]
    fillgen.fill(view(actual), colour)
    view(expected)[...] = colour
    assert (actual == expected).all()


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("g", numpy.longdouble(1) / 3),
        ("g", 2**63 + 1),
        ("G", 1.5 - 2j),
        ("M8[us]", datetime.datetime(2020, 2, 29, 1, 2, 3, 4)),
        ("M8[D]", "2020-02-29"),
        ("M8[s]", 5),
        ("m8[ms]", datetime.timedelta(seconds=1.5)),
        ("S5", "abc"),
        (ml_dtypes.int4, -3),
        (ml_dtypes.float8_e8m0fnu, 4),
        (RECORD, numpy.array((1.5, 7, b"none"), RECORD)[()]),
        ([("a", "i2"), ("b", "f4", 2)], 0),
    ],
    ids=str,
)
def test_value_equals_numpys(dtype, value):
    expected = numpy.ones(5, dtype)
    expected[...] = value
    assert (fillgen.fill(numpy.ones(5, dtype), value) == expected).all()


def test_time_span_beyond_numpys_microseconds():
    span = datetime.timedelta(days=200_000_000, seconds=1)
    assert fillgen.fill(numpy.zeros(1, "m8[s]"), span).view("i8")[0] == 200_000_000 * 86400 + 1


def test_list_of_equal_and_unequal_record_types():
    arrays = [numpy.zeros(2, code) for code in ("f4,i2", "f4,i2", "i4,i2", ">f4,i2", "f4,i2")]
    gapped = numpy.zeros(2, "u1,u1,u1")
    fillgen.fill([arrays[0], gapped[["f0", "f2"]], *arrays[1:]], (1, 2))
    assert [array.tolist() for array in arrays] == [[(1, 2)] * 2] * 5 and gapped.tolist() == [(1, 0, 2)] * 2


def test_values_that_change_are_read_again():
    image, colour, records = (
        numpy.zeros((2, 2), "f2"),
        numpy.array([numpy.inf, 1]),
        numpy.zeros(1, [("a", "i2", 2)]),
    )
    record = ([1, 2],)
    for number in (3, 4):
        colour[1] = record[0][1] = number
        assert fillgen.fill(image, colour)[0, 1] == fillgen.fill(records, record)["a"][0, 1] == number


def test_narrow_floats_of_pytorch(need_module):
    torch = need_module("torch")
    for name in ("float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu", "float8_e5m3fnu"):
        assert fillgen.fill(torch.empty(3, dtype=getattr(torch, name)), 0.5).float().tolist() == [0.5] * 3
    for dtype, half in ((torch.complex32, torch.float16), (torch.bcomplex32, torch.bfloat16)):
        with warnings.catch_warnings(action="ignore"):
            first, second = torch.empty(2, 3, dtype=dtype)
            assert fillgen.fill(first, 1 - 2j).view(half).tolist() == [1, -2] * 3
            assert fillgen.fill(second, first[0]).view(half).tolist() == [1, -2] * 3
    packed = fillgen.fill(torch.empty(2, dtype=torch.float4_e2m1fn_x2), -1.5)
    assert packed.view(torch.uint8).tolist() == [0xBB] * 2


@pytest.mark.parametrize(
    ("dtype", "shape", "value", "cause"),
    [
        ("u1", (2, 3), (1, 2), "2 lanes, but the array's last axis has 3"),
        ("u1", (), (1, 2), "no axis"),
        ("u1", (2, 3), (1, 2, 256), "0 to 255"),
        ("u1", (2, 3), (), "empty"),
        ("u1", (2, 2), [[1, 2], [3, 4]], "one number"),
        ("f8", 513, range(513), "4104 bytes, but the most is 4096"),
        ("S4097", 1, b"a", "4097 bytes, but the most is 4096"),
        ("S2", 1, b"abc", "too long"),
        ("U2", 1, 5, "takes a string"),
        (RECORD, 2, (1.5, 7), "3 fields, but the value has 2"),
        (RECORD, 2, (1.5, 7.5, b""), "the field 'y': int32 cannot hold 7.5"),
        ([("a", "O")], 2, (1,), "references"),
        ("T", 2, "a", "references"),
        ("M8[s]", 2, numpy.datetime64(1500, "ms"), "exactly"),
        ("M8[ns]", 2, numpy.datetime64("3000-01-01"), "exactly"),
        ("M8[s]", 2, numpy.timedelta64(1, "s"), "exactly"),
        *(("m8[s]", 2, value, "exactly") for value in (1.5, numpy.float64(1.5), "9" * 23)),
        ("M8[ns]", 2, "3000-01-01T00:00:00.000000000", "exactly"),
        ("m8[us]", 2, datetime.timedelta.max, "exactly"),
        ("m8", 2, numpy.timedelta64(1, "h"), "exactly"),
        ("u1", 2, range(10**30), "more than 4096 lanes"),
        (ml_dtypes.int4, 2, 9, "exactly"),
        (ml_dtypes.int4, 2, 2**64 - 1, "exactly"),
        ("u1", (1,) * 8 + (3, 1), (1, 2, 3), "too many dimensions"),
        (ml_dtypes.float8_e8m0fnu, 2, 0, "no zero"),
        *((ml_dtypes.float8_e5m3fnu, 2, value, "no sign") for value in (-1, -1e-30)),
        (ml_dtypes.float4_e2m1fn, 2, 100, "largest finite magnitude is 6"),
        (ml_dtypes.float4_e2m1fn, 2, numpy.nan, "no NaN"),
    ],
    ids=str,
)
def test_refused_before_anything_is_written(dtype, shape, value, cause):
    array = numpy.zeros(shape, dtype)
    before = array.tobytes()
    with pytest.raises(FillError, match=cause):
        fillgen.fill(array, value)
    assert array.tobytes() == before
