"""Template folders from elsewhere. The vendor guide's own commands run in test_docs."""

import json
import os
import re

import pytest

import fillgen
from fillgen import Fill, FillError
from fillgen.codegen.catalog import Catalog
from fillgen.runtime.toolchain import builds_of

BASE = '{% extends "_base.j2" %}\n'
TARGET = 'format = 1\nextends = "cpu"\n'


def marked(word):
    return '{% extends "cpu/loop.j2" %}{% block comment %}' + word + " {{ super() }}{% endblock %}"


def test_search_order_and_shadows(cli, write, tmp_path, monkeypatch):
    files = [write(f"{folder}/cpu/loop.j2", marked(folder)) for folder in ("option", "variable", "plug_in")]
    write("plug_in-1.dist-info/METADATA", "Name: plug_in\nVersion: 1")
    write("plug_in-1.dist-info/entry_points.txt", "[fillgen.templates]\nmine = plug_in\ngone = nowhere")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("FILLGEN_TEMPLATE_PATH", str(tmp_path / "variable"))

    words = ["--template-dir", tmp_path / "option"]
    result = cli("render", "--template", "cpu/loop", *words)
    assert "// option variable plug_in Sets each" in result.stdout
    assert "the plug-in 'gone' is left out" in result.stderr
    loop = json.loads(cli("list", "--json", *words).stdout)["targets"]
    loop = next(each for target in loop for each in target["templates"] if each["name"] == "cpu/loop")
    assert [loop["path"], *loop["shadows"][:2]] == list(map(str, files))


def test_no_built_in_file_shadows_another(cli):
    assert "shadows" not in cli("list").stdout


def test_edited_template_counts_from_the_next_render(write, tmp_path):
    for word in ("first", "other", "first"):
        write("cpu/loop.j2", marked(word))
        assert f"// {word} Sets" in fillgen.render(Fill(), template="cpu/loop", template_dirs=tmp_path)


def test_current_folder_is_never_searched(write, tmp_path, monkeypatch):
    for folder in ("cpu", "templates/cpu"):
        write(f"{folder}/loop.j2", marked("intruder"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FILLGEN_TEMPLATE_PATH", os.pathsep)
    assert "intruder" not in fillgen.render(Fill(), template="cpu/loop")


def test_additions_to_a_target_do_not_reach_its_dialects(write, tmp_path):
    write("cuda/ptx.j2", "{# meta\npriority = 99 #}" + BASE + "{% block fill %}only_nvidia();{% endblock %}")
    sources = [fillgen.render(Fill(), target, template_dirs=[tmp_path]) for target in ("cuda", "hip")]
    assert ["only_nvidia" in source for source in sources] == [True, False]


def test_removing_a_build_spares_those_that_extend_it(write, tmp_path):
    write("ascend/target.toml", "format = 1\nbuilds.910B = false")
    builds = builds_of(Catalog([tmp_path]).target("ascend"))
    assert list(builds) == ["A3", "310P", "950"]
    assert builds["310P"].compile[:2] == ("g++", "-D__NPU_ARCH__=2002")


def test_build_that_extends_another_can_remove_a_table(write, tmp_path):
    first = '[builds.a]\ncompile = ["cc", "{source}", "{output}"]\nenvironment.A = "1"\n'
    heirs = "".join(f'[builds.{name}]\nextends = "a"\nenvironment = false\n' for name in ("gcc", "new"))
    write("acme/target.toml", TARGET + first + heirs)
    builds = builds_of(Catalog([tmp_path]).target("acme"))
    assert [builds[name].environment for name in ("a", "gcc", "new")] == [{"A": "1"}, {}, {}]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("target.toml", TARGET + 'sufix = ".c"', "target.toml:3: unknown key 'sufix'. Did you mean 'suffix'"),
        (
            "target.toml",
            TARGET + "[builds.x]\n\ncompile = 3",
            "target.toml:5: builds.x.compile must be an array",
        ),
        (
            "target.toml",
            TARGET + '[builds.x]\nextends = "y"\n[builds.y]',
            "target.toml:4: 'y' is not an earlier build",
        ),
        ("target.toml", "\nformat = 2\nnovelty = 1", "target.toml:1: this file has format 2"),
        ("target.toml", 'extends = "cpu"', "target.toml:1: the format version is missing"),
        ("target.toml", 'format = 1\nextends = "acme"', "target.toml:2: inheritance loop"),
        ("target.toml", 'format = 1\nextends = "cdua"', "target.toml:2: unknown target 'cdua'. Did you mean"),
        ("target.toml", "format = 1\n[oops", "target.toml:2: this is not valid TOML"),
        ("fast.j2", "{# meta\n\npriorty = 1 #}" + BASE, "fast.j2:3: unknown key 'priorty'"),
        (
            "fast.j2",
            BASE + "{% block fill %}\n{{ elemnt.size }}{% endblock %}",
            "fast.j2:3: .* mean 'element'",
        ),
        ("fast.j2", BASE + "{% block fill %}{{ layout.dens }}{% endblock %}", "fast.j2:2: .* mean 'dense'"),
        (
            "fast.j2",
            BASE + "{% block fil %}{% endblock %}",
            "fast.j2:2: unknown block 'fil'. Did you mean 'fill'",
        ),
        ("fast.j2", BASE + "\n{% if %}", "fast.j2:3: Expected an expression"),
        ("fast.j2", BASE + "{% block fill %}{{ 1 // 0 }}{% endblock %}", "fast.j2:2: ZeroDivisionError"),
        ("fast.j2", '\n{% extends "_other.j2" %}', "_other.j2:1: inheritance loop"),
        ("fast.j2", "void fill() {}", "fast.j2:1: a template must extend"),
    ],
)
def test_mistake_is_located_and_spares_other_targets(file, text, message, cli, write, tmp_path):
    write("acme/target.toml", TARGET)
    write("acme/fast.j2", BASE)
    write("acme/_other.j2", '{% extends "fast.j2" %}')
    write(f"acme/{file}", text)
    with pytest.raises(FillError, match=message):
        fillgen.render(Fill(), template="acme/fast", template_dirs=[tmp_path])
    assert cli("render", "--target", "cuda", "--template-dir", tmp_path).exit_code == 0
    assert "cuda/kernel" in cli("list", "--template-dir", tmp_path).stdout


