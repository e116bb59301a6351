"""Every expansion, compiled and run against NumPy. Many fills share each program, and must not clash."""

import copy
import os
import re
import subprocess
import sys
from pathlib import Path

import dace
import numpy
import pytest
import sympy
from dace import Memlet, ScheduleType, StorageType
from dace.libraries.standard.nodes.fill import FillLibraryNode
from graphs import add_fill, calls_in, code_of, ran, same_bytes

from fillgen import FillError
from fillgen.dace import FillNode
from fillgen.spec.elements import ELEMENTS

N, M = dace.symbol("N"), dace.symbol("M")
PAYLOAD = numpy.uint32(0x7FC00123).view("f4")

# The type, the subset in DaCe and in NumPy, the value, and what it must become.
ZEROS = [
    ("float32", "0:N, 0:M", numpy.s_[:], 0, 0),
    ("int16", "1:N-1, 1:M-1", numpy.s_[1:-1, 1:-1], -1, -1),
    ("uint8", "0:N, 3", numpy.s_[:, 3], "alpha", 3),
    ("float64", "2:2, 0:M", numpy.s_[2:2], 0, 0),
]
ANY_VALUE = [
    *((name, "0:N, 1:M", numpy.s_[:, 1:], 1, 1) for name in ELEMENTS),
    ("float32", "0:N, 0:M", numpy.s_[:], -0.0, -0.0),
    ("float32", "0:N:2, 1:M:STEP", numpy.s_[::2, 1::3], PAYLOAD, PAYLOAD),
    ("float64", "1, 2", numpy.s_[1, 2], float("-inf"), -numpy.inf),
    ("uint64", "0:N, 0:M", numpy.s_[:], 2**64 - 1, 2**64 - 1),
    ("int64", "0:N, 0:M", numpy.s_[:], -(2**63), -(2**63)),
    ("complex128", "0:N, 2:M", numpy.s_[:, 2:], 1 + 2j, 1 + 2j),
    ("float64", "0:N, 0:M", numpy.s_[:], "alpha / 2 + N", 8.5),
    ("int32", "0:N, 0:M", numpy.s_[:], sympy.Mod(1 - N, 4), 2),
    ("float32", "0:N, 0:M", numpy.s_[:], "value[1]", 1.5),
    ("float64", "0:N, 1:M", numpy.s_[:, 1:], "value[1]", 1.5),
    ("float32", "1:N, 0:M", numpy.s_[1:], "scalar[0]", 2.5),
]


def sweep(device, implementations):
    """A program of one fill for each case and implementation, its arguments, and the results it must give."""
    sdfg, state = dace.SDFG("sweep"), None
    sdfg.add_symbol("alpha", dace.int32)
    sdfg.add_symbol("STEP", dace.int32)
    sdfg.add_array("value", [2], dace.float32)
    sdfg.add_scalar("scalar", dace.float32)
    arguments = {
        "N": 7,
        "M": 41,
        "STEP": 3,
        "alpha": 3,
        "value": numpy.array([9, 1.5], "f4"),
        "scalar": numpy.float32(2.5),
    }
    expected = {}
    for implementation in implementations:
        for dtype, subset, index, value, result in ZEROS + ([] if "memset" in implementation else ANY_VALUE):
            name = f"out{len(expected) or ''}"
            sdfg.add_array(name, [N, M], dace.dtype_to_typeclass(numpy.dtype(dtype).type))
            arguments[name] = (
                numpy.zeros((7, 41), dtype) if dtype == "bool" else numpy.full((7, 41), 7, dtype)
            )
            expected[name] = arguments[name].copy()
            expected[name][index] = result
            source = value if isinstance(value, str) and "[" in value else None
            state = sdfg.add_state_after(state) if state else sdfg.add_state()
            add_fill(state, f"{name}[{subset}]", 0 if source else value, implementation, source)
    if device != "cpu":
        sdfg.apply_gpu_transformations(simplify=False)
        # cuda/kernel takes a value from device memory only in the array's own type.
        for node, state in sdfg.all_nodes_recursive():
            converts = (
                isinstance(node, FillNode)
                and len({sdfg.arrays[e.data.data].dtype for e in state.all_edges(node)}) > 1
            )
            if converts and node.implementation != "pure":
                node.implementation = "auto"
    return sdfg, arguments, expected


@pytest.mark.parametrize("kind", ["pure", "templates"])
def test_expansions_match_numpy(kind, device):
    templates = (
        ["cpu/loop", "cpu/memset", "cpu/openmp"] if device == "cpu" else ["cuda/kernel", "cuda/memset"]
    )
    sdfg, arguments, expected = sweep(device, ["pure"] if kind == "pure" else [*templates, "auto"])
    if ran(sdfg, device, **arguments):
        for name, wanted in expected.items():
            same_bytes(arguments[name], wanted)


