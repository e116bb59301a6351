import re
import subprocess
import sys

import dace
import numpy
import programs
import pytest
from dace.frontend.python.common import DaceSyntaxError
from dace.transformation.auto.auto_optimize import auto_optimize
from graphs import add_fill, code_of, fills_in, same_bytes

import fillgen.dace

N = dace.symbol("N")


def creations(A: dace.float32[N, 5], out: dace.int16[N, 5], value: dace.float64):
    A[1:, 1:].fill(-0.0)
    out.fill(value)
    return (
        numpy.full(N, 3.7, numpy.int32),
        numpy.full((N, 2), -numpy.inf),
        numpy.full((N,), numpy.nan, numpy.float32),
        numpy.full((N,), 18446744073709551615, numpy.uint64),
        numpy.full((N,), 1 + 2j),
        numpy.full((N,), 2, numpy.bool_),
        numpy.full((N,), value, numpy.float32),
        numpy.full((2, 3), N),
        numpy.zeros((N, 3), numpy.uint8),
        numpy.ones(N),
        numpy.zeros_like(A),
        numpy.ones_like(A, numpy.float16),
        numpy.full_like(out, -2.5),
    )


def test_drop_in_for_numpy():
    with fillgen.dace.enable():
        sdfg = dace.program(creations).to_sdfg()
    assert len(fills_in(sdfg)) == 15
    ours, theirs = ([numpy.ones((9, 5), "f4"), numpy.ones((9, 5), "i2")] for _ in range(2))
    results = sdfg(A=ours[0], out=ours[1], value=7.9, N=9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(globals(), "N", 9)
        expected = creations(*theirs, 7.9)
    for actual, wanted in zip([*ours, *results], [*theirs, *expected], strict=True):
        same_bytes(actual, wanted.astype(actual.dtype) if wanted.shape == (2, 3) else wanted)


def test_what_numpy_refuses_is_a_syntax_error():
    def program(A: dace.int32[4]):
        A.fill(numpy.nan)

    with fillgen.dace.enable(), pytest.raises(DaceSyntaxError, match="cannot fill int32 with nan"):
        dace.program(program).to_sdfg()


def test_switch():
    def makes_nodes():
        def program():
            return numpy.zeros(99)

        return bool(fills_in(dace.program(program).to_sdfg()))

    assert not makes_nodes()
    fillgen.dace.enable()
    try:
        with fillgen.dace.enable():
            assert makes_nodes()
        assert makes_nodes()
    finally:
        fillgen.dace.disable()
    assert not makes_nodes()


@pytest.mark.parametrize(
    ("device", "implementation", "sign"),
    [
        (dace.DeviceType.CPU, None, "stream_run"),
        (dace.DeviceType.CPU, "cpu/memset", "memset(data"),
        (dace.DeviceType.GPU, None, "dense_kernel"),
        (dace.DeviceType.GPU, "cuda/memset", "cudaMemsetAsync(data"),
    ],
)
def test_choice_survives_auto_optimize(device, implementation, sign):
    sdfg = dace.SDFG("survivor")
    sdfg.add_array("A", [N], dace.float32)
    add_fill(sdfg.add_state(), "A", 0, implementation)
    with fillgen.dace.enable():
        auto_optimize(sdfg, device)
    assert sign in code_of(sdfg)


def test_fill_does_not_block_fusion():
    def program(A: dace.float64[N], scale: dace.float64):
        A[:] = A * numpy.full((N,), 2.0) + numpy.full((N,), scale)

    with fillgen.dace.enable():
        sdfg = auto_optimize(dace.program(program).to_sdfg(), dace.DeviceType.CPU)
    assert not any(array.transient and array.total_size == N for array in sdfg.arrays.values())
    array = numpy.arange(5.0)
    sdfg(A=array, scale=0.5, N=5)
    assert array.tolist() == [0.5, 2.5, 4.5, 6.5, 8.5]


@pytest.mark.parametrize("device", [dace.DeviceType.CPU, dace.DeviceType.GPU])
def test_fills_that_do_not_fuse_get_their_template(device):
    def program(A: dace.float64[N], B: dace.float64[N, N], keys: dace.int32[N]):
        table = numpy.full((N,), 2.0)
        for i in dace.map[0:N]:
            A[i] = table[keys[i]]
        B[:, 1:-1] = 3

    with fillgen.dace.enable():
        code = code_of(auto_optimize(dace.program(program).to_sdfg(), device))
    assert len(set(re.findall(r"dace_fill_\w+_call", code))) == 2


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("device", ["cpu", "gpu"], indirect=True)
@pytest.mark.parametrize("name", programs.PROGRAMS)
def test_real_programs_give_the_same_results(name, optimize, device):
    off, on = (programs.build(name, enabled, optimize, device) for enabled in (False, True))
    assert "dace_fill_" in code_of(on)
    inputs = programs.arguments(name, 300)
    # Sums in another order may differ in their last digits.
    numpy.testing.assert_allclose(on(**inputs), off(**inputs), rtol=1e-5)


@pytest.mark.parametrize("example", sorted(programs.EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_examples_run(example):
    assert subprocess.check_output([sys.executable, example], text=True).count("[") > 4


U = dace.symbol("U", dace.uint32)


def stepped(A: dace.int32[5, N], B: dace.float64[6, 2]):
    A[0, 1::3].fill(1)
    A[1, 1::2] = 2
    for i in dace.map[2:N:3]:
        A[2, i] = 3
    for i in dace.map[2:U]:
        A[3, i] = 4
    B[0].fill(N**0.5)
    B[1].fill((1 - N * 2) // 2)
    B[2].fill(N * 49 / 49 / 7)
    B[3].fill(1 / N + 1)


@pytest.mark.parametrize("implementation", ["auto", "pure"])
def test_symbolic_steps_and_values_mean_what_they_do_in_python(implementation):
    with fillgen.dace.enable():
        sdfg = dace.program(stepped).to_sdfg()
    assert fillgen.dace.lift_fills(sdfg) == 3
    for node in fills_in(sdfg):
        node.implementation = implementation
    program = sdfg.compile()
    for n in range(1, 10):
        integers, expected, floats = numpy.zeros((5, n), "i4"), numpy.zeros((5, n), "i4"), numpy.zeros((6, 2))
        program(A=integers, B=floats, N=n, U=n)
        expected[0, 1::3], expected[1, 1::2], expected[2, 2::3], expected[3, 2:] = 1, 2, 3, 4
        assert integers.tolist() == expected.tolist()
        assert floats[:4, 0] == pytest.approx([n**0.5, (1 - n * 2) // 2, n / 7, 1 / n + 1], rel=1e-15)


def test_array_as_the_value_is_broadcast(enabled):
    @dace.program
    def paint(colour: dace.float32[3], column: dace.int32[2, 1]):
        return numpy.full((2, 2, 3), colour), numpy.full((2, N), column, numpy.float64)

    image, table = paint(numpy.array([1, 2, 3], "f4"), numpy.array([[4], [5]], "i4"), N=2)
    assert (image.tolist(), table.tolist()) == ([[[1, 2, 3]] * 2] * 2, [[4, 4], [5, 5]])

    @dace.program
    def mismatched(colour: dace.float32[3]):
        return numpy.full((3, 4), colour)

    with pytest.raises(DaceSyntaxError, match="cannot broadcast"):
        mismatched.to_sdfg()


def test_condition_as_the_value(enabled):
    @dace.program
    def flags():
        return numpy.full(N, N >= 4, numpy.bool_)

    assert [flags(N=n).tolist() for n in (3, 4)] == [[False] * 3, [True] * 4]
