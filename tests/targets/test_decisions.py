"""Which method a fill takes at which size. All give the right bytes, so no other test sees a change."""

import subprocess

import pytest

import fillgen
from fillgen import Fill

MIB = 2**20
# A processor with an L2 cache of 1 MiB and a last-level cache of 8 MiB, which notes what the fill does.
PROCESSOR = """
#include <cpuid.h>
#include <immintrin.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
bool is_amd, streamed, threaded, asked_for_pages;
int describe_cache(unsigned index, unsigned* a, unsigned* b, unsigned* c) {
  *a = index < 2 ? 3 | (index + 2) << 5 | 63 << 14 : 0, *b = 15 << 22 | 63, *c = index == 0 ? 1023 : 8191;
  return 1;
}
#define __get_cpuid_count(leaf, index, a, b, c, d) describe_cache(index, a, b, c)
#define __builtin_cpu_is(name) is_amd
#define _mm_stream_si128(at, vector) (streamed = true, _mm_store_si128(at, vector))
#define _mm512_stream_si512(at, vector) (streamed = true, _mm512_store_si512(at, vector))
#define omp_get_num_threads() (threaded = true, omp_get_num_threads())
#define madvise(...) (asked_for_pages = true)
"""
CPU_MAIN = """
int main(int, char** words) {
  is_amd = strstr(words[1], "amd");
  const int64_t bytes = atoll(words[2]), row = atoll(words[3]);
  uint8_t* const data = static_cast<uint8_t*>(malloc(2 * bytes));
  if (!strstr(words[1], "new")) memset(data, 1, 2 * bytes);
  const uint8_t value = strstr(words[1], "zero") ? 0 : 7;
  if (strstr(words[1], "colour")) colour(data, bytes / 3);
  else if (strstr(words[1], "triangle")) triangle(data, bytes / row, row, value);
  else row ? rows(data, bytes / row, row, row + 64, value) : dense(data, bytes, value);
  printf("%s %s %s", threaded ? "threads" : "", streamed ? "streaming" : "", asked_for_pages ? "pages" : "");
}
"""


@pytest.fixture(scope="module")
def cpu_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decisions")
    specs = [Fill("uint8", name="dense"), Fill("uint8", "a,b", "ld,1", name="rows")]
    specs += [Fill("uint8x3", value=(1, 2, 3), name="colour")]
    specs += [Fill("uint8", "a,b", where="tril(0)", name="triangle")]
    (folder / "main.cpp").write_text(
        PROCESSOR + "".join(fillgen.render(spec, "cpu") for spec in specs) + CPU_MAIN
    )
    subprocess.run(["g++", "-O1", "-fopenmp", "main.cpp"], cwd=folder, check=True)
    return folder / "a.out"


