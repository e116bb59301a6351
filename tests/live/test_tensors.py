"""`fillgen.fill` among PyTorch's gradients, transforms and compiler."""

import subprocess
import sys

import pytest

import fillgen
from fillgen import FillError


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
        "uint4": torch.empty(2, dtype=torch.uint4),
        "quantized": torch.quantize_per_tensor(torch.zeros(2), 1, 0, torch.qint8),
    }
    for cause, tensor in tensors.items():
        with pytest.raises(FillError, match=cause):
            fillgen.fill(tensor, 2)
        with pytest.raises(FillError, match=f"array 1 of the list.*{cause}"):
            fillgen.fill([sound := torch.zeros(2), tensor], 2)
        assert not sound.any()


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
        torch.jit._get_trace_graph(function, tensor)  # as the older export to ONNX does
    with pytest.raises(FillError, match="traces"):
        make_fx(function)(tensor)
    with pytest.raises(FillError, match="vmap"):
        torch.vmap(lambda value: fillgen.fill(tensor, value))(torch.ones(2))
    with forward_ad.dual_level(), pytest.raises(FillError, match="gradients"):
        function(forward_ad.make_dual(tensor, torch.ones(4)))


COMPILED = """
import torch, fillgen
def function(x, mask, lengths, value):
    y, z = x + 1, x - 1
    fillgen.fill(y[:, 1:], value, where=mask)
    fillgen.fill(y, -1.5, where=fillgen.triu(2))
    fillgen.fill([y, z], 7, where=fillgen.between(lengths, None))
    fillgen.fill(z, (1, 2, 3, 4), where=fillgen.at([0, -1]))
    fillgen.fill(z, x[0, 0], regions=[(slice(1, 2), ...)])
    return fillgen.fill(x, 9, where=fillgen.at(lengths[:1] - 2, axis=1)) + y * z

compiled = torch.compile(function, backend="{backend}", fullgraph=True)
for rows, value in ((3, 5), (3, 6), (5, 8)):
    x = (torch.randint(9, (rows, 4)) * 1.0).to("{device}")
    rest = (torch.rand(3) < 0.5).to("{device}"), torch.randint(2, 5, (rows,)).to("{device}"), value
    y = x.clone()
    assert torch.equal(compiled(x, *rest), function(y, *rest)) and torch.equal(x, y)
"""


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", "cuda"], ids=["cpu", "gpu"])
def test_compiled_as_one_graph(device, need_module, need_build):
    """The first fill of the process is the traced one, and the later ones meet a loaded adapter."""
    need_module("torch")
    need_build(*(("cuda", "gpu") if device == "cuda" else ("cpu", "gcc")))
    script = COMPILED.format(device=device, backend="inductor" if device == "cuda" else "aot_eager")
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
def test_what_the_operator_cannot_take_runs_as_without_the_compiler(need_module):
    torch = need_module("torch")

    def outcome(function):
        try:
            return function(torch.zeros(3, 3)).tolist()
        except FillError as error:
            return str(error)

    for options in [
        {"where": fillgen.between([1, 2, 3])},
        {"where": fillgen.at([True, False, True])},
        {"where": [True, False, False]},
        {"regions": (slice(1), slice(2))},
        {"regions": "12"},
        {"regions": [slice(0.9, 2.5)]},
        {"value": 2**70},
    ]:
        torch.compiler.reset()

        def function(tensor, options=options):
            return fillgen.fill(tensor, **{"value": 1, **options})

        assert outcome(torch.compile(function, backend="eager")) == outcome(function), options


def test_parameters_under_no_grad(need_module):
    torch = need_module("torch")
    layer = torch.nn.Linear(2, 2)
    with torch.no_grad():
        fillgen.fill(layer.weight, 1)
        fillgen.fill(list(layer.parameters())[1:], layer.weight[0, 0])
    assert layer(torch.ones(2)).tolist() == [3, 3] and layer.weight.requires_grad


def test_lazy_copy_is_not_written_through(need_module):
    original = need_module("torch").zeros(3)
    assert (fillgen.fill(original._lazy_clone(), 1).sum(), original.sum()) == (3, 0)


def test_pytorch_with_and_without_its_native_functions(need_module):
    need_module("torch")
    assert need_module("fillgen.runtime.adapters.torch_tensors")._FUNCTIONS
    script = """
import torch, fillgen
torch.Tensor.__dlpack_c_exchange_api__ = None
tensor = torch.zeros(2, 3, dtype=torch.bfloat16)
fillgen.fill(tensor.T, 1.5, where=torch.tensor([True, False]))
assert tensor.tolist() == [[1.5] * 3, [0] * 3] and tensor._version == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_old_pytorch_is_refused_before_the_write(need_module):
    need_module("torch")
    script = """
import torch, fillgen, pytest
torch.__version__, tensor = type(torch.__version__)("2.4.1"), torch.zeros(2)
pytest.raises(fillgen.FillError, fillgen.fill, tensor, 1).match("2.5 or later")
assert not tensor.any()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("in_a_list", [False, True])
def test_autograd_notices_the_write(in_a_list, need_module):
    torch = need_module("torch")
    factor = torch.ones(3)
    product = (torch.ones(3, requires_grad=True) * factor).sum()
    fillgen.fill([torch.ones(1), factor[1:]] if in_a_list else factor[1:], 2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()