def test_folder_saved_on_windows_reads_the_same(cli, tmp_path):
    cli("new", "acme", "--from", "cpu", "--dir", tmp_path)
    clean = fillgen.render(Fill(), "acme", template_dirs=[tmp_path])
    for file in (tmp_path / "acme").iterdir():
        file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert fillgen.render(Fill(), "acme", template_dirs=[tmp_path]) == clean


ONE_CASE = ["--case", "20"]  # where the whole sweep would take too long


@pytest.mark.parametrize(
    ("parent", "build", "cases"),
    [
        ("cuda", "model", []),
        ("cuda", "compiler", []),
        ("hip", "model", []),
        ("sycl", "dpcpp", ONE_CASE),
        ("ipu", "model", ONE_CASE),
        ("ascend", "910B", ONE_CASE),
    ],
)
def test_new_target_passes_check(parent, build, cases, cli, tmp_path, need_build):
    need_build(parent, build)
    assert cli("new", "acme", "--from", parent, "--dir", tmp_path).exit_code == 0
    result = cli("check", "--template-dir", tmp_path, "--template", "acme/fast", "--build", build, *cases)
    assert result.exit_code == 0, result.output
    assert "1 passed" in result.stdout, result.output


def test_new_needs_a_parent_with_a_starter(cli, write, tmp_path):
    write("vendor/bare/target.toml", "format = 1\n")
    result = cli(
        "new", "acme", "--from", "bare", "--template-dir", tmp_path / "vendor", "--dir", tmp_path / "new"
    )
    assert result.exit_code == 2
    assert "'bare' has no _starter.j2" in result.output
    assert not (tmp_path / "new").exists()


def test_new_target_can_be_timed(cli, tmp_path):
    cli("new", "acme", "--from", "cpu", "--dir", tmp_path)
    result = cli("bench", "--template-dir", tmp_path, "--target", "acme", "--match", "float16 4 KiB")
    assert re.search(r"float16 4 KiB +\d", result.stdout)


@pytest.mark.parametrize("name", ["acme", "cuda", "../up", "Has Space"])
def test_new_overwrites_nothing(name, cli, write, tmp_path):
    precious = write("dir/acme/fast.j2", "precious")
    assert cli("new", name, "--from", "cpu", "--dir", tmp_path / "dir").exit_code == 2
    assert [(path, path.read_text()) for path in tmp_path.rglob("*.*")] == [(precious, "precious")]
