"""Spec files, headers and build systems."""

import collections
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from fillgen.codegen.catalog.sandbox import Sandbox

EXAMPLE = Path(__file__).parents[2] / "examples" / "cmake"
FILLS = (EXAMPLE / "fills.toml").read_text()
OUTPUT = "0.5 0.5 -inf -inf\n" * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[fill]]\nname = "a"\n\n[[fill]]\nname = "a"', ":4: fill 2 ('a'): fill 1 has the same name"),
        (
            '[[fill]]\nname = "a"\nDtype = "f16"',
            ":1: fill 1 ('a'): unknown key 'Dtype'. Did you mean 'dtype'?",
        ),
        ("[[fill]]\nvalue = 1e999", "cannot hold 1E+999"),
        ("[[fill]]\nvalue = 0x7fc00001", "Give it as bits"),
        pytest.param(
            "[[fill]]\noptions.thread_bytes = 0x" + "f" * 5000, "integer of 20000 bits", id="long option"
        ),
        pytest.param(
            "[[fill]]\nvalue = [0x" + "f" * 5000 + "]", "integer of 20000 bits", id="long number in a list"
        ),
        pytest.param("format = 0x" + "f" * 5000, "Upgrade fillgen", id="long format"),
        ("[[fill]]\nvalue = 2027-01-02", "must be one number"),
        ("[[fill]]\nshape = [2.5]", "2.5 cannot be an extent"),
        ("[[fill]]\noptions = 3", "options must be a table"),
        ("[[fill]]\ntemplate = 3", "given by its name"),
        ('[[fill]]\ntemplate = "cuda/kernel"', "not of the target 'cpu'"),
        ("[[fill]]\nname = mask", ":2: this is not valid TOML"),
        ("[[fills]]", "Did you mean 'fill'"),
        ("[fill]", "double brackets"),
        ("", "has no fills"),
        ("format = 2", "Upgrade fillgen"),
        pytest.param("#" * 5_000_000, "limit of 4 MiB", id="huge"),
    ],
)
def test_bad_spec_file(text, message, cli, write):
    result = cli("render", "--target", "cpu", "--spec", write("fills.toml", text))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "fills.toml" in result.stderr and message in result.stderr


@pytest.mark.parametrize(
    "words",
    ["-o fills.toml", "--header ./fills.toml", "-o a --header a", "--dtype f16", "-o a --header missing/a.h"],
)
def test_conflicting_options_lose_nothing(words, cli, write, monkeypatch):
    monkeypatch.chdir(write("fills.toml", FILLS).parent)
    assert cli("render", "--target", "cpu", "--spec", "fills.toml", *words.split()).exit_code == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"fills.toml": FILLS}


def test_file_saved_on_windows_reads_the_same(cli, write):
    file = write("fills.toml", FILLS)
    clean = cli("render", "--target", "cpu", "--spec", file).stdout
    file.write_text(FILLS, encoding="utf-8-sig", newline="\r\n")
    assert cli(*shlex.split(clean.splitlines()[1])[2:]).stdout == clean


def test_many_fills_share_helpers_and_compile_each_template_once(cli, write, monkeypatch):
    compiled, compile_ = collections.Counter(), Sandbox.compile

    def counting(self, source, name, *rest):
        compiled[name] += 1
        return compile_(self, source, name, *rest)

    monkeypatch.setattr(Sandbox, "compile", counting)
    monkeypatch.setattr("fillgen.codegen.catalog.sandbox._COMPILED._buckets", {})
    file = write("fills.toml", "".join(f'[[fill]]\nname = "f{n}"\nvalue = {n}\n' for n in range(50)))
    source = cli("render", "--target", "cuda", "--spec", file).stdout
    assert (source.count('extern "C"'), source.count("__global__"), source.count("<string.h>")) == (100, 1, 1)
    assert cli("render", "--target", "cuda", "--spec", file).stdout == source
    assert set(compiled.values()) == {1}


def test_cmake_example_builds_runs_and_does_not_rebuild(tmp_path):
    subprocess.run(["cmake", "-S", EXAMPLE, "-B", tmp_path], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    assert subprocess.check_output(tmp_path / "example", text=True) == OUTPUT
    assert "Building" not in subprocess.check_output(["cmake", "--build", tmp_path], text=True)


def test_inline_form_in_two_files_and_twice_in_one(cli, write, tmp_path):
    cli("render", "--target", "cpu", "--spec", EXAMPLE / "fills.toml", "--inline", "-o", tmp_path / "fills.h")
    other = write("other.cpp", '#include "fills.h"\n#include "fills.h"\n')
    main = shutil.copy(EXAMPLE / "main.c", tmp_path / "main.cpp")
    subprocess.run(["g++", "-Wall", "-Wextra", "-Werror", other, main, "-o", tmp_path / "a"], check=True)
    assert subprocess.check_output(tmp_path / "a", text=True) == OUTPUT


def test_inline_form_beside_a_small_array_gives_no_warning(cli, write, tmp_path):
    cli("render", "--target", "cpu", "--inline", "-o", tmp_path / "fill.h")
    code = '#include "fill.h"\nfloat first(int64_t n) { float a[10] = {}; fill(a, n, 1); return a[0]; }\n'
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-c"]
    subprocess.run(["g++", *flags, write("use.cpp", code)], cwd=tmp_path, check=True)


@pytest.mark.parametrize("target", ["cuda", "hip"])
def test_gpu_header_serves_c_and_agrees_with_its_source(target, cli, write, tmp_path, need_build):
    build = need_build(target, "compiler")
    spec = write("fills.toml", FILLS + '[[fill]]\nname = "halves"\ndtype = "f16"')
    source = tmp_path / f"fills{build.target.settings.suffix}"
    cli("render", "--target", target, "--spec", spec, "-o", source, "--header", tmp_path / "fills.h")
    assert build.make(
        write(f"both{source.suffix}", f'#include "fills.h"\n#include "{source.name}"\n')
    ).exists()

    caller = write("caller.c", '#include "fills.h"\nint go(bool* flags) { return clear_flags(flags, 0); }\n')
    compiler = ["nvcc"] if target == "cuda" else ["gcc", "-D__HIP_PLATFORM_AMD__"]
    subprocess.run([*compiler, "-c", caller, "-o", os.fspath(tmp_path / "caller.o")], check=True)
