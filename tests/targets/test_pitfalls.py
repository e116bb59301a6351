"""Ways in which fills go wrong, each run through every template. The sweep of `check` has many more."""

import ctypes
import os
import re
import subprocess
import sys

import numpy
import pytest

import fillgen
from fillgen import Fill, FillError, check
from fillgen.check.case import Case
from fillgen.codegen.catalog import Catalog
from fillgen.codegen.choice import ask
from fillgen.spec.layout import dense_strides
from fillgen.spec.reference import Placement


def call(spec, bits, start=0, **sizes):
    """A call of `spec`, at `start` modulo 256, that must write these bits."""
    shape = [sizes.get(extent, extent) for extent in spec.shape]
    strides = [sizes.get(stride, stride) for stride in spec.strides or dense_strides(shape)]
    placement = Placement.around(shape, strides, spec.element.size, 256 + start, 256)
    return spec, sizes, placement, bits.to_bytes(spec.element.size, "little")


ONE_AND_TWO_J = 0x4000000000000000_3FF0000000000000
CALLS = [
    call(Fill("float32", value=-0.0, name="negative_zero"), 0x80000000, n=99),
    call(Fill("float64", value=float("inf"), name="infinite"), 0x7FF << 52, n=99),
    call(Fill("float64", value=float("nan"), name="not_a_number"), 0x7FF8 << 48, n=99),
    call(Fill("uint64", value=2**64 - 1, name="past_int64"), 2**64 - 1, n=99),
    call(Fill("float8_e4m3fn", value=464, name="rounds_to_448"), 0x7E, n=99),
    call(Fill("int32", value=0x12345678, name="wide_constant"), 0x12345678, n=99),
    # 1.5, 5 and 10 through one function. On a GPU, one call in two is captured and then replayed.
    *(call(Fill("float32", name="run_time"), bits, n=99) for bits in (0x3FC00000, 0x40A00000, 0x41200000)),
    call(Fill("complex128", value=1 + 2j, name="out_of_phase"), ONE_AND_TWO_J, start=8, n=99),
    *(call(Fill("uint8", name="misaligned"), 7, start=start, n=200) for start in range(1, 64)),
    call(Fill("float64", (4, 1), (2, 1), value=0, name="not_dense"), 0),
    call(Fill("float32", (5, 3), (1, 8), value=0, name="column_major"), 0),
    call(Fill("float32", (9, 126), (128, 1), value=0, name="tail_not_rounded_up"), 0),
    call(Fill("int8", "rows,3", "4,1", value=1, name="many_rows"), 1, rows=70_000),
    call(Fill("float32", (0,), value=0, name="no_elements"), 0),
    call(Fill("float32", "a,b", value=0, name="no_columns"), 0, a=3, b=0),
    *(call(Fill("bool", value=True, name="side_stream"), 1, n=n) for n in (99, 100)),
]


def run(calls, template, build):
    template = Catalog().template(template)
    offers = {spec: ask(template, spec, {}) for spec, *_ in calls}
    served = [spec for spec, offer in offers.items() if not offer.refusal]
    cases = [Case(served.index(spec), *rest) for spec, *rest in calls if spec in served]
    assert cases
    return check.run(check.Batch(template, [offers[spec] for spec in served], dict(enumerate(cases))), build)


@pytest.mark.parametrize(
    ("template", "build"),
    [
        *((f"cpu/{name}", "gcc") for name in ("loop", "memset", "openmp")),
        *((f"cuda/{name}", build) for name in ("kernel", "memset") for build in ("model", "gpu")),
        *((f"hip/{name}", "model") for name in ("kernel", "memset")),
        *((f"sycl/{name}", "dpcpp") for name in ("kernel", "memset")),
        ("cuda/group", "model"),
        ("ascend/tiled", "910B"),
        ("ipu/fill", "model"),
    ],
)
def test_known_traps(template, build, need_build):
    assert run(CALLS, template, need_build(template.partition("/")[0], build)) is None


@pytest.mark.parametrize(("template", "build"), [("cpu/openmp", "gcc"), ("cuda/kernel", "gpu")])
def test_elements_are_not_taken_for_bytes(template, build, need_build):
    gibibyte = call(Fill("float32", (2**28,), value=1.5), 0x3FC00000)
    assert run([gibibyte], template, need_build(template.partition("/")[0], build)) is None


def test_sycl_counts_past_31_bits(need_build):
    dense = call(Fill("int8", value=7, name="dense"), 7, n=2**31 + 5)
    assert run([dense], "sycl/kernel", need_build("sycl", "dpcpp")) is None


@pytest.mark.parametrize("template", ["cpu/memset", "cuda/memset", "hip/memset"])
@pytest.mark.parametrize("spec", [Fill("int32", value=0x12345678), Fill("float32"), Fill(value=-0.0)])
def test_memset_refuses_wide_values_and_names_a_template_that_can(template, spec):
    with pytest.raises(FillError, match=r"repeats one byte.*Use \w+/(openmp|kernel)"):
        fillgen.render(spec, template=template)


@pytest.mark.parametrize("template", ["cpu/loop", "cpu/openmp"])
@pytest.mark.parametrize("count", [1, 2, 9, 99])
def test_inlined_stores_do_not_read_back_stale(template, count, load):
    source = fillgen.render(Fill(shape=count, value=1.5), template=template)
    caller = 'extern "C" __attribute__((flatten)) float test(float* a) { a[0] = 7; fill(a); return a[0]; }'
    test = load(source.replace('extern "C" void', "static void") + caller).test
    test.restype = ctypes.c_float
    assert test((ctypes.c_float * count)()) == 1.5


