"""DaCe's passes make the same program of a FillNode as of the map that DaCe's own front end writes."""

import subprocess
import sys

import dace
import numpy
import pytest
from dace.transformation.auto.auto_optimize import auto_optimize
from dace.transformation.dataflow import MapFusionVertical, MapTiling
from graphs import add_fill, calls_in, code_of, fills_in, ran, same_bytes

import fillgen.dace

N, K = dace.symbol("N"), dace.symbol("K")
PAYLOAD = numpy.uint64(0x7FF8123400000000).view("f8")


def parsed(function, simplify=True):
    """The switch is off again when the test goes on, as it is after a user's `with` block."""
    with fillgen.dace.enable():
        return dace.program(function).to_sdfg(simplify=simplify)


def rows(narrow: dace.float32[N, N], wide: dace.float64[N, N]):
    narrow[N - 1, :] = numpy.zeros(N)
    narrow[0, :] = numpy.full(N, PAYLOAD)
    wide[1, :] = numpy.full(N, 2)
    wide[2, :] = numpy.full(N, 0.1, numpy.float32)
    for i in range(1, 3):
        narrow[i, :] = numpy.ones(N)


@pytest.mark.parametrize("implementation", [None, "cpu/loop"])
def test_temporary_of_another_type_is_converted(implementation, monkeypatch):
    sdfg = parsed(rows, simplify=False)
    for node in fills_in(sdfg):
        node.implementation = implementation
    sdfg.simplify()
    ours, theirs = ([numpy.full((12, 6), 5, dtype) for dtype in ("f4", "f8")] for _ in range(2))
    with dace.config.set_temporary("compiler", "allow_view_arguments", value=True):
        sdfg(narrow=ours[0][:6], wide=ours[1][:6], N=6)
    monkeypatch.setitem(globals(), "N", 6)
    rows(theirs[0][:6], theirs[1][:6])
    for actual, expected in zip(ours, theirs, strict=True):
        same_bytes(actual, expected)


def test_thread_local_array_is_filled_by_the_threads_that_read_it(write):
    script = """
        import dace, numpy, fillgen.dace
        fillgen.dace.enable()
        N = dace.symbol("N")
        @dace.program
        def program():
            b = numpy.ones(N) @ dace.StorageType.CPU_ThreadLocal
            return b + 1
        assert (program(N=10000) == 2).all()
    """
    subprocess.run(["env", "OMP_NUM_THREADS=2", sys.executable, write("local.py", script)], check=True)


def test_size_of_a_result_stays_an_argument(enabled):
    @dace.program
    def make():
        return numpy.zeros(K)

    @dace.program
    def caller():
        return make(K=4)

    assert "K" in make.to_sdfg().arglist()
    assert caller().tolist() == [0] * 4


def test_data_can_be_kept_on_the_host():
    def program(A: dace.float32[N], H: dace.float32[N]):
        A.fill(1)
        H.fill(2)

    sdfg = parsed(program)
    sdfg.apply_gpu_transformations(host_data=["H"])
    assert "dense_kernel" in code_of(sdfg)
    assert "gpu_H" not in sdfg.arrays


@pytest.mark.parametrize("device", ["gpu", "cuda-compiled"], indirect=True)
def test_program_optimized_for_the_cpu_can_still_move_to_the_gpu(device, enabled):
    def program(A: dace.float32[N], B: dace.float32[N]):
        A[:] = 2.5
        B.fill(3)

    sdfg = auto_optimize(dace.program(program).to_sdfg(), dace.DeviceType.CPU)
    sdfg.apply_gpu_transformations()
    assert calls_in(sdfg) == 2
    arrays = {name: numpy.zeros(99, "f4") for name in "AB"}
    if ran(sdfg, device, **arrays, N=99):
        assert [set(array) for array in arrays.values()] == [{2.5}, {3}]


def test_fusion_removes_the_temporaries():
    def program(A: dace.float64[N], B: dace.float64[N]):
        B[:] = A * numpy.full(N, 2.0) + numpy.ones(N)

    sdfg = parsed(program)
    sdfg.apply_transformations_repeated(MapFusionVertical)
    sdfg.simplify()
    assert not any(array.transient and array.total_size == N for array in sdfg.arrays.values())
    result = numpy.zeros(4)
    sdfg(A=numpy.arange(4.0), B=result, N=4)
    assert result.tolist() == [1, 3, 5, 7]


