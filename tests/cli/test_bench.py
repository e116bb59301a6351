"""What `bench` reports, never how fast."""

import json
import subprocess

import pytest

from fillgen.bench.cases import Case, cases_of
from fillgen.bench.drawn import drawn_cases, drawn_workloads
from fillgen.bench.harness import compile_harness
from fillgen.codegen.catalog import Catalog
from fillgen.codegen.choice import choose

LIST_SEED = 0  # whose first workload is a list, for which no peer compiles


def test_reports_peers_ratio_and_limit(cli):
    result = cli("bench", "--target", "cpu", "--match", "uint8 4 KiB", "--match", "(262144, 4)", "--json")
    dense, view = json.loads(result.stdout)["runs"][0]["cases"]
    assert {"memset", "std::fill", "NumPy"} <= dense["peers"].keys()
    assert dense["ratio"] == dense["fillgen"] / max(dense["peers"].values())
    assert dense["share_of_limit"] == dense["fillgen"] / max(dense["limits"].values())
    assert (view["bytes"], "NumPy" in view["peers"], "memset" in view["peers"]) == (262144 * 12, True, False)
    assert dense["wrong"] == view["wrong"] == []


def test_wrong_result_does_not_count(cli, write, tmp_path):
    write("cpu/idle.j2", '{% extends "_base.j2" %}')
    result = cli("bench", "--template-dir", tmp_path, "--template", "cpu/idle", "--match", "float16 4 KiB")
    assert result.exit_code == 1
    assert "WRONG RESULT, not timed: fillgen" in result.stdout


def test_library_is_loaded_in_the_builds_environment(cli, write, tmp_path):
    source = write("sdk/sdk.c", "void acme_start(void) {}")
    subprocess.run(["gcc", "-shared", source, "-o", source.with_name("libacme.so")], check=True)
    write(
        "acme/loop.j2",
        '{% extends "cpu/loop.j2" %}{% block declarations %}extern "C" void acme_start();{% endblock %}'
        "{% block fill %}acme_start();{{ super() }}{% endblock %}",
    )

    def bench(libraries, more=""):
        link = ["g++", "-fopenmp", "-fPIC", "-shared", "{source}", "{objects}", "-o", "{output}", *libraries]
        write("acme/target.toml", f'format = 1\nextends = "cpu"\nbench.link = {json.dumps(link)}\n{more}')
        return cli("bench", "--template-dir", tmp_path, "--template", "acme/loop", "--match", "float16 4 KiB")

    sdk = [f"-L{source.parent}", "-lacme"]
    assert "undefined symbol: acme_start" in bench([]).stderr
    assert "libacme.so: cannot open shared object file" in bench(sdk).stderr
    assert bench(sdk, f'builds.gcc.environment.LD_LIBRARY_PATH = "{source.parent}"').exit_code == 0


def test_gpu_harness_compiles(need, tmp_path):
    need("nvcc")
    catalog = Catalog()
    target = catalog.target("cuda")
    offer = choose(
        catalog, [case for case in cases_of(target) if isinstance(case, Case)][-1].spec, "cuda", None, {}
    )
    listed = next(each for each in drawn_workloads(1, 200, 2**20, "source") if each.arrays and each.select)
    assert compile_harness(target, [offer, choose(catalog, listed.spec, "cuda", None, {})], tmp_path).exists()


@pytest.mark.parametrize(
    ("count", "words"),
    [
        (6, "--seed 3 --through source"),
        (1, "--seed 3 --through dace"),
        (6, "--seed 3 --through fill"),
        (1, f"--seed {LIST_SEED} --through fill --workloads"),
    ],
)
def test_drawn_cases_are_right_and_sorted_through_each_interface(count, words, cli, tmp_path):
    words = [*words.split(), "--count", count, "--most-mib", 1, "--plot", tmp_path / "a.svg"]
    cases = json.loads(cli("bench", "--target", "cpu", "--json", *words).stdout)["runs"][0]["cases"]
    assert [case["wrong"] for case in cases] == [[]] * count
    assert [case["ratio"] for case in cases] == sorted(case["ratio"] for case in cases)
    assert all(case["case"] in (tmp_path / "a.svg").read_text() for case in cases)


def test_each_kind_of_drawn_workload_is_right_as_source(cli, need_module, monkeypatch):
    need_module("torch")
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")  # so that this peer compiles nothing
    drawn = drawn_workloads(1, 200, 2**20, "source")
    kinds = {(each.select, len(each.value) > 1): each.name for each in drawn if each.dtype == "float16"}
    words = [word for name in kinds.values() for word in ("--match", name)]
    result = cli(
        "bench",
        "--target",
        "cpu",
        "--json",
        "--seed",
        1,
        "--count",
        200,
        "--most-mib",
        1,
        "--workloads",
        *words,
    )
    cases = json.loads(result.stdout)["runs"][0]["cases"]
    assert len(kinds) == 8 and [case["wrong"] for case in cases] == [[]] * 8


def test_drawn_cases_cover_what_they_promise():
    cases = drawn_cases(0, 300, 2**32, "source", "host")
    assert cases == drawn_cases(0, 300, 2**32, "source", "host")
    assert {len(case.array_shape) for case in cases} == {1, 2, 3, 4, 5}
    assert {case.element.size for case in cases} == {1, 2, 4, 8, 16}
    sizes = sorted(case.view_bytes for case in cases)
    assert 0 < sizes[0] < 128 and 2**30 < sizes[-1] <= 2**32
