"""`fillgen.fill` on host memory: what it refuses, odd arrays, threads and forks."""

import array
import contextlib
import ctypes
import gc
import mmap
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import fillgen
from fillgen import FillError
from fillgen.runtime import cache

PACKED = [("flag", "u1"), ("number", "f4")]


@pytest.mark.parametrize(
    ("array", "arguments", "cause"),
    [
        (numpy.broadcast_to(numpy.zeros(1), 4), {}, "read-only"),
        (numpy.frombuffer(bytes(8)), {}, "read-only"),
        (numpy.float32(0), {}, "not an array"),
        ([0], {}, "array 0 of the list: cannot fill this int"),
        (range(2), {}, "the buffer protocol or DLPack"),
        (b"ab", {}, "not an array that can be written"),
        (memoryview(b"ab"), {}, "read-only"),
        (numpy.zeros(2, object), {}, "array of object"),
        (numpy.ma.zeros(2), {}, "masked"),
        (numpy.zeros((1,) * 9), {"regions": [0]}, "the most is 8"),
        (numpy.zeros((3,) * 9)[(numpy.s_[::2],) * 9], {}, "do not merge"),
        (numpy.zeros(99), {"regions": b":2"}, "must be a list"),
        (numpy.zeros(2), {"template": ["cpu/loop"]}, "must be a name"),
        (numpy.zeros(2, "u1"), {"value": -1}, "0 to 255"),
        (numpy.zeros(2, "i4"), {"value": 3.7}, "whole numbers"),
        (numpy.zeros(2), {"value": numpy.ones((2, 2))}, "one element or one row"),
        (numpy.zeros(2), {"value": numpy.ma.masked}, "masked"),
        (numpy.zeros(2), {"value": None}, "one number"),
        (numpy.zeros(2, "i8"), {"value": numpy.timedelta64(5000, "ns")}, "depends on its unit"),
        (numpy.zeros(2, "i8"), {"value": numpy.timedelta64(5, "s")}, "depends on its unit"),
        (numpy.zeros(2), {"regions": numpy.array(1)}, "must be a list"),
        (numpy.zeros(2), {"stream": 1}, "no stream"),
        (numpy.zeros(2), {"regions": ["k:"]}, "only a spec"),
        (numpy.zeros(2), {"regions": [0, 2]}, "outside axis 0"),
        (numpy.zeros(2), {"regions": [[0, 1]]}, "cannot be part of a region"),
        (numpy.zeros((2, 2)), {"regions": numpy.s_[:1, :1]}, "must be a list"),
        (numpy.zeros(2), {"template": "cpu/memset"}, "repeats one byte"),
        (numpy.zeros(2), {"template": "cuda/kernel"}, "fills cuda memory"),
        (numpy.zeros(2), {"template": "cpu/lop"}, "Did you mean 'cpu/loop'"),
    ],
)
def test_refused_before_anything_is_written(array, arguments, cause):
    before = numpy.array(array).tobytes()
    with pytest.raises(FillError, match=cause):
        fillgen.fill(array, **{"value": 1} | arguments)
    assert numpy.array(array).tobytes() == before


@pytest.mark.parametrize(("dtype", "value"), [(">f4", 1.5), (">i2", -2), (">c16", 1 + 2j)])
def test_byte_swapped(dtype, value):
    assert fillgen.fill(numpy.zeros(5, dtype), value).tolist() == [value] * 5


def test_field_of_an_aligned_record():
    records = numpy.zeros(3, numpy.dtype(PACKED, align=True))
    fillgen.fill(records["number"], 1.5)
    assert records.tolist() == [(0, 1.5)] * 3


