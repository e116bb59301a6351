import dace
import numpy
import pytest
from graphs import add_fill, code_of

from fillgen import FillError
from fillgen.codegen.catalog import Catalog
from fillgen.dace import FillNode, expansions


@pytest.fixture
def sdfg():
    sdfg = dace.SDFG("node")
    sdfg.add_array("A", [8], dace.uint8)
    sdfg.add_array("B", [8], dace.uint8)
    sdfg.add_array("G", [8], dace.float32, dace.StorageType.GPU_Global)
    sdfg.add_stream("S", dace.uint8, transient=True)
    sdfg.add_state()
    return sdfg


@pytest.mark.parametrize(
    "value",
    [
        -0.0,
        float("-inf"),
        numpy.uint32(0x7FC00123).view("f4"),
        numpy.uint64(0xFFF8000000000123).view("f8"),
        0.1 + 2**-50,
        complex(-0.0, float("nan")),
        2**64 - 1,
        -(2**63),
        dace.bfloat16.type(1.5),
    ],
)
def test_constants_survive_saving_bit_for_bit(value, tmp_path):
    sdfg = dace.SDFG("saved")
    sdfg.add_array("A", [8], dace.complex128)
    add_fill(sdfg.add_state(), "A", value, "cpu/openmp").options = {"vector_bytes": "16"}
    sdfg.save(tmp_path / "saved.sdfg")
    node = dace.SDFG.from_file(tmp_path / "saved.sdfg").start_block.source_nodes()[0]
    assert numpy.asarray(node.value).tobytes() == numpy.asarray(value).tobytes()
    assert (node.implementation, node.options) == ("cpu/openmp", {"vector_bytes": "16"})


def test_symbols_are_reported_saved_and_replaced(sdfg):
    sdfg.add_symbol("alpha", dace.int32)
    add_fill(sdfg.start_block, "A", 2 * dace.symbol("alpha"))
    assert "alpha" in sdfg.free_symbols
    sdfg = dace.SDFG.from_json(sdfg.to_json())
    node = sdfg.start_block.source_nodes()[0]
    sdfg.replace("alpha", "beta")
    assert node.free_symbols == {"beta"}
    sdfg.replace("beta", "21")
    assert (node.free_symbols, node.value) == (set(), 42)


def test_expression_that_becomes_a_number_still_wraps():
    sdfg, array = dace.SDFG("wraps"), numpy.ones(8, "u1")
    sdfg.add_array("A", [8], dace.uint8)
    sdfg.add_symbol("k", dace.int32)
    add_fill(sdfg.add_state(), "A", "k")
    sdfg.replace("k", "-1")
    sdfg(A=array)
    assert (array == 255).all()


def test_broken_plug_in_template_leaves_the_automatic_choice_working(sdfg, write, tmp_path, monkeypatch):
    write("vendor/cpu/broken.j2", "{% if %}")
    monkeypatch.setattr(expansions, "_catalog", Catalog([tmp_path / "vendor"]))
    sdfg.add_array("large", [10000], dace.uint8)
    add_fill(sdfg.start_block, "large", 7)
    with pytest.warns(UserWarning, match="cpu/broken is left out.*broken.j2:1"):
        assert "0x07" in code_of(sdfg)


def test_expanded_graph_loads_again(sdfg):
    add_fill(sdfg.start_block, "A", 7, "cpu/loop")
    with dace.config.set_temporary("store_history", value=True):
        sdfg.expand_library_nodes()
        loaded = dace.SDFG.from_json(sdfg.to_json())
    (step,) = sdfg.transformation_hist
    assert type(step.from_json(step.to_json())) is type(step)
    assert "0x07" in code_of(loaded)


@pytest.mark.parametrize(
    ("wiring", "cause"),
    [
        ({"memlet": "A", "value": -1}, "uint8 cannot hold -1"),
        ({"memlet": "A", "source": "B[0:2]"}, "one element"),
        ({"memlet": "S"}, "is a Stream"),
    ],
)
def test_validation_names_the_cause(wiring, cause, sdfg):
    add_fill(sdfg.start_block, **wiring)
    with pytest.raises(dace.sdfg.InvalidSDFGError) as raised:
        sdfg.validate()
    assert cause in str(raised.value.__cause__)


def test_conflict_resolution_and_missing_output_are_refused(sdfg):
    state = sdfg.start_block
    node = add_fill(state, "A")
    state.out_edges(node)[0].data.wcr = "lambda a, b: a + b"
    with pytest.raises(FillError, match="conflict resolution"):
        node.validate(sdfg, state)
    state.remove_edge(state.out_edges(node)[0])
    with pytest.raises(FillError, match="exactly one output"):
        node.validate(sdfg, state)


def test_value_must_be_a_number():
    with pytest.raises(FillError, match="number or a symbolic expression"):
        FillNode("init", value=[1, 2])


@pytest.mark.parametrize(
    ("memlet", "template", "message"),
    [
        ("A", "cuda/kernel", "it is cuda code, and the array is in Default. Use cpu/"),
        ("G", "cpu/loop", "it is cpu code, and DaCe's GPU backend is cuda. Use cuda/kernel"),
        ("G", "hip/kernel", "it is hip code"),
        ("G", "cuda/memset", "repeats one byte"),
    ],
)
def test_template_that_does_not_fit_is_refused(memlet, template, message, sdfg, monkeypatch):
    monkeypatch.setenv("DACE_compiler_cuda_backend", "cuda")
    add_fill(sdfg.start_block, memlet, 3, template)
    with pytest.raises(FillError, match=message):
        sdfg.expand_library_nodes()