@pytest.mark.parametrize(
    ("situation", "size", "row", "methods"),
    [
        ("intel", 3 * MIB // 2 - 1, 0, ""),
        ("intel", 3 * MIB // 2, 0, "threads"),
        ("intel", 8 * MIB - 1, 0, "threads"),
        ("intel", 8 * MIB, 0, "threads streaming"),
        ("intel new", 64 * MIB, 0, "threads pages"),
        ("amd", 4 * MIB - 1, 0, ""),
        ("amd", 32 * MIB - 1, 0, "threads"),
        ("amd", 32 * MIB, 0, "threads streaming"),
        ("amd zero", 8 * MIB, 0, "threads"),
        ("amd zero", 8 * MIB + 1, 0, "threads streaming"),
        ("amd zero", 128 * MIB, 0, "threads"),
        ("intel", 8 * MIB, 1024, "threads streaming"),
        ("intel", 8 * MIB, 1023, "threads"),
        ("intel", 16 * MIB, 256, "threads streaming"),
        ("intel", 16 * MIB, 255, "threads"),
        ("intel colour", 4 * MIB - 1, 0, "threads"),
        ("intel colour", 4 * MIB + 2, 0, "threads streaming"),
        ("intel triangle", 4915 * 16, 16, ""),
        ("intel triangle", 4916 * 16, 16, "threads"),
    ],
)
def test_cpu(situation, size, row, methods, cpu_program):
    output = subprocess.check_output(
        [cpu_program, situation, str(size), str(row)], env={"OMP_NUM_THREADS": "2"}
    )
    assert output.decode().split() == methods.split()


GPU_MAIN = """
int main(int, char** words) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, 0);
  const int64_t row = atoll(words[2]), pitch = atoll(words[3]);
  void* const data = malloc(400 * pitch);
  if (words[1][0] == 'u') narrow((uint8_t*)data, 100, row, pitch, 7, stream);
  else wide((float*)data, 100, row, pitch, 7, stream);
  cudaStreamSynchronize(stream);
  puts(kernel_name);
}
"""


def test_gpu(need_build, tmp_path):
    build = need_build("cuda", "model")
    specs = [Fill(dtype, "a,b", "ld,1", name=name) for dtype, name in (("uint8", "narrow"), ("f32", "wide"))]
    source = "".join(fillgen.render(spec, "cuda", options={"cache_bytes": 20000}) for spec in specs)
    text = "const char* kernel_name;\n" + source.replace(
        "  wait_for_earlier_kernels();", "kernel_name = __func__;"
    )
    program = build.make(build.write(tmp_path / "main.cu", text + GPU_MAIN))
    kernels = {
        "float32 16 16": "dense_kernel",
        "float32 15 20": "short_rows_kernel",
        "float32 16 20": "long_rows_kernel",
        "uint8 127 200": "short_rows_kernel",
        "uint8 128 200": "long_rows_kernel",
        "uint8 63 201": "short_rows_kernel",
        "uint8 64 201": "long_rows_kernel",
    }
    ran = {
        case: subprocess.check_output([program, *case.split()], env=build.process_environment)
        for case in kernels
    }
    assert {case: name.decode().strip() for case, name in ran.items()} == kernels


@pytest.mark.parametrize("target", ["cpu", "cuda", "hip", "sycl"])
@pytest.mark.parametrize(
    "fields",
    [
        {"shape": (8, 8), "strides": (16, 1), "value": 1},
        {"shape": 1024},
        {"shape": (2, 2, 2, 2, 40), "strides": (999, 400, 150, 50, 1)},
        {"shape": (2,) * 8, "strides": [3**axis for axis in range(8)], "value": "pointer"},
        {"shape": (4, 40), "strides": (90, 1), "dtype": "uint8x3"},
        {"shape": 8, "regions": ["6:12"]},
        {"shape": 8, "regions": ["9:12"]},
        {"shape": (6, 6, 6), "regions": fillgen.halo(3, 1)},
    ],
    ids=str,
)
def test_small_known_fill_has_at_most_40_lines(target, fields):
    assert len(fillgen.render(Fill(**fields), target).splitlines()) <= 40


@pytest.mark.parametrize("target", ["ipu", "ascend"])
@pytest.mark.parametrize(("shape", "strides"), [(1024, None), ((8, 8), (16, 1)), ((2, 3, 9), (99, -20, 1))])
def test_small_constant_fill_for_an_ai_chip_has_at_most_40_lines(target, shape, strides):
    assert len(fillgen.render(Fill("float32", shape, strides, 1.5), target).splitlines()) <= 40


def test_known_fill_below_a_mebibyte_asks_the_machine_nothing():
    source = fillgen.render(Fill(shape=(64, 100), strides=(128, 1)), "cpu")
    assert not any(word in source for word in ("omp_", "cpuid", "stream", "rusage"))


def test_run_time_merge_finds_what_render_time_finds(load):
    spec = Fill(shape="a,b,c", strides="x,y,z")
    source = fillgen.render(spec, "cpu")
    caller = """
        using namespace NAMESPACE;
        extern "C" int rank() {
          View view = {nullptr, 4, 3, {{4, 8}, {2, 12}, {2, 32}}};
          return merge(view), view.rank;
        }
    """
    namespace = source.partition("namespace ")[2].split()[0]
    known = Fill(shape=(2, 2, 4), strides=(8, 3, 2)).layout
    assert load(source + caller.replace("NAMESPACE", namespace)).rank() == len(known.axes) == 2
