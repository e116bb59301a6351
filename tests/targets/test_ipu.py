"""The Poplar model refuses code that breaks each rule, and generated code refuses tensors that do not fit."""

import subprocess

import pytest

import fillgen
from fillgen import Fill, FillError
from fillgen.codegen.catalog import Catalog
from fillgen.runtime.toolchain import CompileError, builds_of

BUILD = builds_of(Catalog().target("ipu"))["model"]

# `t` has 8 floats, four on each of the tiles 0 and 1. Unless a case returns, its program is then run.
PROGRAM = """
#include <cstdio>
using namespace poplar;
int main(int, char** words) try {
  IPUModel model;
  model.tilesPerIPU = 4;
  Graph graph(model.createDevice().getTarget()), bare(graph.getTarget());
  popops::addCodelets(graph);
  const auto add = [&](Type type, size_t count) {
    const Tensor added = graph.addVariable(type, {count});
    return graph.setTileMapping(added, 0), added;
  };
  const Tensor t = add(FLOAT, 8);
  graph.setTileMapping(t.slice(4, 8), 1);
  graph.createHostRead("t", t);
  float result[8];
  program::Sequence p, unused;
  const ComputeSet cs = graph.addComputeSet();
  const auto execute = [&] { p.add(program::Execute(cs)); };
  (void)execute;
  switch (atoi(words[1])) { CASES }
  Engine engine(graph, p);
  engine.load(model.createDevice());
  engine.run(0);
  engine.readTensor("t", result, result + 8);
  for (const float each : result) printf("%c", each == 1.5f ? 'x' : '.');
} catch (const std::exception& error) {
  puts(error.what());
}
"""

