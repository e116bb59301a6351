"""`fillgen.fill` among a framework's own work on a device."""

import os
import random
import subprocess
import sys
import types
import weakref

import numpy
import pytest

import fillgen
from fillgen import FillError
from fillgen.runtime import kernels


@pytest.fixture
def torch(need_build, need_module):
    need_build("cuda", "gpu")
    return need_module("torch")


@pytest.fixture
def cupy(need_build, need_module):
    need_build("cuda", "gpu")
    return need_module("cupy")


@pytest.mark.parametrize("explicit", [False, True])
def test_torch_gpu_side_stream(explicit, torch):
    tensor, value, side = torch.zeros(999, device="cuda"), torch.zeros(1, device="cuda"), torch.cuda.Stream()
    fillgen.fill(tensor, value)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(10**8)
        tensor.fill_(1), value.fill_(2)
    with torch.cuda.stream(None if explicit else side):
        fillgen.fill(tensor, value, stream=side if explicit else None)
    assert not side.query(), "the fill waited for the device"
    with torch.cuda.stream(side):
        assert (tensor + 1).eq(3).all()


def test_torch_gpu_memory_outlives_its_fill(torch):
    side, tensor = torch.cuda.Stream(), fillgen.fill(torch.empty(2**20, device="cuda"), 0)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(10**8)
    fillgen.fill(tensor, 7, stream=side)
    del tensor
    successor = torch.zeros(2**20, device="cuda")
    torch.cuda.synchronize()
    assert not successor.any()


FOREIGN_TENSOR = """
import weakref, cupy, torch, fillgen
side, array = torch.cuda.Stream(), cupy.zeros(999, "f4")
with torch.cuda.stream(side):
    assert fillgen.fill(torch.from_dlpack(array), 2).eq(2).all()
held = weakref.ref(fillgen.fill(torch.from_dlpack(array), 3, stream=side))
assert held() is not None
side.synchronize()
fillgen.fill(torch.zeros(9, device="cuda"), 1)
assert held() is None and (array == 3).all()
"""


@pytest.mark.parametrize("allocator", ["native", "cudaMallocAsync"])
def test_torch_gpu_tensor_from_dlpack_on_a_side_stream(allocator, torch, cupy):
    environment = {**os.environ, "PYTORCH_CUDA_ALLOC_CONF": f"backend:{allocator}"}
    subprocess.run([sys.executable, "-c", FOREIGN_TENSOR], env=environment, check=True)


def test_torch_gpu_graph(torch):
    flags, graph = torch.zeros(9, 9, dtype=torch.bool, device="cuda"), torch.cuda.CUDAGraph()
    fillgen.fill(flags, False)
    with torch.cuda.graph(graph):
        fillgen.fill(flags[:, 1:], True)
    fillgen.fill(flags, False)
    graph.replay()
    assert (flags.sum().item(), flags[:, 0].any().item()) == (72, False)


def test_cupy_gpu_side_stream_and_graph(cupy):
    side, array = cupy.cuda.Stream(non_blocking=True), fillgen.fill(cupy.empty(2**24, "f4"), 0)
    cupy.cuda.Device().synchronize()
    with side:
        for _ in range(50):
            array += 1
        assert (fillgen.fill(array, 1.5) == 1.5).all()
        side.begin_capture()
        fillgen.fill(array[::2], 1)
        graph = side.end_capture()
        fillgen.fill(array, 2)
        graph.launch()
        assert array[:3].tolist() == [1, 2, 1]


def test_cupy_gpu_array_is_held_until_its_fill_is_done(cupy):
    side, array = cupy.cuda.Stream(non_blocking=True), cupy.empty(9, "f4")
    held = weakref.ref(fillgen.fill(array, 1, stream=side))
    del array
    assert held() is not None
    side.synchronize()
    fillgen.fill(cupy.empty(9, "f4"), 1)
    assert held() is None


def test_dpnp_order_and_queues(dpnp, need_module):
    dpctl = need_module("dpctl")
    array = dpnp.zeros(2**22, dtype="f4")
    for queue in (None, dpctl.SyclQueue(array.sycl_context, array.sycl_device)):
        for _ in range(20):
            array += 1
        result = fillgen.fill(array, 1.5, stream=queue) + 1
        assert (dpnp.asnumpy(result) == numpy.float32(2.5)).all()

    foreign = dpctl.SyclQueue(dpctl.SyclContext([array.sycl_device]), array.sycl_device)
    with pytest.raises(FillError, match="the context of the array"):
        fillgen.fill(array, 0, stream=foreign)
    array.flags.writable = False
    with pytest.raises(FillError, match="read-only"):
        fillgen.fill(array, 0)


def test_dpnp_host_read_waits_for_a_fill_on_another_queue(dpnp, need_module):
    array = dpnp.zeros(2**24, dtype="f4")
    other = need_module("dpctl").SyclQueue(array.sycl_context, array.sycl_device)
    assert [float(fillgen.fill(array, value, stream=other)[-1]) for value in range(20)] == list(range(20))


