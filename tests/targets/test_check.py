"""Every template passes the conformance suite, and the suite notices broken ones."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from fillgen.codegen.catalog import Catalog
from fillgen.codegen.catalog.search_path import BUILT_IN
from fillgen.runtime.toolchain import builds_of

CATALOG = Catalog()
EVERY_BUILD = [
    (template.name, build.name)
    for target in map(CATALOG.target, CATALOG.target_names)
    for template in target.templates.values()
    for build in builds_of(target).values()
    if build.checks(template)
]
PAST_32_BITS = [("cpu/openmp", "gcc"), ("cuda/kernel", "gpu"), ("cuda/general", "gpu")]
# The whole sweep runs these same bodies under CUDA's names, and for the same architecture as the 910B.
SAME_AS_ANOTHER = [
    ("hip/general", "model"),
    ("hip/group", "model"),
    ("hip/kernel", "model"),
    ("ascend/tiled", "A3"),
]


@pytest.mark.parametrize(("template", "build"), EVERY_BUILD)
def test_template_conforms(template, build, cli, need_build):
    need_build(template.partition("/")[0], build)
    large = ["--large"] if (template, build) in PAST_32_BITS else []
    one_case = ["--case", "900"] if (template, build) in SAME_AS_ANOTHER else []
    result = cli("check", "--template", template, "--build", build, *large, *one_case)
    assert result.exit_code == 0, result.output


def test_hip_output_on_an_nvidia_gpu(cli, need_build):
    folder = Path(__file__).with_name("hip_on_cuda")
    need_build("hip", "on-cuda", [folder])
    result = cli("check", "--target", "hip", "--template-dir", folder, "--build", "on-cuda")
    assert result.exit_code == 0, result.output


# The part of cuda/kernel's sweep that compiles quickly.
DENSE_ONLY = """
    {% extends "kernel.j2" %}
    {% block refusal %}{% if not layout.dense %}it serves dense arrays{% endif %}{% endblock %}
"""
PITCHED_ONLY = """
    {% extends "openmp.j2" %}
    {% block refusal %}{{ "it serves matrices" if symbols != ("rows", "cols", "ld") else "" }}{% endblock %}
"""
FEW_FEATURES = """
    {# meta
    serves = ["any_element", "mask", "triangles"] #}
    {% extends "general.j2" %}
    {% block refusal %}
    {% set served = {"bytes21": none, "int64": "mask", "float16": "triu"} %}
    {{ "" if served.get(element.name, "") == (where and where.kind) else "it serves few" }}
    {% endblock %}
"""
FAULTS = {
    "tail one short": (
        "cuda/dense model cuda/parts/dense.h",
        ("thread < tail / kWord", "thread + 1 < tail / kWord"),
        "was not written",
    ),
    "write into a gap": (
        "cpu/pitched gcc cpu/parts/cached_view.h",
        ("row_bytes = view.row_bytes;", "row_bytes = view.row_bytes + kElementBytes;"),
        "outside the view",
    ),
    "swapped pattern": (
        "cuda/dense model _shared/parts/pattern.j2",
        ("}} != 0;", "}} == 0;"),
        "should be 0x.., but is 0x",
    ),
    "gap rewritten with its old value": (
        "cpu/loop serial cpu/loop.j2",
        ("{% endcall %}", "{% endcall %}\n{ volatile char* gap = (char*)data - 16; *gap = *gap; }"),
        "AddressSanitizer",
    ),
    "negative extent taken for a size": (
        "cpu/memset serial cpu/_base.j2",
        ("c.is_empty()", "c.is_empty() | replace('<=', '==')"),
        "AddressSanitizer",
    ),
    "stream ignored": (
        "cuda/memset model cuda/memset.j2",
        ("element.size) }}, stream)", "element.size) }}, nullptr)"),
        "default stream",
    ),
    "empty launch": (
        "cuda/dense model cuda/parts/dense.h",
        ("count, 1) : 1;", "count, 1) : 0;"),
        "invalid launch configuration",
    ),
    "pattern out of phase after a thread's share": (
        "cpu/few gcc cpu/parts/general/jobs.h",
        ("(size < 64 ? 64 * size : size)", "64"),
        "should be 0x.., but is 0x",
    ),
    "pattern out of phase in a row": (
        "cuda/few model _shared/pieces/piece.h",
        ("chunk_at(phase + i, 16)", "chunk_at(phase + i - head, 16)"),
        "should be 0x.., but is 0x",
    ),
    "bound off by one": (
        "cuda/few model _shared/jobs/triangle.h",
        (" + is_stop;", " + 1;"),
        "was not written",
    ),
    # Every processor comes by this line, whether it has masked stores or not.
    "unselected element rewritten": (
        "cpu/few serial cpu/parts/general/masked.h",
        ("if (bits) {", "if (bits) {\nvolatile char* old = at + first * size; *old = *old;"),
        "AddressSanitizer",
    ),
    "misaligned vector store": (
        "cuda/dense model cuda/parts/dense.h",
        ("-offset_in(start, 16) % 16", "0"),
        "misaligned address",
    ),
}


@pytest.mark.parametrize(("where", "edit", "symptom"), FAULTS.values(), ids=FAULTS)
def test_broken_template_fails_with_a_case_that_reproduces(where, edit, symptom, cli, write, tmp_path):
    template, build, file = where.split()
    broken = shutil.copytree(BUILT_IN / Path(file).parent, tmp_path / Path(file).parent) / Path(file).name
    assert edit[0] in broken.read_text()
    broken.write_text(broken.read_text().replace(*edit))
    write("cuda/dense.j2", DENSE_ONLY)
    write("cpu/pitched.j2", PITCHED_ONLY)
    write(f"{template.partition('/')[0]}/few.j2", FEW_FEATURES)

    result = cli("check", "--template-dir", tmp_path, "--template", template, "--build", build)
    assert result.exit_code == 1
    assert re.search(symptom, result.stdout), result.stdout

    again = cli(*shlex.split(re.search("reproduce: fillgen (.*)", result.stdout)[1]))
    assert again.exit_code == 1
    assert re.search("case: .*", again.stdout)[0] == re.search("case: .*", result.stdout)[0]


def test_verdicts_say_how_the_code_ran(cli, need_build):
    need_build("cuda", "compiler")
    words = ["--build", "model", "--build", "compiler", "--case", "0"]
    output = cli("check", "--template", "cuda/memset", *words).stdout
    assert re.search("model +passed +ran on a host model", output)
    assert re.search("compiler +passed +only compiled", output)
