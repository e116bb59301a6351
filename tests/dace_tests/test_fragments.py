"""FillNodes on tensor-core storage, which a user's own code generator provides."""

import dace
import numpy
import pytest
from dace import Memlet, ScheduleType, StorageType
from dace.codegen.target import TargetCodeGenerator
from dace.transformation.auto.auto_optimize import auto_optimize
from graphs import add_fill, code_of, ran

import fillgen.dace
from fillgen import FillError

USES = {
    "TensorCore_A": "matrix_a, 16, 16, 16, half, nvcuda::wmma::row_major",
    "TensorCore_B": "matrix_b, 16, 16, 16, half, nvcuda::wmma::row_major",
    "TensorCore_Accumulator": "accumulator, 16, 16, 16, float",
}


class Fragments(TargetCodeGenerator):
    """The least that makes fragments work: it declares them, and hands them to tasklets by reference."""

    def __init__(self, frame, sdfg):
        for storage in (StorageType[name] for name in USES):
            frame.dispatcher.register_array_dispatcher(storage, self)
            frame.dispatcher.register_copy_dispatcher(storage, StorageType.Register, None, self)
            frame.dispatcher.register_copy_dispatcher(StorageType.Register, storage, None, self)

    def allocate_array(self, sdfg, cfg, dfg, state_id, node, array, global_code, declarations, allocations):
        declarations.write(f"nvcuda::wmma::fragment<nvcuda::wmma::{USES[array.storage.name]}> {node.data};")

    def deallocate_array(self, *_):
        pass

    def copy_memory(self, sdfg, cfg, dfg, state_id, source, destination, edge, global_code, code):
        if isinstance(destination, dace.nodes.Tasklet):
            code.write(f"auto& {edge.dst_conn} = {edge.data.data};")

    def define_out_memlet(self, sdfg, cfg, dfg, state_id, source, destination, edge, global_code, code):
        code.write(f"auto& {edge.src_conn} = {edge.data.data};")


for name in USES:
    StorageType.register(name)
TargetCodeGenerator.register(Fragments, name="fragments")

TYPES = {"A": dace.float16, "B": dace.float16, "C": dace.float32}
TILES = {"A": "i:i+16, 0:64", "B": "0:64, j:j+16", "C": "i:i+16, j:j+16"}
PRODUCT = """
namespace wmma = nvcuda::wmma;
wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
for (int k = 0; k < 64; k += 16) {
  wmma::load_matrix_sync(a, left + k, 64);
  wmma::load_matrix_sync(b, right + k * 64, 64);
  wmma::mma_sync(sum, a, b, sum);
}
wmma::mma_sync(sum, twos, halves, sum);
wmma::store_matrix_sync(result, sum, 64, wmma::mem_row_major);
"""


def warp_product(accumulator):
    """One tile of A @ B + 16. FillNodes clear the sum, and set the two factors of the 16."""
    sdfg = dace.SDFG("warp_product")
    state = sdfg.add_state()
    inputs = dict.fromkeys(["left", "right", "sum", "twos", "halves"])
    product = state.add_tasklet("product", inputs, {"result": None}, PRODUCT, dace.Language.CPP)
    fills = [("a_tile", "twos", 2), ("b_tile", "halves", 0.5), ("tile", "sum", 0)]
    for storage, (name, connector, value) in zip(USES, fills, strict=True):
        sdfg.add_transient(
            name, [16, 16], dace.float32 if name == "tile" else dace.float16, StorageType[storage]
        )
        node = add_fill(state, accumulator if name == "tile" else name, value)
        state.add_edge(state.out_edges(node)[0].dst, None, product, connector, Memlet(name))
    for name in "ABC":
        sdfg.add_array(name, [64, 64], TYPES[name], StorageType.GPU_Global)
    state.add_edge(state.add_read("A"), None, product, "left", Memlet(f"A[{TILES['A']}]"))
    state.add_edge(state.add_read("B"), None, product, "right", Memlet(f"B[{TILES['B']}]"))
    state.add_edge(product, "result", state.add_write("C"), None, Memlet(f"C[{TILES['C']}]"))
    return sdfg


def matrix_product(accumulator="tile"):
    sdfg = dace.SDFG("tensor_cores")
    state = sdfg.add_state()
    tiles, tiles_exit = state.add_map("tiles", {"i": "0:64:16", "j": "0:64:16"}, ScheduleType.GPU_Device)
    warp, warp_exit = state.add_map("warp", {"lane": "0:32"}, ScheduleType.GPU_ThreadBlock)
    product = state.add_nested_sdfg(warp_product(accumulator), dict.fromkeys("AB"), {"C": None})
    product.no_inline = True  # DaCe's GPU transformation makes registers of a kernel's own transients
    for name in "ABC":
        sdfg.add_array(name, [64, 64], TYPES[name])
        sdfg.add_transient(f"gpu_{name}", [64, 64], TYPES[name], StorageType.GPU_Global)
    for name in "AB":
        state.add_nedge(state.add_read(name), copy := state.add_access(f"gpu_{name}"), Memlet(name))
        state.add_memlet_path(
            copy, tiles, warp, product, dst_conn=name, memlet=Memlet(f"gpu_{name}[{TILES[name]}]")
        )
    result, stored = state.add_access("gpu_C"), Memlet(f"gpu_C[{TILES['C']}]")
    state.add_memlet_path(product, warp_exit, tiles_exit, result, src_conn="C", memlet=stored)
    state.add_nedge(result, state.add_write("C"), Memlet("C"))
    return sdfg


@pytest.mark.parametrize(
    ("optimize", "device"),
    [("plain", "gpu"), ("enabled", "gpu"), ("disabled", "gpu"), ("enabled", "cuda-compiled")],
    indirect=["device"],
)
def test_tensor_core_product_matches_numpy(optimize, device):
    sdfg = matrix_product()
    if optimize != "plain":
        with (fillgen.dace.enable if optimize == "enabled" else fillgen.dace.disable)():
            auto_optimize(sdfg, dace.DeviceType.GPU)
        # DaCe makes inner maps serial, but a fragment needs its warp.
        for node, _ in sdfg.all_nodes_recursive():
            if isinstance(node, dace.nodes.MapEntry) and node.map.params == ["lane"]:
                node.map.schedule = ScheduleType.GPU_ThreadBlock
    assert code_of(sdfg).count("wmma::fill_fragment(") == 3
    left, right = (numpy.random.default_rng(seed).integers(-4, 5, (64, 64)).astype("f2") for seed in (0, 1))
    result = numpy.empty((64, 64), "f4")
    if ran(sdfg, device, A=left, B=right, C=result):
        assert (result == left.astype("f4") @ right.astype("f4") + 16).all()


def test_part_of_a_fragment_is_refused():
    with pytest.raises(FillError, match="filled whole"):
        matrix_product("tile[3:11, 0:16]").expand_library_nodes()
