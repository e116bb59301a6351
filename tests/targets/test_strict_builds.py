"""Generated code under strict warnings, in C programs, under sanitizers and filters, and in NVRTC."""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import fillgen
from fillgen import Fill, FillError

STRICT = "-Wall -Wextra -Wconversion -Wsign-conversion -Wmissing-declarations -Wshadow -Werror"
FORMS = [
    {},
    {"value": "pointer"},
    {"shape": 0},
    {"shape": 300, "value": 1},
    {"shape": (8, 8), "strides": (16, 1)},
    {"shape": (700, 3), "strides": (4, 1), "value": 0},
    {"shape": "1,n", "strides": "unused,-1"},
    {"shape": "rows,cols", "strides": "ld,1"},
    {"shape": "a,b,c", "strides": "x,y,z"},
    {"shape": "a,b", "regions": fillgen.halo(2, 1)},
    {"shape": (5, 5), "regions": fillgen.halo(2, 1)},
]
FEATURES = [
    {"dtype": "bytes300"},
    {"dtype": "uint8x3", "where": "mask", "value": "pointer"},
    {"dtype": "float16", "shape": "a,b", "where": "mask[s,1]"},
    {"shape": "a,b", "where": "at(int32(ids))"},
    {"shape": "a,b", "where": "at([1,2],axis=1)", "value": 0},
    {"shape": "a,b", "where": "between(start,stops[...])", "many": True},
    {"shape": (4, 4), "where": "tril(k)"},
    {"shape": "a,b", "regions": fillgen.halo(2, "w"), "many": True},
]


def many_fills(templates, types=("uint8", "int16", "float32", "uint64", "complex64", "complex128")):
    sources = []
    for template in templates:
        typed = [
            {"dtype": dtype, **form} for turn, form in enumerate(FORMS) for dtype in types[turn % 2 :: 2]
        ]
        for fields in FEATURES if template.endswith("general") else typed + FEATURES:
            try:
                sources.append(fillgen.render(Fill(name=f"f{len(sources)}", **fields), template=template))
            except FillError as error:
                assert "cannot serve" in str(error)
    return "".join(sources)


