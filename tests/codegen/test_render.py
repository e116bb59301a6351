"""The promises about generated source, beyond the bytes that it writes."""

import ctypes
import mmap
import shlex
import subprocess
import sys

import numpy
import pytest

import fillgen
from fillgen import POINTER, Fill


@pytest.mark.parametrize(
    ("target", "spec", "signature"),
    [
        ("cpu", Fill(), "void fill(float* data, int64_t n, float value)"),
        ("cpu", Fill("bf16", "b,a,b", "s,a,1", 1), "void fill(void* data, int64_t b, int64_t a, int64_t s)"),
        ("cpu", Fill("f16", ()), "void fill(void* data, const void* value)"),
        ("cuda", Fill("f16", 4), "cudaError_t fill(__half* data, __half value, cudaStream_t stream)"),
        ("cuda", Fill("c64", 4), "cudaError_t fill(void* data, const void* value, cudaStream_t stream)"),
        (
            "hip",
            Fill("i32", 4, value=POINTER),
            "hipError_t fill(int32_t* data, const int32_t* value, hipStream_t stream)",
        ),
    ],
)
def test_entry_point(target, spec, signature):
    assert f'extern "C" {signature} {{' in fillgen.render(spec, target)


@pytest.mark.parametrize(
    "spec",
    [
        Fill(),
        Fill("bf16", "rows,cols", "-8,1", value="-inf", name="mask"),
        Fill(shape=(), bits=0x7FC00001),
        Fill("c128", value=complex(-0.0, 0.1)),
        Fill("bool", value=POINTER),
        Fill(shape="a,b", regions=[*fillgen.halo(2, 1), numpy.s_[-1, ::-2], numpy.s_[..., 5:1:-1]]),
        Fill(regions=[]),
    ],
)
def test_first_lines_regenerate_the_file(spec, cli):
    source = fillgen.render(spec, "cuda", options={"block": 128})
    assert cli(*shlex.split(source.splitlines()[1])[2:]).stdout == source


def test_folder_name_stays_inside_the_comment(tmp_path, load):
    folder = tmp_path / "new\nline ??" / "ends in \\"
    folder.mkdir(parents=True)
    source = fillgen.render(Fill(), "cpu", template_dirs=[folder])
    assert load(source).fill
    command = source.splitlines()[1].replace("//   fillgen", f"{shlex.quote(sys.executable)} -m fillgen")
    assert subprocess.check_output(["bash", "-c", command], text=True) == source


@pytest.mark.parametrize("pasted", [False, True])
def test_outputs_link_and_paste_together(pasted, load):
    specs = [Fill(value=1, name="ones"), Fill(value=2, name="twos"), Fill("f32", "n", "2", 3, name="threes")]
    sources = [fillgen.render(spec, "cpu") for spec in specs]
    library = load(*(["".join(sources)] if pasted else sources))
    array = numpy.zeros(6, "f4")
    for name, count in (("ones", 5), ("twos", 4), ("threes", 2)):
        getattr(library, name)(ctypes.c_void_p(array.ctypes.data), ctypes.c_int64(count))
    assert array.tolist() == [3, 2, 3, 2, 1, 0]


@pytest.mark.parametrize("template", ["cpu/loop", "cpu/memset", "cpu/openmp"])
def test_negative_extents_at_run_time_write_nothing(template, load):
    array = numpy.ones(8, "f4")
    fill = load(fillgen.render(Fill(shape="a,b", value=0), template=template)).fill
    fill(ctypes.c_void_p(array.ctypes.data), ctypes.c_int64(-2), ctypes.c_int64(-2))
    assert array.all()


@pytest.mark.parametrize("template", ["cpu/loop", "cpu/openmp"])
def test_fills_inside_a_parallel_region(template, load):
    caller = """extern "C" void rows(float* a) {
    #pragma omp parallel for num_threads(3)
    for (int i = 0; i < 3; ++i) fill(a + i * (int64_t{1} << 22), 1 << 22, i + 1); }"""
    array = numpy.zeros((3, 2**22), "f4")
    load(fillgen.render(Fill(), template=template) + caller).rows(ctypes.c_void_p(array.ctypes.data))
    assert (array == [[1], [2], [3]]).all()


@pytest.mark.parametrize("target", ["cpu", "cuda", "hip"])
def test_dense_fill_carries_no_strided_code(target):
    assert "stride" not in fillgen.render(Fill(shape="a,b,c"), target)


def test_render_imports_nothing_slow():
    program = "import sys, fillgen.cli.render; fillgen.render(fillgen.Fill(), 'cuda'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"dace", "jinja2", "ml_dtypes", "numpy"}.intersection(modules) == {"jinja2"}


@pytest.mark.parametrize("template", ["cpu/loop", "cpu/memset", "cpu/openmp"])
def test_known_offset_past_two_gibibytes(template, load):
    array = numpy.zeros(1_100_000_001, "u2")  # only the pages at its ends are ever touched
    fill = load(fillgen.render(Fill("f16", 2, -1_100_000_000, bits=0x0707), template=template)).fill
    fill(ctypes.c_void_p(array[-1:].ctypes.data))
    assert array[[0, 1, -2, -1]].tolist() == [0x707, 0, 0, 0x707]


@pytest.mark.parametrize(("dtype", "value"), [("uint8", 7), ("float32", 1.5), ("complex64", 1 + 2j)])
def test_pages_that_were_never_touched(dtype, value, load):
    pages = mmap.mmap(-1, 2**26, mmap.MAP_PRIVATE)
    view = numpy.frombuffer(pages, dtype, 2**26 // numpy.dtype(dtype).itemsize - 4099, offset=4004)
    load(fillgen.render(Fill(dtype, view.size, value=value), "cpu")).fill(ctypes.c_void_p(view.ctypes.data))
    assert (view == value).all()
    assert not any(pages[:4004] + pages[4004 + view.nbytes :])


def test_gpu_kernels_keep_their_arguments_out_of_local_memory(need, write):
    need("nvcc")
    specs = [Fill(shape="a,b,c,d", strides="e,f,g,h")]
    specs += [Fill(dtype, "a,b", where="mask[s,1]", name=f"fill_{dtype}") for dtype in ("uint8", "float64")]
    source = write("fill.cu", "".join(fillgen.render(spec, "cuda") for spec in specs))
    flags = ["-Xptxas=--warn-on-local-memory-usage,--warning-as-error", "-arch=sm_90", "-cubin"]
    assert subprocess.run(["nvcc", *flags, source], cwd=source.parent).returncode == 0
