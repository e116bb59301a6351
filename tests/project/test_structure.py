"""The rules of docs/architecture.md that a machine can check."""

import ast
import graphlib
import subprocess
from pathlib import Path

import jinja2.meta
import pytest

from fillgen import Fill
from fillgen.codegen.catalog import Catalog
from fillgen.codegen.catalog.search_path import BUILT_IN
from fillgen.codegen.variables import fill_variables

ROOT = Path(__file__).parents[2]


def test_no_import_runs_in_a_circle():
    files = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("fillgen/**/*.py")
    }
    modules = {name.removesuffix(".__init__"): path for name, path in files.items()}

    def imports(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield from (
                    name if (name := f"{node.module}.{each.name}") in modules else node.module
                    for each in node.names
                )
            elif isinstance(node, ast.Import):
                yield from (each.name for each in node.names)

    graph = {name: modules.keys() & imports(path) for name, path in modules.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(modules)


def test_parts_read_only_their_parameters_and_the_contracts_variables():
    template = Catalog().template("cpu/loop")
    allowed = {*fill_variables(Fill(), template, {}), *template.target.sandbox.globals}
    parts = sorted(BUILT_IN.glob("*/parts/*.j2"))
    assert parts
    for part in parts:
        tree = jinja2.Environment().parse(part.read_text())
        # Jinja counts a variable as undeclared if the file sets it only within an `if`.
        own = {name.name for name in tree.find_all(jinja2.nodes.Name) if name.ctx == "store"}
        assert jinja2.meta.find_undeclared_variables(tree) - allowed - own == set(), part


@pytest.mark.parametrize(
    "folder",
    sorted({path.parent for path in BUILT_IN.rglob("*.h")}),
    ids=lambda path: str(path.relative_to(BUILT_IN)),
)
def test_each_header_compiles_alone(folder, need_build, tmp_path):
    target = folder.relative_to(BUILT_IN).parts[0]
    if folder.name == "parts" and target in ("cuda", "ipu"):  # the host model stands in for the SDK's headers
        need_build(target, "model").write(tmp_path / "unused", "")
    flags = ["-fsyntax-only", "-fopenmp", "-w", "-I", tmp_path, "-xc++"]
    subprocess.run(["g++", *flags, *folder.glob("*.h")], check=True)