def test_node_is_the_same_object_after_passes_that_leave_its_map_alone():
    def program(A: dace.float32[N, N]):
        A[1:, ::2].fill(3)

    sdfg = parsed(program, simplify=False)
    (node,) = fills_in(sdfg)
    sdfg.simplify()
    sdfg.apply_transformations_repeated(MapFusionVertical)
    sdfg.apply_gpu_transformations()
    assert fills_in(sdfg) == [node]
    assert node.value == 3


def test_named_template_is_not_fused_away():
    def program(A: dace.float64[N]):
        A[:] = A + numpy.zeros(N)

    sdfg = parsed(program)
    fills_in(sdfg)[0].implementation = "cpu/memset"
    assert "memset(data" in code_of(auto_optimize(sdfg, dace.DeviceType.CPU))


def test_named_template_survives_when_its_value_becomes_known():
    sdfg = dace.SDFG("known")
    sdfg.add_array("A", [N], dace.float32)
    state = sdfg.add_state_after(sdfg.add_state(), assignments={"K": "5"})
    add_fill(state, "A", "K / 2", "cpu/loop")
    sdfg.simplify()
    assert [(node.implementation, node.value) for node in fills_in(sdfg)] == [("cpu/loop", 2.5)]


def test_tiled_fill_is_still_one_call():
    def program(A: dace.float32[N, N]):
        A[1:, :].fill(3)

    sdfg = parsed(program)
    assert sdfg.apply_transformations(MapTiling, {"tile_sizes": (8, 16)}) == 1
    assert (fills_in(sdfg), calls_in(sdfg)) == ([], 1)
    array = numpy.zeros((21, 21), "f4")
    sdfg(A=array, N=21)
    assert array.tolist() == [[0] * 21, *[[3] * 21] * 20]


def test_missing_name_is_reported():
    script = (
        "import fillgen.dace; from dace.transformation.auto import auto_optimize\n"
        "del auto_optimize.greedy_fuse; fillgen.dace.enable()"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "has no dace.transformation.auto.auto_optimize.greedy_fuse" in result.stderr


def overwritten(A: dace.float64[N, N], B: dace.float64[N, N], x: dace.float64):
    first = numpy.full(N, 5.0)
    A[2, :] = first + first
    A[0, :] = A[0, :] * numpy.full(N, 2.0) + numpy.ones(N)
    for i, j in dace.map[1:N, 0 : N - 1]:
        A[i, j] = x + 1
        B[j, i] = 1.0 / N


@pytest.mark.parametrize("implementation", [None, "cpu/loop"])
def test_writes_that_only_the_order_of_nodes_keeps_apart(implementation):
    """After state fusion, no edge says that the last map follows the write to row 2."""
    sdfg = parsed(overwritten, simplify=False)
    for node in fills_in(sdfg):
        node.implementation = implementation
    sdfg.simplify()
    sdfg(A=(A := numpy.ones((4, 4))), B=numpy.ones((4, 4)), x=5.0, N=4)
    assert A[2].tolist() == [6, 6, 6, 10]


def test_fill_keeps_its_turn_among_the_readers_of_its_value():
    sdfg = dace.SDFG("readers")
    sdfg.add_array("A", [4], dace.float64)
    sdfg.add_scalar("x", dace.float64)
    state, node = sdfg.add_state(), fillgen.dace.FillNode("first")
    value, array = state.add_read("x"), state.add_write("A")
    node.read_from(state, value, None, dace.Memlet("x[0]"))
    node.write_to(state, array, None, dace.Memlet("A[0:4]"))
    later = state.add_tasklet("later", {"given"}, {"stored"}, "stored = given + 1")
    state.add_edge(value, None, later, "given", dace.Memlet("x[0]"))
    state.add_edge(later, "stored", array, None, dace.Memlet("A[0]"))
    sdfg(A=(A := numpy.zeros(4)), x=5.0)
    assert A.tolist() == [6, 5, 5, 5]