@pytest.mark.parametrize("dtype", ["u1", "f4", "c8", "c16"])
def test_rows_at_every_pitch_up_to_a_cache_line(dtype):
    size, alignment = numpy.dtype(dtype).itemsize, numpy.dtype(dtype).alignment
    draw = numpy.random.default_rng(0)
    for pitch in range(2, 68 // size + 1):
        for columns in range(1, pitch):
            rows, start = draw.integers(1, 90), draw.integers(64) // alignment * alignment
            actual, expected = numpy.full((2, 8192), 0xA5, "u1")
            views = [
                numpy.ndarray((rows, pitch), dtype, each, start)[:, :columns] for each in (actual, expected)
            ]
            value = numpy.arange(1, size + 1, dtype="u1").view(dtype)[0]
            fillgen.fill(views[0], value)
            views[1][...] = value
            assert (actual == expected).all(), (rows, pitch, columns, start)


def test_equal_values_with_other_bits_are_kept_apart():
    array = numpy.ones(1, "f4")
    assert [fillgen.fill(array, value).view("u4")[0] for value in (0.0, -0.0, 0, 0.0)] == [0, 2**31, 0, 0]


def test_regions_that_change_in_place_are_read_again():
    array, regions = numpy.zeros(8, "u1"), [numpy.s_[6:12]]
    fillgen.fill(array, 1, regions=regions)
    regions[0] = numpy.s_[:1]
    assert fillgen.fill(array, 2, regions=regions).tolist() == [2, 0, 0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("equal", [True, 1.0, numpy.array([True])])
def test_regions_that_only_equal_the_last_ones_are_read_again(equal):
    array, regions = numpy.zeros(3), [1]
    fillgen.fill(array, 1, regions=regions)
    regions[0] = equal
    with pytest.raises(FillError, match="cannot be part of a region"):
        fillgen.fill(array, 2, regions=regions)


def test_eight_dimensions_that_remain_of_nine():
    whole = numpy.zeros((1,) + (3,) * 8, "u1")
    assert fillgen.fill(whole[(numpy.s_[::2],) * 9], 1).size == whole.sum() == 2**8


def test_halo_of_an_unsigned_width():
    halo = fillgen.halo(numpy.uint8(1), numpy.uint8(2))
    assert fillgen.fill(numpy.zeros(5), 1, regions=halo).tolist() == [1, 1, 0, 1, 1]


@pytest.mark.parametrize(("rank", "template"), [(8, "cpu/memset"), (12, "cpu/memset"), (12, None)])
@pytest.mark.parametrize("index", [..., numpy.s_[::-1, :, 1:], numpy.s_[..., 0, :], numpy.s_[:0]])
def test_many_dimensions_that_merge(rank, template, index):
    actual, expected = numpy.zeros((2,) * (rank + 1), "i4")
    fillgen.fill(actual[index].T, -1, template=template)
    expected[index] = -1
    assert (actual == expected).all()


@pytest.mark.parametrize("template", ["cpu/loop", "memset", "cpu/openmp"])
@pytest.mark.parametrize("index", [..., numpy.s_[::-1, 1:], numpy.s_[::2, ::2], numpy.s_[:0]])
def test_template_by_name(template, index):
    actual, expected = numpy.zeros((2, 4, 5), "i4")
    fillgen.fill(actual[index], -1, template=template)
    expected[index] = -1
    assert (actual == expected).all()


def test_new_shapes_values_and_boxes_compile_nothing_and_allocate_little():
    fillgen.fill(numpy.zeros(1, "i4"), 1)
    fillgen.fill(numpy.zeros(1, "i4"), 1, regions=[0])
    before, array = cache.entries(), numpy.zeros((300, 300, 100), "f4")
    tracemalloc.start()
    fillgen.fill(array.T[::2], 2.5)
    fillgen.fill(array, 7, regions=fillgen.halo(3, 20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (cache.entries(), peak < array.nbytes // 100) == (before, True)


def test_calls_from_several_threads():
    def large_fill(value):
        return (fillgen.fill(numpy.empty(2**23, "i4"), value) == value).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(large_fill, range(12)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: bytearray(8),
        lambda: memoryview(bytearray(32)).cast("i")[::-2],
        lambda: mmap.mmap(-1, 64),
        lambda: array.array("d", [0, 0]),
        lambda: (ctypes.c_int16 * 3 * 2)(),
        lambda: numpy.zeros((2, 2)).view(numpy.recarray),
    ],
)
def test_buffer_protocol(make):
    buffer = make()
    assert fillgen.fill(buffer, 7) is buffer
    assert set(numpy.asarray(memoryview(buffer)).flat) == {7}


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack():
    array = numpy.zeros((3, 4), "f2")
    fillgen.fill(OnlyDlpack(array[:, 1::2]), 1.5, where=OnlyDlpack(numpy.array([True, False])))
    assert array.tolist() == [[0, 1.5, 0, 0]] * 3

    unmarked = OnlyDlpack(array)
    unmarked.__dlpack__ = lambda: array.__dlpack__()
    immutable = type("Array", (OnlyDlpack,), {"__module__": "jaxlib._jax"})(array)
    refused = {
        "read-only": OnlyDlpack(numpy.broadcast_to(array, (3, 4))),
        "may be written": unmarked,
        "immutable": immutable,
    }
    for cause, each in refused.items():
        with pytest.raises(FillError, match=cause):
            fillgen.fill(each, 2)
    assert array.max() == 1.5


def test_a_million_calls_leak_nothing():
    image, mask, records = (
        numpy.zeros((4, 4, 3), "u1"),
        numpy.eye(4, dtype=bool)[..., None],
        numpy.zeros(2, PACKED),
    )
    raw, indices, colour = bytearray(4), [1, 2], (1, 2, 3)

    def calls(rounds):
        for turn in range(rounds):
            for _ in range(190):
                fillgen.fill(image, 1)
            fillgen.fill(image, colour, where=mask)
            fillgen.fill([image, image], 1, where=fillgen.at(indices))
            fillgen.fill(image, 1, where=fillgen.between(None, numpy.ones(4, int), axis=1))
            fillgen.fill(image, 1, regions=["1:", 0], template="cpu/openmp")
            fillgen.fill(records, (1, turn / 3))
            fillgen.fill(raw, 2)
            for bad in ({"value": -1}, {"where": mask[1:]}, {"where": indices}, {"value": (1, 2)}):
                with contextlib.suppress(FillError):
                    fillgen.fill([image], **{"value": 1} | bad)

    def usage():
        gc.collect()
        counts = [sys.getrefcount(each) for each in (image, mask, records, raw, indices, colour, image.dtype)]
        return counts, sys.getallocatedblocks(), heap().in_use

    class Heap(ctypes.Structure):
        _fields_ = (
            ("before", ctypes.c_size_t * 7),
            ("in_use", ctypes.c_size_t),
            ("after", ctypes.c_size_t * 2),
        )

    heap = ctypes.CFUNCTYPE(Heap)(("mallinfo2", ctypes.CDLL(None)))
    calls(50)
    before = usage()
    calls(5000)
    after = usage()
    # One object or one allocation lost in each round would be five times as much.
    assert (after[0], after[1] - before[1] < 1000, after[2] - before[2] < 32_000) == (before[0], True, True)