FILLS = [
    (Fill(value=1.5, name="constant"), "fill", {}),
    (Fill(name="from_tensor"), "fill", {}),
    (Fill(shape="a,b", strides="sa,sb", value=1.5, name="strided"), "fill", {}),
    (Fill(value=1.5, name="on_tile"), "compute_set", {"form": "tile"}),
    (Fill(value=1.5, name="in_regions"), "compute_set", {"form": "regions"}),
]
LOADED = "Engine e(graph, p); e.load(model.createDevice());"
TWO_VERTICES = "popops::fill(graph, add(HALF, 8), {{0, CUT}, {CUT, 8}}, 0, cs, 1.5f); execute();"
CASES = {
    # What works.
    "constant(graph, t.reshape({2, 4}), 8, p);": "xxxxxxxx",
    "constant(graph, t.subSample(2, 0), 4, p);": "x.x.x.x.",
    "strided(graph, t, 2, 3, -3, 2, p);": "x.xxxx.x",
    "on_tile(graph, t, 8, 1, cs); execute();": "....xxxx",
    "in_regions(graph, t, 8, {{1, 3}}, 0, cs); execute();": ".xx.....",
    "constant(graph, t, 8, unused);": "........",
    # What generated code refuses while the graph is built.
    "constant(graph, graph.addVariable(FLOAT, {8}), 8, p);": "fill: the tensor is not fully mapped",
    "constant(graph, t.broadcast(2, 0), 16, p);": "fill: the tensor has aliases",
    "constant(graph, add(INT, 8), 8, p);": "fill: the tensor's type is not poplar::FLOAT",
    "constant(graph, t, 9, p);": "fill: the tensor is smaller",
    "strided(graph, t, 2, 2, 7, 1, p);": "fill: the tensor is smaller",
    "from_tensor(graph, t, 8, add(HALF, 1), p);": "fill: the value is not one element",
    "from_tensor(graph, t, 8, graph.addVariable(FLOAT, {1}), p);": "fill: the value is not mapped",
    "in_regions(graph, t, 8, {{3, 5}}, 0, cs);": "fill: a region does not lie on the tile",
    "on_tile(graph, t, 8, 4, cs);": "fill: the target has no such tile",
    # The model's rules.
    "popops::fill(graph, t, graph.getTileMapping(t), cs, 1.5f);": "never executed",
    "t.slice(0, 9);": "out of bounds",
    "t.reshape({3, 3});": "changes the number",
    "t.subSample(0, 0);": "a stride is 1 to",
    "t.broadcast(int64_t{1} << 32, 0);": "broadcast factor",
    "t.reinterpret(HALF);": "types of one size",
    "popops::fill(graph, graph.addVariable(FLOAT, {1}), p, 1.5f);": "not fully mapped",
    "graph.addConstantHalf(HALF, {1}, 0);": "is not mapped",
    "graph.setTileMapping(t, 4);": "no such tile",
    "popops::fill(bare, t, 0, cs, 1.5f);": "addCodelets was not called",
    "popops::fill(graph, add(SHORT, 2), 0, cs, 1);": "no vertex for 16-bit",
    "popops::fill(graph, t, {Interval(6, 9)}, 1, cs, 1.5f);": "out of bounds",
    "popops::fill(graph, t, Graph::TileToTensorMapping(2), cs, 1.5f);": "one entry for each tile",
    "popops::fill(graph, t, 0, cs, 1.5f); execute();": "element of another tile",
    "for (int i : {1, 2}) popops::fill(graph, t.slice(0, i), 0, cs, 1.5f);\n execute();": "an element twice",
    "popops::fill(graph, t.broadcast(2, 0), p, 1.5f);": "aliases or constants",
    "program::Copy(add(HALF, 1), graph.addConstantHalf(HALF, {1}, 0));": "aliases or constants",
    "program::Copy(add(INT, 8), t);": "one type and one size",
    "program::Copy(t.slice(0, 2), t.slice(1, 3));": "overlaps its destination",
    "popops::fill(graph, t, p, NAN);": "must go as bits",
    "popops::fill(graph, t, p, -INFINITY);": "must go as bits",
    "popops::fill(graph, t, p, -0.0f);": "must go as bits",
    "popops::fill(graph, t, p, 1e-40f);": "must go as bits",
    "popops::fill(graph, add(HALF, 1), p, 0.1f);": "cannot hold the value exactly",
    "popops::fill(graph, add(UNSIGNED_CHAR, 1), p, 256);": "cannot hold the value exactly",
    TWO_VERTICES.replace("CUT", "3"): "two vertices share a 32-bit word",
    TWO_VERTICES.replace("CUT", "4"): "........",
    "Engine(graph, p).run(0);": "not loaded",
    LOADED + 'e.readTensor("u", result, result + 8);': "no such host handle",
    LOADED + 'e.readTensor("t", result, result + 7);': "not exactly the tensor's size",
    "add(FLOAT, 624 * 256);": "exceed 624 KiB",
}


def build(bodies, folder):
    fills = (fillgen.render(spec, template=f"ipu/{name}", options=options) for spec, name, options in FILLS)
    cases = "".join(f"case {index}: {{ {body} break; }}\n" for index, body in enumerate(bodies))
    return BUILD.make(BUILD.write(folder / "main.cpp", "".join(fills) + PROGRAM.replace("CASES", cases)))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(CASES, tmp_path_factory.mktemp("ipu"))


@pytest.mark.parametrize(("index", "outcome"), list(enumerate(CASES.values())))
def test_outcome(index, outcome, program):
    command, environment = [program, str(index)], BUILD.process_environment
    printed = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True, env=environment)
    assert outcome in printed and ("warning" in printed) == ("share" in outcome)


def test_int64_t_is_no_fill_value(tmp_path):
    with pytest.raises(CompileError, match="does not link for this value type"):
        build(["popops::fill(graph, add(LONGLONG, 1), p, int64_t{1});"], tmp_path)


@pytest.mark.parametrize(
    ("template", "spec", "reason"),
    [
        ("fill", Fill("float64"), "the IPU has no float64"),
        ("compute_set", Fill(), "must be a constant. Use ipu/fill"),
        ("compute_set", Fill("int16", value=1), "no vertex for 16-bit"),
        ("compute_set", Fill("float16", value="-inf"), "stays exact in float16 only"),
    ],
)
def test_refused_at_render_time(template, spec, reason):
    with pytest.raises(FillError, match=reason):
        fillgen.render(spec, template=f"ipu/{template}")