def test_dpnp_refuses_regions_before_it_fills_one(dpnp):
    array = dpnp.zeros((3, 4), dtype="u1")
    with pytest.raises(FillError, match="sycl/memset"):
        fillgen.fill(array, 7, regions=["0", ":, 0"], template="sycl/memset")
    assert not dpnp.asnumpy(array).any()


def test_torch_gpu_value_of_another_type(torch):
    image, colour = torch.zeros(2, 5, 3, device="cuda", dtype=torch.float16), torch.arange(6, device="cuda")
    assert fillgen.fill(image, colour[5]).eq(5).all()
    torch.cuda.synchronize()
    fillgen.fill(image, colour[::2], stream=(side := torch.cuda.Stream()))
    side.synchronize()
    assert fillgen.fill(image, image[1, 1]).flatten(0, 1).tolist() == [[0, 2, 4]] * 10


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64"])
def test_torch_gpu_masks_of_every_density(dtype, torch):
    draw, generator = random.Random(dtype), torch.Generator("cuda").manual_seed(0)
    for _ in range(300):
        columns = round(2 ** draw.uniform(0, 14)) * draw.choice((1, 16))
        rows = round(2 ** draw.uniform(0, 24)) // columns + 1
        start, pad, mask_start, mask_pad = (draw.choice((0, 0, draw.randrange(17))) for _ in range(4))
        actual = torch.zeros(3, rows, start + columns + pad, dtype=getattr(torch, dtype), device="cuda")
        shape = draw.choice((1, 3)), rows, mask_start + columns + mask_pad
        density = draw.choice((0.001, 0.03, 0.5, 0.97, 0.999))
        mask = (torch.rand(shape, generator=generator, device="cuda") < density).narrow(
            2, mask_start, columns
        )
        expected = actual.clone()
        expected.narrow(2, start, columns).masked_fill_(mask, 7)
        fillgen.fill(actual.narrow(2, start, columns), 7, where=mask)
        assert torch.equal(actual, expected), (shape, start, pad, mask_start, density)


def test_torch_gpu_graph_follows_its_selections(torch):
    arrays, graph = list(torch.zeros(3, 4, 4, device="cuda")), torch.cuda.CUDAGraph()
    numbers, mask = (
        torch.zeros(4, dtype=torch.int32, device="cuda"),
        torch.zeros(4, dtype=torch.bool, device="cuda"),
    )

    def work():
        fillgen.fill(arrays[:2], 1, where=fillgen.at(numbers))
        fillgen.fill(arrays[1], 2, where=fillgen.between(None, numbers))
        fillgen.fill(arrays[2], 3, where=mask)

    work()
    with torch.cuda.graph(graph):
        work()
    fillgen.fill(arrays, 0)
    numbers.copy_(torch.tensor([2, 99, -1, -99])), mask[1:2].fill_(True)
    graph.replay()
    assert arrays[0][:, 0].tolist() == [0, 0, 1, 1]
    assert arrays[1].tolist() == [[2, 2, 0, 0], [2] * 4, [1] * 4, [1] * 4]
    assert arrays[2].tolist() == [[0, 3, 0, 0]] * 4


def test_torch_gpu_refuses_what_is_on_another_device(torch, cupy):
    on_gpu, on_host = torch.zeros(4, device="cuda"), torch.zeros(4)
    for arrays, where in [
        (on_gpu, on_host == 0),
        (on_host, on_gpu == 0),
        (on_gpu[None], fillgen.between(torch.tensor([1]))),
        (on_gpu, cupy.ones(4, bool)),
        ([on_gpu, on_host], None),
        ([on_gpu, cupy.zeros(4)], None),
    ]:
        with pytest.raises(FillError, match=r"another (device|framework)"):
            fillgen.fill(arrays, 1, where=where)
    assert not on_gpu.any() and not on_host.any()


def test_gpu_array_with_only_dlpack(cupy):
    array = cupy.zeros((3, 4), "f4")
    view = array[:, 1:]
    fillgen.fill(
        types.SimpleNamespace(__dlpack__=view.__dlpack__, __dlpack_device__=view.__dlpack_device__), 2
    )
    assert array.tolist() == [[0, 2, 2, 2]] * 3


def test_jax_array_on_a_gpu_is_refused(need_build, monkeypatch):
    need_build("cuda", "gpu")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    with pytest.raises(FillError, match="immutable"):
        fillgen.fill(pytest.importorskip("jax.numpy").zeros(2), 1)


@pytest.mark.parametrize(
    "device", [kernels.Device("cuda", "sm_90"), kernels.Device("hip", "gfx90a")], ids=str
)
@pytest.mark.parametrize(("dtype", "method"), [("complex64", "boxes of three axes"), ("bytes3", "at")])
def test_library_for_a_device_builds_and_loads(device, dtype, method, need_build):
    need_build(device.target, "compiler")
    assert kernels.kernel_for(device, dtype, method, method != "at", None)
