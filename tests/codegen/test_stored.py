"""What users stored with an earlier release still works. Never edit the files, which that release made."""

import ctypes
import re
from pathlib import Path

import dace
import numpy
import pytest

STORED = Path(__file__).with_name("stored") / "format_1"
VENDOR = ["--template-dir", STORED / "vendor"]


def test_spec_file(cli, load):
    library = load(cli("render", "--target", "cpu", "--spec", STORED / "fills.toml").stdout)

    def called(name, array, *rest):
        arguments = [ctypes.c_int64(each) if isinstance(each, int) else each for each in rest]
        getattr(library, name)(ctypes.c_void_p(array.ctypes.data), *arguments)
        return array.tolist()

    assert called("masked", numpy.zeros((2, 3), "u2"), 2, 2, 3) == [[0xFF80, 0xFF80, 0]] * 2
    nan = 0x7FC00001
    assert called("payload", numpy.zeros((6, 8), "u4")) == [
        *[[nan] * 8] * 2,
        *[[0] * 8] * 3,
        [0, 0, *[nan] * 6],
    ]
    seven = ctypes.byref(ctypes.c_int16(7))
    assert called("border", numpy.zeros((3, 3), "i2"), 3, 3, seven) == [[7, 7, 7], [7, 0, 7], [7, 7, 7]]
    assert called("clear", numpy.zeros(3, "i4"), 2) == [0x01010101, 0x01010101, 0]


@pytest.mark.parametrize(
    ("template", "blocks"),
    [
        (
            "cpu/openmp",
            "interface_includes includes helpers run policy streaming "
            "declarations comment attributes signature body fill",
        ),
        ("cuda/kernel", "pattern launch dense strided"),
    ],
)
def test_each_overridden_block_shows(template, blocks, cli):
    source = cli("render", *VENDOR, "--template", template, "--shape", "a,b", "--strides", "s,1").stdout
    assert set(re.findall(r"acme (\w+)", source)) == set(blocks.split())


@pytest.mark.parametrize(
    ("template", "build", "cases"),
    [
        ("acme/boxes", "host", []),
        ("acme/bytes", "host", []),
        ("acme_gpu/fast", "model", []),
        ("cpu/openmp", "gcc", ["--case", 5000]),
        ("cuda/kernel", "model", ["--case", 5000]),
    ],
)
def test_vendor_folder(template, build, cases, cli):
    result = cli("check", *VENDOR, "--template", template, "--build", build, *cases)
    assert "1 passed, 0 failed" in result.stdout, result.output


def test_saved_sdfg(tmp_path):
    sdfg = dace.SDFG.from_file(STORED / "program.sdfg")
    sdfg.build_folder = str(tmp_path)
    sdfg.simplify()
    choices = [(n.implementation, n.options) for n, _ in sdfg.all_nodes_recursive() if hasattr(n, "options")]
    assert (len(choices), choices.count(("cpu/openmp", {"vector_bytes": "16"}))) == (4, 1)
    A, B = numpy.ones((3, 3), "f4"), numpy.ones(3, "i4")
    assert (sdfg(A=A, B=B, x=5, N=3).tolist(), B.tolist()) == ([6] * 3, [5] * 3)
    assert A.tobytes() == numpy.array([[4, 4, 4], [1, -0.0, -0.0], [1, -0.0, -0.0]], "f4").tobytes()
