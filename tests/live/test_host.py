"""`fillgen.fill` on host memory: what it refuses, odd arrays, threads and forks."""

import subprocess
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
        (numpy.float32(0), {}, "no array"),
        ([0], {}, "NumPy, PyTorch, CuPy and dpnp"),
        (numpy.zeros(2, object), {}, "array of object"),
        (numpy.zeros(2, "M8[s]"), {}, r"view\('int64'\)"),
        (numpy.zeros(2, PACKED), {}, "The types are"),
        (numpy.zeros(2, PACKED)["number"], {}, "packed record"),
        (numpy.zeros(9, "u1")[1:].view("f4"), {}, "packed record"),
        (numpy.ma.zeros(2), {}, "masked"),
        (numpy.zeros((1,) * 9), {"regions": [0]}, "the most is 8"),
        (numpy.zeros((3,) * 9)[(numpy.s_[::2],) * 9], {}, "do not merge"),
        (numpy.zeros(99), {"regions": b":2"}, "must be a list"),
        (numpy.zeros(2), {"template": ["cpu/loop"]}, "must be a name"),
        (numpy.zeros(2, "u1"), {"value": -1}, "0 to 255"),
        (numpy.zeros(2, "i4"), {"value": 3.7}, "whole numbers"),
        (numpy.zeros(2), {"value": numpy.ones(2)}, "one number"),
        (numpy.zeros(2), {"value": numpy.ma.masked}, "masked"),
        (numpy.zeros(2), {"value": None}, "one number"),
        (numpy.zeros(2, "i8"), {"value": numpy.timedelta64(5000, "ns")}, "depends on its unit"),
        (numpy.zeros(2, "i8"), {"value": numpy.timedelta64(5, "s")}, "depends on its unit"),
        (numpy.zeros(2), {"regions": numpy.array(1)}, "must be a list"),
        (numpy.zeros(2), {"stream": 1}, "no stream"),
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


@pytest.mark.filterwarnings("ignore")
def test_tensors_that_are_refused(need_module):
    torch = need_module("torch")
    with torch.inference_mode():
        inference = fillgen.fill(torch.zeros(2), 1)
    tensors = {
        "requires gradients": torch.zeros(2, requires_grad=True),
        "conjugated": torch.zeros(2, dtype=torch.complex64).conj(),
        "negated": torch.zeros(2, dtype=torch.complex64).conj().imag,
        "sparse": torch.ones(2).to_sparse(),
        "meta": torch.zeros(2, device="meta"),
        "without memory": torch._efficientzerotensor(40)[5:],
        "inference": inference,
        "complex32": torch.zeros(2, dtype=torch.complex32),
    }
    for cause, tensor in tensors.items():
        with pytest.raises(FillError, match=cause):
            fillgen.fill(tensor, 2)


@pytest.mark.filterwarnings("ignore")
def test_transforms_that_would_miss_the_write_are_refused(need_module):
    torch = need_module("torch")
    make_fx = need_module("torch.fx.experimental.proxy_tensor").make_fx
    forward_ad, tensor = torch.autograd.forward_ad, torch.zeros(4)

    def function(x):
        return fillgen.fill(x.clone()[1:], 1)

    with pytest.raises(FillError, match="without memory"):
        torch.func.functionalize(function)(tensor)
    with pytest.raises(FillError, match="traces"):
        torch.jit.trace(function, tensor)
    with pytest.raises(FillError, match="traces"):
        make_fx(function)(tensor)
    with pytest.raises(FillError, match="vmap"):
        torch.vmap(lambda value: fillgen.fill(tensor, value))(torch.ones(2))
    with forward_ad.dual_level(), pytest.raises(FillError, match="gradients"):
        function(forward_ad.make_dual(tensor, torch.ones(4)))


@pytest.mark.filterwarnings("ignore")
def test_inside_a_compiled_function(need_module):
    torch = need_module("torch")
    function = torch.compile(lambda x, value: fillgen.fill(x + 1, value) * 2, backend="aot_eager")
    assert [function(torch.zeros(2), value).tolist() for value in (5, 6)] == [[10, 10], [12, 12]]


def test_other_float_format_gets_no_hint(need_module):
    torch = need_module("torch")
    with pytest.raises(FillError, match=r"'float8_e4m3fnuz'\. Choose from"):
        fillgen.fill(torch.zeros(2, dtype=torch.float8_e4m3fnuz), 1)


def test_old_pytorch_is_refused_before_the_write(need_module):
    need_module("torch")
    script = """
import torch, fillgen, pytest
torch.__version__, tensor = type(torch.__version__)("2.4.1"), torch.zeros(2)
pytest.raises(fillgen.FillError, fillgen.fill, tensor, 1).match("2.5 or later")
assert not tensor.any()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_autograd_notices_the_write(need_module):
    torch = need_module("torch")
    factor = torch.ones(3)
    product = (torch.ones(3, requires_grad=True) * factor).sum()
    fillgen.fill(factor[1:], 2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()
