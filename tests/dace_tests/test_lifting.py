import dace
import numpy
import pytest
from dace import Memlet
from graphs import fills_in, same_bytes

from fillgen.dace import lift_fills

N = dace.symbol("N")


def assignments(A: dace.float32[N, 12], B: dace.int32[N, 12], x: dace.float32, y: dace.float32[3]):
    A[1:-1, :] = 0
    A[:, 1:9:3] = -1.5
    A[0, 2:] = x
    A[2:4, 10:] = y[1]
    B[:, :4] = N
    B[1:, 5] = 3.7
    for i, j in dace.map[0:3, 1:3]:
        B[j + 1, 2 * i + 6] = 8


def test_assignments_become_nodes_and_keep_their_results():
    results = []
    for lift in (False, True):
        sdfg = dace.program(assignments).to_sdfg()
        sdfg.name = f"lifted{lift}"
        if lift:
            assert lift_fills(sdfg) == len(fills_in(sdfg)) == 7
        arrays = {"A": numpy.full((6, 12), 9, "f4"), "B": numpy.full((6, 12), 9, "i4")}
        sdfg(**arrays, x=numpy.float32(2.5), y=numpy.arange(3, dtype="f4"), N=6)
        results.append(arrays)
    for name in "AB":
        same_bytes(results[1][name], results[0][name])


def lifted(ranges="i=0:N j=0:N", code="out = 1", store="A[i, j]", reads=None, **memlet):
    sdfg = dace.SDFG("candidate")
    sdfg.add_array("A", [N, N], dace.int32)
    sdfg.add_array("B", [N], dace.int32)
    sdfg.add_symbol("X", dace.float64)
    sdfg.add_state().add_mapped_tasklet(
        "store",
        dict(part.split("=") for part in ranges.split()),
        {"x": Memlet(reads)} if reads else {},
        code,
        {"out": Memlet(store, **memlet)},
        external_edges=True,
    )
    count = lift_fills(sdfg)
    sdfg.validate()
    return count


@pytest.mark.parametrize(
    "fill",
    [
        {},
        {"code": "out = x", "reads": "B[2]"},
        {"store": "A[j, i]"},
        {"code": "out = 2 * N"},
        {"code": "out = int(float(2.5))"},
        {"store": "A[N - 1 - i, j]"},
    ],
    ids=str,
)
def test_lifted(fill):
    assert lifted(**fill) == 1


@pytest.mark.parametrize(
    "other",
    [
        {"wcr": "lambda a, b: a + b"},
        {"dynamic": True},
        {"code": "out = i"},
        {"code": "out = x", "reads": "B[j]"},
        {"code": "out = x + 1", "reads": "B[0]"},
        {"code": "out = 1e30"},
        {"code": "out = N / 2"},
        {"code": "out = (X + 1) * 3 - 3"},
        {"ranges": "i=0:N j=0:i"},
        {"ranges": "i=0:N", "store": "A[i, i]"},
        {"ranges": "i=0:3", "store": "A[i * i, 0]"},
        {"ranges": "i=0:N", "store": "A[i // 2, 0]"},
        {"ranges": "i=0:2 j=0:2", "store": "A[i + 3 * j, 0]"},
        {"ranges": "i=0:N j=5:N", "store": "A[i, 0]"},
    ],
    ids=str,
)
def test_left_alone(other):
    assert lifted(**other) == 0