def test_hip_backend_names_only_hip_and_compiles(need_build, tmp_path):
    need_build("hip", "compiler")
    # DaCe settles its backend once for each process.
    script = (
        "import sys, pathlib, test_expansions as t\n"
        "for unit in t.sweep('gpu', ['hip/kernel', 'hip/memset', 'auto'])[0].generate_code():\n"
        "    pathlib.Path(sys.argv[1], f'{unit.title}.{unit.language}').write_text(unit.clean_code)"
    )
    environment = {**os.environ, "DACE_compiler_cuda_backend": "hip", "HIP_PLATFORM": "amd"}
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    subprocess.run([sys.executable, "-c", script, tmp_path], env=environment, check=True)
    host, kernels = (tmp_path / "Frame.cpp").read_text(), (tmp_path / "CUDA.cpp").read_text()
    assert not re.findall(r"\bcuda[A-Z]\w*", host + kernels)
    assert "hipStream_t __dace_current_stream" in host

    ours = "\n".join(re.findall(r"#ifndef DACE_FILL_.*?_call\(.*?\}\s*#endif", kernels, re.DOTALL))
    assert "hipMemset2DAsync" in ours
    (tmp_path / "ours.hip").write_text(ours)
    command = ["hipcc", "--offload-arch=gfx90a", "-c", "ours.hip"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)


def test_pure_serves_vectors_and_structs():
    pair = dace.struct("pair", a=dace.int8, b=dace.float64)
    sdfg = dace.SDFG("compound")
    sdfg.add_symbol("alpha", dace.int32)
    sdfg.add_array("vectors", [3, 4], dace.vector(dace.float32, 4))
    sdfg.add_array("pairs", [3, 4], pair)
    state = None
    for array in ("vectors", "pairs"):
        for row, wiring in enumerate([{"value": 5}, {"value": "alpha"}, {"source": f"{array}[0, 0]"}]):
            state = sdfg.add_state_after(state) if state else sdfg.add_state()
            add_fill(state, f"{array}[{row}, 0:3]", **wiring)
    vectors = numpy.zeros((3, 4, 4), "f4")
    pairs = numpy.zeros((3, 4), numpy.dtype(pair.as_ctypes()))
    sdfg(vectors=vectors, pairs=pairs, alpha=6)
    for part in (*vectors.transpose(2, 0, 1), pairs["a"], pairs["b"]):
        assert part.tolist() == [[5, 5, 5, 0], [6, 6, 6, 0], [5, 5, 5, 0]]


def test_templates_serve_vectors_and_structs(device):
    """One row of each array gets its template by name, and the other automatically."""
    triple = dace.struct("triple", a=dace.int16, b=dace.float32, c=dace.int8)
    storage, target = (
        (dace.StorageType.Default, "cpu") if device == "cpu" else (dace.StorageType.GPU_Global, "cuda")
    )
    sdfg, state = dace.SDFG("compound"), None
    for array, dtype in {"vectors": dace.vector(dace.float32, 4), "triples": triple}.items():
        sdfg.add_array(array, [3, 9000], dtype)
        sdfg.add_transient(own := f"own_{array}", [3, 9000], dtype, storage)
        steps = [
            (array, own),
            (0, 5, f"{target}/general", None),
            (1, 5, "auto", None),
            (2, 0, "auto", f"{own}[0, 1]"),
        ]
        for step in (*steps, (own, array)):
            state = sdfg.add_state_after(state) if state else sdfg.add_state()
            if len(step) == 2:
                state.add_nedge(
                    state.add_read(step[0]), state.add_write(step[1]), sdfg.make_array_memlet(step[0])
                )
            else:
                add_fill(state, f"{own}[{step[0]}, 1:9000]", *step[1:])
    assert calls_in(sdfg) == 6
    vectors, triples = (
        numpy.zeros((3, 9000, 4), "f4"),
        numpy.zeros((3, 9000), numpy.dtype(triple.as_ctypes())),
    )
    if ran(sdfg, device, vectors=vectors, triples=triples):
        for part in (*vectors.transpose(2, 0, 1), *(triples[name] for name in "abc")):
            assert (part[:, 1:] == 5).all() and not part[:, 0].any()


def test_daces_own_node_takes_the_same_names(device):
    sdfg = dace.SDFG("own_node")
    sdfg.add_array("A", [3, 50], dace.float32)
    sdfg.add_scalar("value", dace.float32)
    state = sdfg.add_state()
    named = "cpu/openmp" if device == "cpu" else "cuda/kernel"
    add_fill(state, "A[0, 1:50]", float("inf"), "fillgen", node_type=FillLibraryNode)
    add_fill(sdfg.add_state_after(state), "A[1:3, 1:50]", 0, named, "value", FillLibraryNode)
    if device != "cpu":
        sdfg.apply_gpu_transformations()
    array = numpy.zeros((3, 50), "f4")
    if ran(sdfg, device, A=array, value=numpy.float32(1.5)):
        assert array.tolist() == [[0, *[value] * 49] for value in (numpy.inf, 1.5, 1.5)]


