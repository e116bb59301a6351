import subprocess

import pytest

VIEW = ["--dtype", "f16", "--shape", "rows,cols", "--strides", "ld,1"]


def self_test(cli, build, words, folder, edit=("", "")):
    options = [word for name, value in build.options.items() for word in ("--option", f"{name}={value}")]
    source = cli("render", "--self-test", *options, *words).stdout
    assert edit[0] in source
    program = build.make(build.write(folder / f"test{build.target.settings.suffix}", source.replace(*edit)))
    return source, subprocess.run(program, capture_output=True, text=True, env=build.process_environment)


@pytest.mark.parametrize(
    ("template", "build", "words", "build_line"),
    [
        ("ascend/tiled", "910B", VIEW, "bisheng FILE.asc -o self_test --npu-arch=dav-2201"),
        ("ascend/tiled", "A3", ["--dtype", "c128", "--value", "pointer"], "dav-2201"),
        ("ascend/tiled", "310P", VIEW, "dav-2002"),
        ("ascend/tiled", "950", ["--dtype", "bool", "--value", "1"], "dav-3510"),
        ("ascend/memset", "910B", [], "dav-2201"),
        ("ipu/fill", "model", VIEW, "-lpoplar -lpopops -lpoputil"),
        ("ipu/compute_set", "model", ["--value", "nan", "--shape", "9,7"], "-lpoplar"),
        ("cuda/kernel", "model", VIEW, "nvcc -arch=native FILE.cu -o self_test"),
        ("cpu/openmp", "gcc", ["--shape", "()"], "g++ -O2 -fopenmp"),
    ],
)
def test_self_test_passes(template, build, words, build_line, cli, need_build, tmp_path):
    build = need_build(template.partition("/")[0], build)
    source, result = self_test(cli, build, ["--template", template, *words], tmp_path)
    assert build_line in source.splitlines()[1]
    assert (result.returncode, result.stdout.count("passed")) == (0, 3)


def test_self_test_notices_a_wrong_fill(cli, need_build, tmp_path):
    words = ["--target", "ascend", "--value", "1.5"]
    _, result = self_test(
        cli, need_build("ascend", "910B"), words, tmp_path, ("= 0x3fc00000", "= 0x3fc00001")
    )
    assert (result.returncode, result.stdout.count("FAILED")) == (1, 3)
