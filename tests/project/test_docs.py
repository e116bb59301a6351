"""The manual's examples run as written, each page in a fresh folder."""

import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fillgen.bench import cases, workloads
from fillgen.codegen import records
from fillgen.codegen.catalog import settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return "\n".join(block for block in blocks if "tests/run" not in block)  # which has started these tests


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in ("sh", "python") if examples(page, language)],
    ids=lambda each: getattr(each, "name", each),
)
def test_examples_run(page, language, tmp_path, monkeypatch):
    if "cache --clear" in examples(page, language):  # which other tests are using
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "script.py").write_text(examples(page, language))
    runner = ["bash", "-e", "-o", "pipefail"] if language == "sh" else [sys.executable]
    subprocess.run([*runner, "script.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert all((page.parent / link).exists() for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()))


def test_contract_names_every_key_and_field():
    kinds = filter(dataclasses.is_dataclass, [*vars(settings).values(), cases._CaseTable, workloads.Workload])
    keys = {field.name for kind in kinds for field in dataclasses.fields(kind)}
    keys |= {field.name for field in (*records.CASE.fields, *records.BENCH_CALL.fields)}
    keys.remove("view_bytes")  # which the benchmark counts
    assert keys - set(re.findall(r"\w+", (ROOT / "docs" / "contract.md").read_text())) == set()
