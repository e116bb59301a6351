"""What `bench` reports, never how fast."""

import json

from fillgen.bench.cases import cases_of
from fillgen.bench.harness import compile_harness
from fillgen.catalog import Catalog
from fillgen.choice import choose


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


def test_gpu_harness_compiles(need, tmp_path):
    need("nvcc")
    catalog = Catalog()
    target = catalog.target("cuda")
    offer = choose(catalog, cases_of(target)[-1].spec, "cuda", None, {})
    assert compile_harness(target, [offer], tmp_path).exists()
