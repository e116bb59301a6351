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

    def upload(self, host):
        return host.copy()

    def view(self, buffer, place, dtype):
        return place.view(buffer, numpy_type(ELEMENTS[dtype]))

    def download(self, buffer):
        return buffer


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
    types, rounds = ["bool", "int16", "float32", "complex64"], 300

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
    types = framework.types if variant == "whole" else ["int16", "complex64"]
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
