"""With `enable()` alone, code generation hands every map that only fills to a template."""

import dace
import numpy
import pytest
from dace import Memlet
from graphs import add_fill, calls_in, code_of, ran, same_bytes

import fillgen.dace

N, M = dace.symbol("N"), dace.symbol("M")


def assignments(A: dace.float32[14, N, M], B: dace.float64[N, M], x: dace.float64, V: dace.float32[2]):
    A[0] = 0
    A[1, :, 1:-1] = numpy.nan
    A[2] = 1.0 / N
    A[3] = N * M
    A[4, ::2, 1::3] = x
    A[5] = V[1]
    for i in dace.map[1:N]:
        A[6, N - 1 - i, 2] = 7
    for i, j in dace.map[0:N, 1:M]:
        A[7, i, j] = 1
        B[i, j] = x * V[0] + 2
    for i in dace.map[1:N]:
        for j in dace.map[0:M]:
            A[8, i, j] = 4
    for i, j in dace.map[0:N, 2:M]:
        A[9, i, j] = numpy.sqrt(V[0]) + x
    A[10, 1:].fill(-0.0)
    for i in dace.map[1:N]:
        A[11, i, 1:] = 5


@pytest.mark.parametrize(
    ("sizes", "device"),
    [
        *(
            pytest.param({"N": 40, "M": 70}, each, id=f"large-{each}")
            for each in ("cpu", "gpu", "cuda-compiled")
        ),
        # The sizes come at run time, so there is nothing more to compile.
        *(pytest.param({"N": 1, "M": 3}, each, id=f"partly empty-{each}") for each in ("cpu", "gpu")),
    ],
    indirect=["device"],
)
def test_assignments_are_claimed_and_give_daces_own_bits(sizes, device):
    results = []
    for switch, calls in ((fillgen.dace.disable, 0), (fillgen.dace.enable, 13)):
        with switch():
            sdfg = dace.program(assignments).to_sdfg()
            sdfg.name = switch.__name__
            if device != "cpu":
                sdfg.apply_gpu_transformations()
            assert calls_in(sdfg) == calls
            shape = tuple(sizes.values())
            arrays = {"A": numpy.full((14, *shape), 9, "f4"), "B": numpy.full(shape, 9, "f8")}
            if not ran(sdfg, device, **arrays, x=0.3, V=numpy.array([3, 1.5], "f4"), **sizes):
                continue
            results.append(arrays)
    for name in "AB" if results else "":
        same_bytes(results[1][name], results[0][name])


def test_initial_fills_of_reductions_and_products_are_claimed(enabled):
    def program(A: dace.float64[N, M], B: dace.float64[M, N]):
        return numpy.sum(A, axis=0), A @ B

    sdfg = dace.program(program).to_sdfg()
    assert calls_in(sdfg) == 2
    A, B = numpy.arange(12.0).reshape(3, 4).copy(), numpy.ones((4, 3))
    for actual, expected in zip(sdfg(A=A, B=B, N=3, M=4), program(A, B), strict=True):
        same_bytes(actual, expected)


def test_small_fills_and_those_in_parallel_maps_stay_plain_loops(enabled):
    def program(A: dace.float64[N, M], small: dace.float64[8, 8]):
        small.fill(1)
        for i in dace.map[0:N]:
            row = numpy.zeros(M)
            row[0] = i
            A[i, :] = row

    code = code_of(dace.program(program).to_sdfg())
    assert "fillgen" not in code.replace("fillgen_store", "")
    assert code.count("omp parallel") == 1


def test_helpers_appear_once(enabled):
    @dace.program
    def inner(A: dace.float64[N]):
        A[:] = 4

    def program(A: dace.float64[N], B: dace.int64[M, M], C: dace.float64[99, 99, 9]):
        A[:] = 1
        B[1:, 1:] = 0
        C[:, 1:, 1:] = 2.0 / N
        inner(A)

    sdfg = dace.program(program).to_sdfg(simplify=False)
    assert (calls_in(sdfg), code_of(sdfg).count("Caches caches(")) == (4, 1)


def candidate(code="out = 1", reads=None, language=dace.Language.Python, also=None, **settings):
    sdfg = dace.SDFG("candidate")
    for name in "AB":
        sdfg.add_array(name, [N + 1], dace.int32)
    outputs = {"out": Memlet("A[i]"), **({"other": Memlet(also)} if also else {})}
    inputs = {"x": Memlet(reads)} if reads else {}
    _, entry, _ = sdfg.add_state().add_mapped_tasklet(
        "store", {"i": "0:N"}, inputs, code, outputs, language=language, external_edges=True
    )
    for name, value in settings.items():
        setattr(entry.map, name, value)
    return sdfg


@pytest.mark.parametrize(
    "other",
    [
        {"code": "out = i"},
        {"code": "out = rand()"},
        {"code": "out = omp_get_thread_num()"},
        {"code": "if N > 3:\n    out = 1"},
        {"code": "out = rand();", "language": dace.Language.CPP},
        {"code": "out = x + 1", "reads": "A[0]"},
        {"code": "out = 1\nother = 2", "also": "A[i + 1]"},
        {"code": "out = 1\nother = i", "also": "B[i]"},
        {"schedule": dace.ScheduleType.Sequential},
        {"omp_num_threads": 2},
        {"instrument": dace.InstrumentationType.Timer},
    ],
    ids=str,
)
def test_other_maps_are_left_alone(other, enabled):
    assert (calls_in(candidate()), calls_in(candidate(**other))) == (1, 0)


def test_without_the_switch_only_nodes_get_templates():
    sdfg = candidate()
    add_fill(sdfg.add_state_after(sdfg.start_block), "B", 3)
    assert calls_in(sdfg) == 1


def test_pure_stays_a_map(enabled):
    sdfg = dace.SDFG("stays")
    sdfg.add_array("A", [N], dace.int32)
    add_fill(sdfg.add_state(), "A", 3, "pure")
    sdfg.simplify()
    assert calls_in(sdfg) == 0


@pytest.mark.parametrize(("bounds", "expected"), [("0:U", [9] * 7), ("N/2:N", [9] * 3 + [1 / 7] * 4)])
def test_range_means_what_it_does_in_daces_own_loop(bounds, expected, enabled):
    sdfg, array = dace.SDFG("bounds"), numpy.full(7, 9.0)
    sdfg.add_symbol("U", dace.uint32)
    sdfg.add_array("A", [N], dace.float64)
    outputs = {"out": Memlet("A[i]")}
    sdfg.add_state().add_mapped_tasklet(
        "store", {"i": bounds}, {}, "out = 1.0 / N", outputs, external_edges=True
    )
    sdfg(A=array, N=7, U=0)
    assert array.tolist() == expected
