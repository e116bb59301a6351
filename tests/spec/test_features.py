"""Lanes, selections, named bounds and many arrays in a spec. `fillgen check` runs the code for them."""

import ctypes
import shlex
import subprocess

import numpy
import pytest

import fillgen
from fillgen import Fill, FillError


@pytest.mark.parametrize(
    ("fields", "name", "pattern"),
    [
        ({"dtype": "UInt8 x 3", "value": "10, 20,30"}, "uint8x3", "0a141e"),
        ({"dtype": "f16x2", "value": 1}, "float16x2", "003c003c"),
        ({"dtype": numpy.dtype(("i2", 2)), "value": numpy.array([1, -1])}, "int16x2", "0100ffff"),
        ({"dtype": "bytes3", "value": b"abc"}, "bytes3", "616263"),
        ({"dtype": numpy.dtype("S2"), "bits": 0x0102}, "bytes2", "0201"),
        ({"dtype": "e4m3fnuz", "value": 1}, "float8_e4m3fnuz", "40"),
        ({"dtype": "e8m0", "value": 0.5}, "float8_e8m0fnu", "7e"),
        ({"dtype": "float4_e2m1fn_x2", "value": "1,-6"}, "float4_e2m1fn_x2", "f2"),
        ({"dtype": "complex32", "value": "1-2j"}, "complex32", "003c00c0"),
        ({"dtype": "bcomplex32", "value": "1-2j"}, "bcomplex32", "803f00c0"),
        ({"dtype": "float8_e5m3fnu", "value": 114688}, "float8_e5m3fnu", "fe"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_elements(fields, name, pattern):
    spec = Fill(**fields)
    assert (spec.dtype, spec.pattern.hex()) == (name, pattern)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--dtype uint8x3 --value 1,2", "3 lanes, but the value has 2"),
        ("--dtype uint8x3 --value 1,2,300", "0 to 255"),
        ("--dtype bytes4097", "1 to 4096"),
        ("--dtype float64x513", "4104 bytes"),
        ("--dtype uint8x0", "1 to 4096"),
        ("--dtype complex16", "unknown type 'complex16'"),
        ("--dtype floatx3", "ambiguous"),
        ("--dtype bytes4096 --bits -1", "2**32768-1"),
        ("--where tirl", "Did you mean 'tril'"),
        ("--where 'mask[1,1]'", "a stride for each axis, so 1 and not 2"),
        ("--where 'at(1,2,3)'", "at does not take these arguments"),
        ("--where triu", "at least two axes"),
        ("--where 'at(ids,axis=1)'", "the axis is 1"),
        ("--where 'at(ids,step=1)'", "step"),
        ("--where 'at(float32(ids))'", "are integers"),
        ("--where 'at([8])' --shape 8", "outside axis 0"),
        ("--where 'at(n)'", "two of the function's arguments"),
        ("--where 'at(int)'", "keyword"),
        ("--where 'between([1,2])'", "a bound of between"),
        ("--where 'between(__import__(\"os\").x)'", "made of integers"),
        ("--where 'between(stream)' --target cuda", "uses the name 'stream'"),
        (f"--where {'(' * 5000}", "cannot read"),
        ("--where mask --halo 1", "one selection"),
        ("--halo a,b", "2 widths, but 1 axes"),
        ("--region 'k+1:'", "integers or names"),
        ("--region '::k'", "cannot be part of a region"),
        ("--many --shape arrays", "two of the function's arguments"),
        ("--where mask --self-test", "does not cover"),
        ("--where mask --target ascend", "does not serve masks"),
        ("--dtype uint8x3 --target ascend", "1, 2, 4, 8 or 16 bytes"),
        ("--dtype uint8x3 --target ipu", "does not serve the type uint8x3"),
    ],
    ids=lambda each: each[:40],
)
def test_refusals(words, cause, cli):
    result = cli("render", "--target", "cpu", *shlex.split(words))
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr, result.stderr


@pytest.mark.parametrize(
    "words",
    [
        "--dtype f32x2 --value -0.0,nan",
        "--dtype complex32 --value 1+2j",
        "--dtype bcomplex32 --value 0.1-infj",
        "--where ' MASK[0, 1] '",
        "--where 'At([3, -1], Axis=-1)'",
        "--where 'at(uint16(ids[2]))'",
        "--where between --many",
        "--where 'between(stop=int32(ends[...]))'",
        "--where 'tril(-2)'",
        "--halo 1,w --region 'k : -m, 2'",
    ],
)
def test_own_command_regenerates_the_output(words, cli):
    source = cli("render", "--target", "cuda", "--shape", "a,b", *shlex.split(words)).stdout
    assert cli(*shlex.split(source.splitlines()[1])[2:]).stdout == source


def test_python_text_and_spec_files_agree(cli, write):
    spec = Fill("uint8x3", "a,b", value=(1, 2, 3), where=fillgen.between("starts[...]", "stop"), many=True)
    assert spec == Fill("uint8x3", "a,b", value="1,2,3", where="between(starts[...], stop)", many=True)
    text = 'dtype = "uint8x3"\nshape = "a,b"\nvalue = [1, 2, 3]\n'
    text += 'where = "between(starts[...], stop)"\nmany = true'
    source = cli("render", "--target", "cpu", "--spec", write("fills.toml", f"[[fill]]\n{text}")).stdout
    assert source.splitlines()[2:] == fillgen.render(spec, "cpu").splitlines()[2:]


def test_halo_of_a_width_that_run_time_gives(load):
    fill = load(fillgen.render(Fill("uint8", value=1, regions=fillgen.halo(1, "w")), "cpu")).fill
    for width, expected in {-1: "00000", 0: "00000", 2: "11011", 9: "11111"}.items():
        fill(data := ctypes.create_string_buffer(5), ctypes.c_int64(5), ctypes.c_int64(width))
        assert "".join(map(str, data.raw)) == expected


def test_c_calls_a_fill_of_many_arrays(cli, write, tmp_path):
    cli(
        "render",
        "--target",
        "cpu",
        "--many",
        "--where",
        "at(ids)",
        "-o",
        tmp_path / "f.cpp",
        "--header",
        tmp_path / "f.h",
    )
    main = """
        #include "f.h"
        int main(void) {
          float a[3] = {0}, b[2] = {0};
          fill((fill_array[]){{a, 3}, {b, 2}}, 2, 4, (int64_t[]){2, -2}, 2);
          return !(a[0] == 0 && a[1] == 4 && a[2] == 4 && b[0] == 4 && b[1] == 0);
        }
    """
    subprocess.run(["gcc", "-fopenmp", write("main.c", main), "f.cpp"], cwd=tmp_path, check=True)
    subprocess.run(tmp_path / "a.out", check=True)


@pytest.mark.parametrize(
    "fields", [{"dtype": "e8m0"}, {"regions": ["k:"]}, {"where": "mask"}, {"many": True}], ids=str
)
def test_template_that_says_nothing_is_offered_nothing_new(fields, write, tmp_path):
    write("cpu/openmp.j2", '{% extends "cpu/openmp.j2" %}')
    with pytest.raises(FillError, match="does not serve"):
        fillgen.render(Fill(**fields), template="cpu/openmp", template_dirs=tmp_path)
    assert "fill" in fillgen.render(Fill(**fields), "cpu", template_dirs=tmp_path)
