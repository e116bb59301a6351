"""Targets whose output is not C++, and the contract's macros on every kind of spec."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import jinja2
import pytest
from jinja2 import nodes

import fillgen
from fillgen import Fill, FillError

ROOT = Path(__file__).parents[2]
OPENCL = ROOT / "examples" / "opencl"


@pytest.fixture
def opencl(need_build, tmp_path):
    need_build("opencl", "pocl", [OPENCL])
    return shutil.copytree(OPENCL, tmp_path / "copy")


@pytest.mark.slow
def test_opencl_example_passes_check(cli, opencl):
    result = cli("check", "--template-dir", opencl, "--target", "opencl")
    assert re.search("opencl/kernel +pocl +passed +ran on hardware", result.stdout), result.output


@pytest.mark.slow
def test_opencl_example_fails_with_one_store_removed(cli, opencl):
    template = opencl / "opencl" / "kernel.j2"
    template.write_text(template.read_text().replace("range(element.word_count)", "range(1)"))
    result = cli("check", "--template-dir", opencl, "--target", "opencl")
    assert result.exit_code == 1
    assert re.search(r"was not written\n +case: +complex\d+, shape", result.stdout), result.stdout
    assert cli(*shlex.split(re.search("reproduce: fillgen (.*)", result.stdout)[1])).exit_code == 1


def test_opencl_example_uses_only_what_the_contract_names():
    contract = set(re.findall(r"\w+", "".join(re.findall("`.*?`", (ROOT / "docs/contract.md").read_text()))))
    for file in OPENCL.rglob("*.j2"):
        tree = jinja2.Environment().parse(file.read_text())
        own = {name.name for name in tree.find_all(nodes.Name) if name.ctx == "store"}
        used = {each.name for each in tree.find_all((nodes.Name, nodes.Block))} - own - {"range"}
        assert used | {each.attr for each in tree.find_all(nodes.Getattr)} <= contract, file


def test_frames_reach_no_other_target():
    assert "#include" not in fillgen.render(Fill(), "opencl", template_dirs=OPENCL)
    beside = fillgen.render(Fill(), "cuda", template_dirs=OPENCL)
    assert beside.splitlines()[2:] == fillgen.render(Fill(), "cuda").splitlines()[2:]


@pytest.mark.parametrize("option", ["--header=fill.h", "--self-test"])
def test_what_only_cpp_has_is_refused(option, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("render", "--template-dir", OPENCL, "--target", "opencl", "-o", "fill.cl", option)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert option.partition("=")[0] in result.stderr


def test_path_cannot_end_a_comment(cli, tmp_path):
    folder = shutil.copytree(OPENCL, tmp_path / "a*" / "*b")
    source = cli("render", "--template-dir", folder, "--target", "opencl").stdout
    command = re.fullmatch(r"/\* +fillgen (.*) \*/", source.splitlines()[1])[1]
    assert "*/" not in command and "/*" not in command
    assert cli(*shlex.split(command)).stdout == source


def test_comment_style_needs_a_place_for_the_text(write, tmp_path):
    write("acme/target.toml", 'format = 1\nextends = "cpu"\nframes.comment = "#"')
    with pytest.raises(FillError, match=r"frames\.comment"):
        fillgen.render(Fill(), "acme", template_dirs=tmp_path)


def test_c99_target_with_its_own_header(cli, write, tmp_path):
    write("c99/target.toml", 'format = 1\nframes = { source = "_c.j2", header = "_h.j2" }')
    write("c99/_h.j2", "#include <stdint.h>\n{% for f in functions %}{{ f.signature }};\n{% endfor %}")
    write(
        "c99/_c.j2",
        "{{ includes | join }}\n{% for f in functions %}{{ f.signature }} { {{ f.body }} }{% endfor %}",
    )
    write(
        "c99/loop.j2",
        '{% extends "_core/template.j2" %}{% block body %}while (n > 0) data[--n] = value;{% endblock %}',
    )
    files = ["-o", tmp_path / "fill.c", "--header", tmp_path / "fill.h"]
    assert cli("render", "--template-dir", tmp_path, "--target", "c99", *files).exit_code == 0
    write(
        "main.c", '#include "fill.h"\nint main(void) { float a[3] = {0}; fill(a, 2, 4); return a[1] + a[2]; }'
    )
    subprocess.run(["gcc", "-std=c99", "-pedantic-errors", "main.c", "fill.c"], cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out").returncode == 4


# It asks nothing about the spec, so each macro must suit them all.
EVERY_MACRO = """
    {# meta
    regions = true #}
    {% extends "_core/template.j2" %}
    {% import "_shared/view.j2" as view with context %}
    {% import "_shared/boxes.j2" as boxes with context %}
    {% block includes %}#include <string.h>{% endblock %}
    {% block declarations %}
    namespace {{ name }}_parts {
    {{ view.definition() }}{{ view.splitting() }}{{ boxes.definition() }}
    inline void walk(const View& v, int axis, char* at, const void* value) {
      const Axis a = axis < 0 ? Axis{v.row_bytes / {{ element.size }}, {{ element.size }}} : v.axes[axis];
      for (int64_t i = 0; i < a.extent; ++i, at += a.stride) {
        axis < 0 ? (void)memcpy(at, value, {{ element.size }}) : walk(v, axis - 1, at, value);
      }
    }
    inline void fill(const View& whole, const int64_t* box, int count, const void* value) {
      for (int i = 0; i < 2 * count; ++i) {
        View v = whole;
        if (cut(v, box + i / 2 * 3 * kMaxRank) && take_part(v, i % 2, 2)) walk(v, v.rank - 1, v.start, value);
      }
    }
    }
    {% endblock %}
    {% block body %}
    if ({{ c.is_empty() }}) return;
    {{ c.declare_constant() }}
    {{ c.declare_bits("bits", element.alignment) }}
    {{ boxes.declare() }}
    (void)sizeof({{ c.word() }}), (void){{ c.value_byte() }};
    (void)(0 + {{ layout.offset }}), (void){{ c.as_size(layout.count) }};
    {% call(offset) c.for_each(layout.axes) %}(void)sizeof({{ c.start() }}{{ offset }});{% endcall %}
    (void){{ c.value_address() }};
    {{ name }}_parts::fill({{ view.initializer() }}, {{ boxes.arguments() }}, bits);
    {% endblock %}
"""


@pytest.mark.slow
def test_macros_suit_every_spec(cli, write, tmp_path):
    write(
        "acme/target.toml",
        'format = 1\nbuilds.gcc.compile = ["g++", "-pedantic-errors", "{source}", "-o", "{output}"]',
    )
    write("acme/all.j2", EVERY_MACRO)
    result = cli("check", "--template-dir", tmp_path, "--target", "acme")
    assert result.exit_code == 0, result.output