CPU, CUDA = "cpu/loop cpu/memset cpu/openmp cpu/general", "cuda/kernel cuda/memset cuda/general"
READ = f"-fsyntax-only -isystem. {STRICT}"  # a host model stands in for the SDK's headers
COMMANDS = {
    "cpu/gcc": (CPU, f"g++ -fopenmp {READ}"),
    "cpu/clang": (CPU, f"clang++ -fopenmp -Wmissing-prototypes {READ}"),
    "cpu/aarch64": (CPU, f"aarch64-linux-gnu-g++ -std=c++11 {READ}"),
    "cuda/compiler": (CUDA, f"nvcc -arch=sm_90 -c -Xcompiler={STRICT.replace(' ', ',')}"),
    # nvcc's own front end has none of these warnings, so a host compiler reads the kernels too.
    "cuda/model": ("cuda/kernel cuda/group cuda/general", f"g++ -xc++ -Wno-unknown-pragmas {READ}"),
    "hip/compiler": (
        "hip/kernel hip/memset hip/general",
        f"hipcc --offload-arch=gfx90a -Qunused-arguments {READ}",
    ),
    "sycl/dpcpp": ("sycl/kernel sycl/memset sycl/general", f"icpx -fsycl {READ}"),
    "ascend/910B": ("ascend/tiled ascend/memset", f"g++ -xc++ -D__NPU_ARCH__=2201 {READ}"),
    "ipu/model": ("ipu/fill ipu/compute_set", f"g++ {READ}"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_strict_warnings(name, need_build, tmp_path):
    (templates, command), build = COMMANDS[name], need_build(*name.split("/"))
    source = build.write(tmp_path / f"fills{build.target.settings.suffix}", many_fills(templates.split()))
    (tmp_path / "apart").mkdir()  # from the model's headers, which then count as the system's
    source = source.rename(tmp_path / "apart" / source.name)
    subprocess.run([*command.split(), source], cwd=tmp_path, env=build.process_environment, check=True)


def test_every_cpu_fill_links_without_the_cpp_library(write, tmp_path):
    """Unoptimized code is the harder case, since it keeps exception handlers that nothing can reach."""
    sources = [
        write("main.c", "int main(void) {}"),
        write("fills.cpp", many_fills(CPU.split(), ("uint8", "complex128"))),
    ]
    subprocess.run(["gcc", "-fopenmp", *sources], cwd=tmp_path, check=True)


MAIN = """
    #include <stdint.h>
    #include <stdlib.h>
    void dense(float*, int64_t, float), rows(float*, int64_t, int64_t, int64_t, float);
    PREPARE
    int main(void) {
      prepare();
      for (int64_t count = 8192; count <= 8192 << 10; count *= 32) {
        float *const a = malloc(4 * count), *const b = malloc(4 * count);
        dense(a, count, 1), rows(b, count / 8192, 8191, 8192, 1);
        for (int64_t i = 0; i < count; ++i) if (a[i] != 1 || (i % 8192 < 8191 && b[i] != 1)) return 1;
      }
    }
"""
# systemd's @system-service allows these calls, beside those that any threaded program makes.
FILTER = """
    #include <seccomp.h>
    static void prepare(void) {
      const char* const allowed[] = {"getrusage", "madvise", "mmap", "munmap", "mprotect", "brk",
          "clone", "clone3", "futex", "rseq", "set_robust_list", "rt_sigprocmask", "rt_sigaction",
          "getrandom", "sched_yield", "exit", "exit_group"};
      const scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
      for (unsigned i = 0; i < sizeof allowed / sizeof *allowed; ++i) {
        seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(allowed[i]), 0);
      }
      if (seccomp_load(filter) != 0) exit(2);
    }
"""


@pytest.mark.parametrize(
    ("compilers", "flags", "prepare"),
    [
        ("g++ gcc", "-O0 -fopenmp", ""),
        ("g++ gcc", "-O2 -fopenmp", ""),
        ("g++ gcc", "-O2 -fopenmp -lseccomp", FILTER),
        ("clang++ clang", "-O1 -fsanitize=memory -Qunused-arguments", ""),
    ],
    ids=["unoptimized", "optimized", "system-call filter", "MemorySanitizer"],
)
def test_c_program(compilers, flags, prepare, need, write, tmp_path):
    cxx, cc = compilers.split()
    need(cxx)
    specs = [Fill(name="dense"), Fill(shape="rows,cols", strides="ld,1", name="rows")]
    source = write("fills.cpp", "".join(fillgen.render(spec, "cpu") for spec in specs))
    main = write("main.c", MAIN.replace("PREPARE", prepare or "static void prepare(void) {}"))
    subprocess.run([cxx, "-c", source, *flags.split()], cwd=tmp_path, check=True)
    subprocess.run([cc, main, "fills.o", *flags.split()], cwd=tmp_path, check=True)
    subprocess.run(tmp_path / "a.out", check=True)


def device_functions():
    """A group fill and fragments, with a kernel that calls them."""
    tf32 = {"use": "matrix_a", "tile": "16x16x8"}
    sources = [
        fillgen.render(Fill("f16", "rows,cols", "ld,1", value=1.5, name="tile"), template="cuda/group"),
        fillgen.render(Fill("c128", name="run"), template="cuda/group"),
        fillgen.render(Fill("f32", value=2, name="sums"), template="cuda/wmma"),
        fillgen.render(Fill("f32", name="operand"), template="cuda/wmma", options=tf32),
    ]
    kernel = """
        #include <cooperative_groups.h>
        extern "C" __global__ void user(__half* data, float* result) {
          tile(cooperative_groups::this_thread_block(), data, 5, 37, 40);
          sums_fragment fragment;
          sums(fragment);
          nvcuda::wmma::store_matrix_sync(result, fragment, 16, nvcuda::wmma::mem_row_major);
        }
    """
    return "".join(sources) + kernel


def test_device_functions_compile_with_nvrtc(need, need_module):
    need("nvcc")
    log = subprocess.run(["nvcc", "--dryrun", "-c", "any.cu"], capture_output=True, text=True).stderr
    includes = Path(log.partition('INCLUDES="-I')[2].partition('"')[0])
    nvrtc = ctypes.CDLL(need_module("cuda.pathfinder").load_nvidia_dynamic_lib("nvrtc").abs_path)
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), device_functions().encode(), b"user.cu", 0, None, None)
    options = [b"-arch=sm_80", *(b"-I" + os.fsencode(folder) for folder in (includes, includes / "cccl"))]
    status = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    nvrtc.nvrtcGetProgramLog(program, message := ctypes.create_string_buffer(2**20))
    assert status == 0, message.value.decode()


def test_cupy_raw_kernel_on_a_gpu(need_build, need_module):
    need_build("cuda", "gpu")
    cupy = need_module("cupy")
    data, result = cupy.zeros((6, 40), "f2"), cupy.zeros(256, "f4")
    headers = (
        Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    )  # CuPy's own may lack those of mma.h
    cupy.RawKernel(device_functions(), "user", (f"-I{headers}",))((1,), (32,), (data, result))
    assert data.tolist() == [*[[1.5] * 37 + [0] * 3] * 5, [0] * 40]
    assert (result == 2).all()
