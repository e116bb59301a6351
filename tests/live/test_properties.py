"""Random types, views and regions in every framework, against NumPy on the whole buffer."""

import importlib
import random

import numpy
import pytest

import fillgen
from fillgen.spec.elements import ELEMENTS, numpy_type
from fillgen.spec.reference import Placement


class NumPy:
    types, backwards, rounds = list(ELEMENTS), True, 1500
    mixed_types, sequence_share = ("u1", "i2", "f4", "i8", "c8", "c16"), 0.4

    def upload(self, host):
        return host.copy()

    def view(self, buffer, place, dtype):
        return place.view(buffer, numpy_type(ELEMENTS[dtype]))

    def download(self, buffer):
        return buffer

    def operand(self, host):
        """The array in the framework's memory, with the same strides."""
        base = host if host.base is None else host.base
        offset = host.ctypes.data - base.ctypes.data
        strides = tuple(stride // host.itemsize for stride in host.strides)
        place = Placement(host.shape, strides, host.itemsize, offset if host.size else 0, 0)
        raw = numpy.append(base.reshape(-1).view("u1"), numpy.zeros(8, "u1"))
        return self.view(self.upload(raw), place, host.dtype.name)


class PyTorch(NumPy):
    backwards = False

    def __init__(self, torch, device):
        self.torch, self.device = torch, device

    def upload(self, host):
        return self.torch.from_numpy(host.copy()).to(self.device)

    def view(self, buffer, place, dtype):
        typed = buffer.view(getattr(self.torch, dtype))
        return typed.as_strided(place.shape, place.strides, place.offset // place.element_bytes)

    def download(self, buffer):
        return buffer.cpu().numpy()


class CuPy(NumPy):
    types = tuple(name for name in ELEMENTS if hasattr(numpy, name))

    def __init__(self, module):
        self.module = module

    def upload(self, host):
        return self.module.asarray(host)

    def view(self, buffer, place, dtype):
        strides = [stride * place.element_bytes for stride in place.strides]
        return self.module.ndarray(place.shape, dtype, buffer.data + place.offset, strides)

    def download(self, buffer):
        return self.module.asnumpy(buffer)


class Dpnp(CuPy):
    # Each library takes five seconds to compile, and `fillgen check` runs the same templates on all the rest.
    types, rounds = ["bool", "complex64"], 200
    mixed_types, sequence_share = ("f4",), 0

    def view(self, buffer, place, dtype):
        where = {"offset": place.offset // place.element_bytes, "strides": place.strides}
        view = importlib.import_module("dpctl.tensor").usm_ndarray(
            place.shape, dtype, buffer=buffer.get_array().usm_data, **where
        )
        return self.module.asarray(view)


@pytest.fixture(params=["numpy", "torch", "dpnp", "torch-gpu", "cupy-gpu"])
def framework(request, need_module, need_build):
    name, _, gpu = request.param.partition("-")
    if name == "dpnp":
        return Dpnp(request.getfixturevalue("dpnp"))
    if gpu:
        need_build("cuda", "gpu")
    if name == "torch":
        return PyTorch(need_module(name), "cuda" if gpu else "cpu")
    return CuPy(need_module(name)) if gpu else NumPy()


def random_view(draw, size, backwards):
    shape = [draw.choice((0, *[1, 2, 3, 5, 9, 40] * 9)) for _ in range(draw.randint(0, 3))]
    shape += [draw.randint(1, 3) for _ in range(draw.choice((0, 0, 0, 2, 5)))]
    strides, reach = [0] * len(shape), 1
    for axis in draw.sample(range(len(shape)), len(shape)):
        strides[axis] = draw.choice((reach, reach, reach, reach + 1, 2 * reach, 0, reach // 2))
        reach = max(reach, strides[axis] * shape[axis])
        strides[axis] *= draw.choice((1, 1, -1)) if backwards else 1
    return Placement.around(shape, strides, size, 64 + size * draw.randrange(16), 64)


def random_regions(draw, shape):
    def part(extent):
        if extent and draw.random() < 0.15:
            return draw.randrange(-extent, extent)
        ends = (draw.choice((None, draw.randint(-extent - 2, extent + 2))) for _ in range(2))
        return slice(*ends, draw.choice((None, None, None, 2, -1, -3)))

    if draw.random() < 0.2:
        return fillgen.halo(len(shape), draw.randint(0, 3))
    return [
        tuple(map(part, shape[: draw.randint(0, len(shape))])) for _ in range(draw.choice((0, 1, 2, 3, 30)))
    ]


@pytest.mark.parametrize("variant", ["whole", "regions", "value in an array"])
def test_fill_matches_numpy(framework, variant):
    draw = random.Random(variant)
    # Each size of element costs a compilation, so only the plain variant takes all.
    types = framework.types if variant == "whole" else ["int16", "complex64"][isinstance(framework, Dpnp) :]
    for _ in range(framework.rounds):
        element = ELEMENTS[draw.choice(types)]
        place = random_view(draw, element.size, framework.backwards)
        regions = random_regions(draw, place.shape) if variant == "regions" else None
        expected = numpy.frombuffer(draw.randbytes(place.buffer_bytes), "u1").copy()
        buffer = framework.upload(expected)
        pattern = b"\1" if element.kind == "bool" else draw.randbytes(element.size)
        value = numpy.frombuffer(pattern, numpy_type(element))[0]
        if variant == "value in an array":
            one = Placement((1,), (1,), element.size, 0, element.size)
            value = framework.view(framework.upload(numpy.frombuffer(pattern, "u1")), one, element.name)

        view = framework.view(buffer, place, element.name)
        assert fillgen.fill(view, value, regions=regions) is view
        for region in [...] if regions is None else regions:
            place.view(expected, f"V{element.size}")[region] = numpy.void(pattern)
        assert (framework.download(buffer) == expected).all(), (element.name, place, regions)


def random_operand(draw, shape, make):
    """An array that broadcasts to the shape: dense, with fewer or single axes, stepped, or transposed."""
    shape = [extent if draw.random() < 0.75 else 1 for extent in shape[draw.choice((0, 0, 0, 1, 2)) :]]
    form = draw.choice(("dense", "dense", "stepped", "transposed")) if shape else "dense"
    if form == "stepped":
        return make([*shape[:-1], 2 * shape[-1] + 1])[..., 1::2]
    return make(shape[::-1]).T if form == "transposed" else make(shape)


def random_selection(draw, shape, framework):
    """What `fill` takes as keywords, and what that selects as a mask of the whole shape."""
    numbers, chosen = numpy.random.default_rng(draw.getrandbits(32)), numpy.zeros(shape, bool)
    kinds = [
        "none",
        "regions",
        "mask",
        "mask",
        *["at", "between"] * bool(shape),
        *["triangle"] * (len(shape) > 1),
    ]
    kind, axis = draw.choice(kinds), draw.randrange(-len(shape), len(shape)) if shape else 0
    extent, integers = shape[axis] if shape else 0, draw.choice(("i8", "i8", "i4", "i2"))
    if kind in ("none", "regions"):
        regions = None if kind == "none" else random_regions(draw, shape)
        for region in [...] if regions is None else regions:
            chosen[region] = True
        return {"regions": regions}, chosen
    if kind == "mask":
        share = draw.choice((0, 0.03, 0.5, 0.98, 1))
        mask = random_operand(draw, shape, lambda own: numpy.array(numbers.random(own) < share))
        return {"where": framework.operand(mask)}, chosen | mask
    if kind == "at":
        indices = numbers.integers(-extent, max(extent, 1), draw.choice((0, 1, 2, 9)) * bool(extent)).astype(
            integers
        )
        numpy.moveaxis(chosen, axis, 0)[indices] = True
        return {
            "where": fillgen.at(draw.choice((indices.tolist(), indices, framework.operand(indices))), axis)
        }, chosen
    if kind == "triangle":
        name, k = draw.choice(("triu", "tril")), draw.randint(-shape[-2] - 1, shape[-1] + 1)
        return {"where": getattr(fillgen, name)(k)}, getattr(numpy, name)(~chosen, k)
    given, index = [], numpy.indices(shape)[axis]
    chosen = ~chosen
    for compare in (numpy.greater_equal, numpy.less):
        array = random_operand(
            draw, shape[:axis], lambda own: numpy.array(numbers.integers(-2, extent + 3, own), integers)
        )
        bound = draw.choice((None, draw.randint(-2, extent + 2), array, array))
        given.append(framework.operand(array) if bound is array else bound)
        if bound is not None:
            chosen &= compare(index, numpy.reshape(bound, numpy.shape(bound) + (1,) * len(shape[axis:])))
    return {"where": fillgen.between(*given, axis)}, chosen


def apart(draw, shape, size, backwards):
    """A view in which no two elements overlap, so that each has one right value."""
    strides, reach = [0] * len(shape), 1
    for axis in (
        reversed(range(len(shape))) if draw.random() < 0.7 else draw.sample(range(len(shape)), len(shape))
    ):
        strides[axis] = draw.choice((reach, reach, reach, reach, reach + 1, 2 * reach))
        reach = strides[axis] * max(shape[axis], 1)
        strides[axis] *= draw.choice((1, 1, 1, 1, -1)) if backwards else 1
    return Placement.around(shape, strides, size, 64 + size * draw.randrange(16), 64)


@pytest.mark.slow
def test_selections_sequences_and_lists_match_numpy(framework):
    """Any of the three with any of the others. The arrays of a list share a shape, and differ in all else."""
    draw = random.Random(1)
    for _ in range(framework.rounds):
        shape = tuple(draw.choice((0, *[1, 2, 3, 3, 4, 7, 33] * 9)) for _ in range(draw.randint(0, 3)))
        shape += draw.choice(((), (), (3,), (draw.randint(60, 700),))) if numpy.prod(shape) < 200 else ()
        options, chosen = random_selection(draw, shape, framework)
        is_sequence = shape and 1 < shape[-1] < 40 and draw.random() < framework.sequence_share
        value = [draw.randint(1, 100) for _ in range(shape[-1])] if is_sequence else draw.randint(1, 100)
        views, buffers = [], []
        for _ in range(count := draw.choice((1, 1, 1, 2, 5))):
            dtype = numpy.dtype(draw.choice(framework.mixed_types))
            place = apart(draw, shape, dtype.itemsize, framework.backwards)
            expected = numpy.frombuffer(draw.randbytes(place.buffer_bytes), "u1").copy()
            buffers.append((framework.upload(expected), expected, place))
            views.append(framework.view(buffers[-1][0], place, dtype.name))
            numpy.copyto(place.view(expected, dtype), numpy.array(value, dtype), where=chosen)
        given = views if count > 1 else views[0]
        assert fillgen.fill(given, value, **options) is given
        for buffer, expected, place in buffers:
            assert (framework.download(buffer) == expected).all(), (place, value, options)
