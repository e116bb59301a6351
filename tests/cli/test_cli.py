import json
import re
import shlex
import subprocess
import sys

import pytest

from fillgen.cli import main

BAD_INPUT = [
    ("render --target cuda --dtype flaot32", "Did you mean 'float32'"),
    ("render --target cdua", "Did you mean 'cuda'"),
    ("render --template cuda/kernal", "Did you mean 'cuda/kernel'"),
    ("render --template kernel", "lacks its target"),
    ("render --target cpu --template cuda/kernel", "not of the target"),
    ("render", "give a target"),
    ("render --target cpu --dtype uint8 --value 256", "0 to 255"),
    ("render --target cpu --value 1 --bits 0x1", "both"),
    ("render --target cpu --dtype f16 --bits 0x10000", "0 to 0xffff"),
    ("render --target cpu --shape 4,-1", "-1 is negative"),
    ("render --target cpu --shape ''", "() for rank 0"),
    ("render --target cpu --shape 1,000,000", "commas within a number"),
    ("render --target cpu --shape n,m --region :1,024", "commas within a number"),
    ("render --target cpu --shape 4x4", "cannot be an extent"),
    ("render --target cpu --shape 4,4 --strides 1", "one stride for each extent"),
    ("render --target cpu --shape 1,1,1,1,1,1,1,1,1", "the most is 8"),
    ("render --target cpu --shape 2147483648,2147483648", "2**63"),
    ("render --target cpu --shape 3 --strides 4611686018427387904", "2**63"),
    ("render --target cpu --name 2fast", "not an identifier"),
    ("render --target cuda --shape stream", "uses the name 'stream'"),
    ("render --template cuda/memset", "Use cuda/kernel"),
    ("render --target cuda --option blok=128", "Did you mean 'block'"),
    ("render --target cuda --option block=100", "128, 256"),
    ("render --target cpu --option thread_bytes=1;", "must be an integer"),
    ("render --target cpu --option thread_bytes=9223372036854775808", "64 signed bits"),
    ("render --target cuda --region 1:2,3:4", "more axes"),
    ("render --target cuda --region 1-2", "not a list of slices"),
    ("render --target cuda --region ::0", "cannot be part of a region"),
    ("render --target cuda --shape 8 --region 8", "outside axis 0"),
    ("render --target cuda --halo -1", "halo's width"),
    ("render --template cpu/loop --halo 1", "does not serve regions. Use cpu/openmp"),
    ("render --target cuda --option block", "NAME=VALUE"),
    ("render --target cuda --template-dir no/such/folder", "does not exist"),
]


@pytest.mark.parametrize(("command", "cause"), BAD_INPUT)
def test_bad_input_gets_one_message_and_spares_the_output(command, cause, cli, write):
    output = write("out.cpp", "precious")
    result = cli(*shlex.split(command), "-o", output)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
    assert [file.read_text() for file in output.parent.iterdir()] == ["precious"]


@pytest.mark.parametrize("output", ["missing/out.cpp", ".", "new/", "loop"])
def test_unwritable_output(output, cli, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    result = cli("render", "--target", "cpu", "-o", f"{tmp_path}/{output}")
    assert result.exit_code == 2
    assert f"cannot write {tmp_path / output}" in result.stderr
    assert (tmp_path / "loop").is_symlink()


@pytest.mark.parametrize("name", ["/dev/stdout", "link", "folder/1", "/dev/../dev/stdout"])
def test_standard_output_by_name_is_appended_to(name, write, tmp_path):
    log = write("log", "precious\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    (tmp_path / "folder").symlink_to("/dev/fd")
    with log.open("a") as stdout:
        command = [sys.executable, "-m", "fillgen", "render", "--target", "cpu", "-o", name]
        subprocess.run(command, stdout=stdout, cwd=tmp_path)
    assert log.read_text().startswith("precious\n// Generated")


def test_command_in_a_header_regenerates_that_header(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unrelated, header = write("fills.h", "precious"), write("include/fills.h", "")
    cli("render", "--target", "cpu", "--header", "include/fills.h")
    text = header.read_text()
    header.unlink()
    cli(*shlex.split(text.splitlines()[1])[2:])
    assert (unrelated.read_text(), header.read_text()) == ("precious", text)


def test_output_keeps_its_link_and_mode(cli, write):
    file = write("real.cpp", "old")
    file.chmod(0o640)
    (link := file.with_name("link.cpp")).symlink_to(file)
    assert cli("render", "--target", "cpu", "-o", link).exit_code == 0
    assert link.is_symlink()
    assert (file.read_text(), file.stat().st_mode & 0o777) == (cli("render", "--target", "cpu").stdout, 0o640)


@pytest.mark.parametrize("command", ["check", "bench"])
def test_missing_compiler(command, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = cli(command, "--target", "cpu")
    assert result.exit_code == 2
    assert "g++ is not on the PATH. Install g++" in result.stderr


def test_sloppy_typing_gives_the_same_source(cli):
    sloppy = cli("render", "--target", "CUDA", "--dtype", " FP16", "--shape", "(4, n,)", "--value", "+1.50")
    clean = cli("render", "--target", "cuda", "--dtype", "float16", "--shape", "4,n", "--value", "1.5")
    assert (sloppy.exit_code, sloppy.stdout) == (0, clean.stdout)


@pytest.mark.parametrize(
    ("words", "template"),
    [
        ("--target cpu", "cpu/openmp"),
        ("--target cpu --value 0", "cpu/openmp"),
        ("--target cpu --value 0 --shape 1000", "cpu/memset"),
        ("--target cpu --shape 4", "cpu/loop"),
        ("--target cpu --shape 4 --option vector_bytes=16", "cpu/openmp"),
        ("--target hip --value 0", "hip/kernel"),
    ],
)
def test_explain_names_the_choice_and_a_reason_for_each_other_template(words, template, cli):
    verdicts = dict(re.findall(r"^(\w+/\w+) +(.*)", cli("explain", *words.split()).stdout, re.MULTILINE))
    assert verdicts.pop(template).startswith("chosen")
    assert verdicts
    assert all(re.match(r"cannot: \w|can, but \w", verdict) for verdict in verdicts.values())


def test_list(cli):
    targets = json.loads(cli("list", "--json").stdout)["targets"]
    templates = {template["name"]: template for target in targets for template in target["templates"]}
    assert {"cpu/loop", "cpu/memset", "cpu/openmp", "cuda/kernel", "hip/memset"} <= templates.keys()
    assert "block" in [option["name"] for option in templates["hip/kernel"]["options"]]
    assert all(name in cli("list").stdout for name in templates)


@pytest.mark.parametrize("command", main.list_commands(None))
def test_help_has_examples(command, cli):
    assert re.search(rf"Examples:\n +fillgen {command}", cli(command, "--help").stdout)