def test_each_thread_first_touches_its_own_pages(write, tmp_path):
    program = write(
        "touch.cpp",
        fillgen.render(Fill(value=0), "cpu")
        + r"""
        #include <signal.h>
        #include <stdio.h>
        constexpr size_t kPages = 16384;
        char* pages;
        int owner[kPages];
        void on_fault(int, siginfo_t* info, void*) {
          const size_t page = (static_cast<char*>(info->si_addr) - pages) / 4096;
          owner[page] = omp_get_thread_num();
          mprotect(pages + page * 4096, 4096, PROT_READ | PROT_WRITE);
        }
        int main() {
          pages = (char*)mmap(nullptr, kPages * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          struct sigaction action = {};
          action.sa_sigaction = on_fault, action.sa_flags = SA_SIGINFO;
          sigaction(SIGSEGV, &action, nullptr);
          fill(reinterpret_cast<float*>(pages), kPages * 1024);
          for (int thread : owner) printf("%d\n", thread);
        }
        """,
    )
    subprocess.run(["g++", "-O2", "-fopenmp", program, "-o", tmp_path / "touch"], check=True)
    owners = subprocess.check_output(tmp_path / "touch", env={"OMP_NUM_THREADS": "4"}).split()
    assert list(map(int, owners)) == numpy.arange(4).repeat(4096).tolist()


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_output_does_not_depend_on_hash_order(target):
    command = [sys.executable, "-m", "fillgen", "render", "--target", target]
    command += ["--shape", "c,a,b", "--strides", "z,y,x", "--dtype", "f16"]
    outputs = {subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "123"}
    assert len(outputs) == 1


@pytest.mark.parametrize(
    "code",
    [
        "{{ [].__class__.__base__ }}",
        "{{ local.__globals__ }}",
        "{{ layout | attr('__class__') }}",
        "{{ dialect.update(api=1) }}",
        "{% include '../secret.txt' %}",
    ],
)
def test_template_cannot_run_python_or_leave_its_folders(code, write, tmp_path):
    write("secret.txt", "secret")
    write("dir/cpu/probe.j2", '{% extends "_base.j2" %}\n{% block fill %}' + code + "{% endblock %}")
    with pytest.raises(FillError, match=r"probe.j2:2: (templates cannot reach|no template folder has)"):
        fillgen.render(Fill(), template="cpu/probe", template_dirs=[tmp_path / "dir"])


@pytest.mark.parametrize(
    "name", ["x(){};", "int", "a b", "", "ünï", "_Exit", "a__b", "free", "sinf", "fopen64", "main", "NULL"]
)
def test_unusable_name_is_refused(name):
    with pytest.raises(FillError, match="cannot name the function"):
        Fill(name=name)


def test_names_do_not_depend_on_what_the_interpreter_exports():
    assert Fill(name="PyList_New").name == "PyList_New"


@pytest.mark.parametrize(
    ("template", "build"),
    [("cpu/loop", "gcc"), ("cpu/memset", "gcc"), ("cpu/openmp", "gcc"), ("cuda/kernel", "compiler")],
)
def test_names_that_the_template_uses_are_refused_or_work(template, build, need_build, tmp_path):
    def render(**fields):
        spec = {"dtype": "int8", "shape": "rows,cols", "strides": "ld,1"} | fields
        return fillgen.render(Fill(**spec), template=template)

    build = need_build(template.partition("/")[0], build)
    code = re.sub(r'//.*|#.*|".*?"', "", render())
    sources = []
    for index, word in enumerate(sorted(set(re.findall(r"\b[A-Za-z_]\w*", code)))):
        for fields in ({"name": word}, {"name": f"as_extent{index}", "shape": f"{word},cols"}):
            try:
                sources.append(render(**fields))
            except FillError as error:
                assert word in str(error)
    assert len(sources) > 10
    source = build.write(
        tmp_path / f"names{build.target.settings.suffix}", "".join(sources) + "int main() {}\n"
    )
    assert build.make(source).exists()


@pytest.mark.parametrize("strides", ["1,1", "3,1", "300,1"])
def test_early_launch_keeps_stream_order(strides, need_build, tmp_path):
    """The kernel before the fill lets it start at once, and only later writes the data and the value."""
    build = need_build("cuda", "gpu")
    spec = Fill("int32", (2, 200 if strides == "300,1" else 2), strides, fillgen.POINTER)
    program = """
        __global__ void slow(int* data) {
        #if __CUDA_ARCH__ >= 900
          cudaTriggerProgrammaticLaunchCompletion();
        #endif
          for (const long long start = clock64(); clock64() - start < 20000000;) continue;
          data[0] = 1, data[999] = 7;
        }
        int main() {
          int *data, first = 0;
          cudaStream_t stream;
          if (cudaMalloc(&data, 4000) || cudaStreamCreate(&stream)) return 1;
          for (int round = 0; round < 3; ++round) {
            cudaMemsetAsync(data, 0, 4000, stream);
            slow<<<1, 1, 0, stream>>>(data);
            if (fill(data, data + 999, stream) || cudaMemcpy(&first, data, 4, cudaMemcpyDefault)) return 1;
            if (first != 7) return 2;
          }
        }
    """
    source = build.write(tmp_path / "order.cu", fillgen.render(spec, "cuda") + program)
    assert subprocess.run(build.make(source)).returncode == 0