def test_auto_inside_a_map_and_nested_graphs(device):
    """Each row of A gets its number from a register array; each of B gets it directly, in a nested SDFG."""
    inner = dace.SDFG("row")
    inner.add_symbol("i", dace.int32)
    inner.add_array("B", [N, 300], dace.int32)
    add_fill(inner.add_state(), "B[i, 1:300]", "i")

    sdfg = dace.SDFG("scoped")
    for name in "ABC":
        sdfg.add_array(name, [N, 4 if name == "A" else 300], dace.int32)
    sdfg.add_transient("registers", [4], dace.int32, StorageType.Register)
    state = sdfg.add_state()
    entry, exit_ = state.add_map("rows", {"i": "0:N"})
    node = add_fill(state, "registers", "i")
    state.add_nedge(entry, node, Memlet())
    state.add_memlet_path(
        state.out_edges(node)[0].dst, exit_, state.add_write("A"), memlet=Memlet("A[i, 0:4]")
    )
    for name in "BC":
        nested = state.add_nested_sdfg(copy.deepcopy(inner), {}, {"B"})
        state.add_nedge(entry, nested, Memlet())
        state.add_memlet_path(
            nested, exit_, state.add_write(name), src_conn="B", memlet=Memlet(f"{name}[i, 1:300]")
        )
    if device != "cpu":
        sdfg.apply_gpu_transformations(simplify=False)
    arrays = {name: numpy.full((70, 4 if name == "A" else 300), -1, "i4") for name in "ABC"}
    assert "share_out" not in code_of(sdfg), "no threads within threads"
    if ran(sdfg, device, N=70, **arrays):
        rows = numpy.arange(70)[:, None]
        assert (arrays["A"] == rows).all()
        assert all((arrays[name][:, 1:] == rows).all() and (arrays[name][:, 0] == -1).all() for name in "BC")


def shared_tile(implementation):
    """Each block fills a padded tile in shared memory, and each thread then adds to one row of it."""
    sdfg = dace.SDFG("shared_tile")
    sdfg.add_array("A", [4, 128], dace.float32)
    sdfg.add_transient("gpu_A", [4, 128], dace.float32, StorageType.GPU_Global)
    sdfg.add_transient("tile", [128, 33], dace.float32, StorageType.GPU_Shared)
    state = sdfg.add_state()
    blocks, blocks_exit = state.add_map("blocks", {"b": "0:4"}, ScheduleType.GPU_Device)
    threads, threads_exit = state.add_map("threads", {"t": "0:128"}, ScheduleType.GPU_ThreadBlock)
    node = add_fill(state, "tile[0:128, 0:32]", "b + 1", implementation)
    state.add_nedge(blocks, node, Memlet())
    row = Memlet("tile[127 - t, 0:32]")
    total = state.add_tasklet("total", {"row"}, {"sum"}, "sum = row[0] + row[15] + row[31]")
    state.add_memlet_path(state.out_edges(node)[0].dst, threads, total, dst_conn="row", memlet=row)
    result = state.add_access("gpu_A")
    state.add_memlet_path(
        total, threads_exit, blocks_exit, result, src_conn="sum", memlet=Memlet("gpu_A[b, t]")
    )
    state.add_nedge(result, state.add_write("A"), Memlet("A"))
    return sdfg


@pytest.mark.parametrize(
    ("implementation", "device"),
    [("auto", "gpu"), ("pure", "gpu"), ("auto", "cuda-compiled")],
    indirect=["device"],
)
def test_shared_memory(implementation, device):
    sdfg, array = shared_tile(implementation), numpy.zeros((4, 128), "f4")
    code = code_of(sdfg)
    assert (code.count("__syncthreads") >= 2, "fill_rows" in code) == (True, implementation == "auto")
    if ran(sdfg, device, A=array):
        assert (array == [[3], [6], [9], [12]]).all()


def test_host_template_is_refused_inside_a_kernel():
    with pytest.raises(FillError, match="inside a GPU kernel"):
        shared_tile("cuda/kernel").expand_library_nodes()


@pytest.mark.parametrize("device", ["gpu", "cuda-compiled"], indirect=True)
def test_fill_keeps_its_place_between_two_kernels(device):
    sdfg = dace.SDFG("ordered")
    sdfg.add_array("A", [N], dace.float32)
    sdfg.add_transient("T", [N], dace.float32)
    state = sdfg.add_state()
    before, after = state.add_access("T"), state.add_access("T")
    slow = "t = float(i)\nfor k in range(2000):\n    t = math.sin(t)\nout = t * 0 + 7 + i"
    wiring = {"map_ranges": {"i": "0:N"}, "external_edges": True}
    state.add_mapped_tasklet(
        "before", inputs={}, code=slow, outputs={"out": Memlet("T[i]")}, output_nodes={"T": before}, **wiring
    )
    node = FillNode("between")
    state.add_edge(before, None, node, "value", Memlet("T[0]"))
    state.add_edge(node, "out", after, None, Memlet("T[1:N]"))
    reads, writes = {"t": Memlet("T[i]")}, {"out": Memlet("A[i]")}
    state.add_mapped_tasklet(
        "after", inputs=reads, code="out = t + 1", outputs=writes, input_nodes={"T": after}, **wiring
    )
    sdfg.apply_gpu_transformations(simplify=False)
    array = numpy.zeros(2**20, "f4")
    assert "dense_kernel" in code_of(sdfg)
    if ran(sdfg, device, A=array, N=array.size):
        assert (array == 8).all()
