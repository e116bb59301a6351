"""Five small real programs. Run as a script, it times each with fillgen off and on: [cpu|gpu]."""

import itertools
import runpy
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import dace
import numpy
from dace.codegen.compiler import load_precompiled_sdfg
from dace.transformation.auto.auto_optimize import auto_optimize

import fillgen.dace

EXAMPLES = Path(__file__).parents[2] / "examples" / "dace"
N = dace.symbol("N")


def histogram(keys: dace.int32[N, N]):
    counts = numpy.zeros((N * N,), numpy.int32)
    for i, j in dace.map[0:N, 0:N]:
        counts[keys[i, j]] += 1
    return counts


def product_into_zeros(left: dace.float32[N, 4], right: dace.float32[4, N]):
    result = numpy.zeros((N, N), numpy.float32)
    for i, j in dace.map[0:N, 0:N]:
        for k in range(4):
            result[i, j] += left[i, k] * right[k, j]
    return result


def padded_convolution(image: dace.float32[N, N]):
    padded = numpy.zeros((N + 2, N + 2), numpy.float32)
    padded[1:-1, 1:-1] = image
    gain = numpy.full((N, N), 0.25, numpy.float32)  # DaCe can fuse this one away
    return gain * (padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:])


PROGRAMS = {
    **{
        name: runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="example")[name]
        for name in ("jacobi", "masked_softmax")
    },
    **{function.__name__: function for function in (histogram, product_into_zeros, padded_convolution)},
}


def build(name, enabled, optimize, device):
    with (fillgen.dace.enable if enabled else fillgen.dace.disable)():
        sdfg = dace.program(PROGRAMS[name]).to_sdfg()
        sdfg.name = f"{name}_{int(enabled)}{int(optimize)}"
        if optimize:
            auto_optimize(sdfg, dace.DeviceType.CPU if device == "cpu" else dace.DeviceType.GPU)
        elif device != "cpu":
            sdfg.apply_gpu_transformations()
    return sdfg


def arguments(name, size):
    random = numpy.random.default_rng(0)

    def floats(*shape):
        return random.random(shape, numpy.float32)

    make = {
        "jacobi": lambda: {"source": floats(size, size)},
        "masked_softmax": lambda: {"scores": floats(size, size // 2), "K": size // 2},
        "histogram": lambda: {"keys": random.integers(0, size * size, (size, size), numpy.int32)},
        "product_into_zeros": lambda: {"left": floats(size, 4), "right": floats(4, size)},
        "padded_convolution": lambda: {"image": floats(size, size)},
    }
    return {**make[name](), "N": size}


def medians(programs, inputs):
    """Seconds for one call of each compiled program, in turn, without Python's handling of arguments."""
    calls = [program.construct_arguments(**inputs) for program in programs]
    samples = [[] for _ in programs]
    deadline = time.perf_counter() + 0.5
    while len(samples[0]) < 9 or time.perf_counter() < deadline:
        for program, call, taken in zip(programs, calls, samples, strict=True):
            start = time.perf_counter()
            program.fast_call(*call)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in samples]


def compiled(job):
    """The folder of a built program. Builds run in other processes, side by side."""
    folder, *arguments = job
    sdfg = build(*arguments)
    sdfg.name, sdfg.build_folder = f"{sdfg.name}_{folder.name}", str(folder)
    sdfg.compile(return_program_handle=False)
    return folder


if __name__ == "__main__":
    # A second build without fillgen is the control: it shows how far equal programs differ.
    cases = list(itertools.product(sys.argv[2:] or PROGRAMS, (False, True)))
    with tempfile.TemporaryDirectory() as root, ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        builds = [
            (name, on, optimize, sys.argv[1]) for name, optimize in cases for on in (False, False, True)
        ]
        folders = iter(
            list(pool.map(compiled, [(Path(root, str(at)), *each) for at, each in enumerate(builds)]))
        )
        for name, optimize in cases:
            three = [load_precompiled_sdfg(str(folder)) for folder in itertools.islice(folders, 3)]
            for size in (16, 256, 4096):
                off, control, on = medians(three, arguments(name, size))
                mode = "auto_optimize" if optimize else "plain"
                times = f"off {off * 1e6:9.1f} us  on {on * 1e6:9.1f} us"
                print(
                    f"{name:20} {mode:14} N={size:<5} {times}  {off / on:.2f}x  control {off / control:.2f}x"
                )
                for program in three:
                    program.finalize()  # its persistent arrays have the old size
