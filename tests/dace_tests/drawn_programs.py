"""Small DaCe programs drawn from a seed. Run as a script, it checks many: FIRST_SEED LAST_SEED."""

import contextlib
import random
import runpy
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import dace
import numpy
from dace.transformation.auto.auto_optimize import auto_optimize
from dace.transformation.dataflow import MapFusionVertical

import fillgen.dace

TYPES = ["float32", "float64", "int32", "int64", "int16", "uint8"]
SIZE = 37
GUARD = 8 * SIZE * SIZE  # wide enough to catch an array of bytes that is written as float64
PIPELINES = {
    "plain": lambda sdfg: None,
    "simplify": lambda sdfg: sdfg.simplify(),
    "fusion": lambda sdfg: (
        sdfg.simplify(),
        sdfg.apply_transformations_repeated(MapFusionVertical),
        sdfg.simplify(),
    ),
    "auto_optimize": lambda sdfg: auto_optimize(sdfg, dace.DeviceType.CPU),
}

# Each hole is drawn anew, but for {name}, {array} and its {own} type, which hold for a whole statement.
# Values are small and not negative, so that every conversion is defined and every sum is exact.
STATEMENTS = [
    "{array}[{cut}, {cut}] = {value}",
    "{array}[{place}, {cut}] = {value}",
    "{array}[:] = {value}",
    "{array}.fill({number})",
    "{array}[{cut}, {cut}].fill({number})",
    "{array}[{place}, :] = {vector}",
    "{array}[:, {place}] = {vector}",
    "{array}[:] = numpy.full((N, N), {value}, numpy.{type})",
    "{array}[:] = numpy.{constant}_like({other}, numpy.{type})",
    "{array}[{place}, :] = {array}[0, :] * numpy.full(N, 2, numpy.{own}) + numpy.ones(N, numpy.{own})",
    "{name} = numpy.zeros(N, numpy.{own})\n{name}[{cut}] = {value}\n{array}[{place}, :] = {name}",
    "{name} = numpy.{constant}(N, numpy.{own}){storage}\n{array}[{place}, :] = {name} + {name}",
    "{name} = numpy.reshape({array}, (N * N,))\n{name}[{cut}] = {value}",
    "for {name} in range(1, N, 3):\n    {array}[{name}, :] = {vector}",
    "for {name} in range(2):\n    {array}[{name}, {cut}] = {name} + {number}",
    "for {name} in dace.map[1:N]:\n    {array}[{name}, :] = {vector}",
    "for {name} in dace.map[0:N:2]:\n    {array}[{name}, {cut}] = {value}",
    "for {name}, {name}j in dace.map[1:N, 0:N - 1]:\n    A[{name}, {name}j] = {value}\n"
    "    B[{name}j, {name}] = {value}",
    "A[{place}, :] = made(K=N)",
    "cleared({array}[1:, :])",
    "{array}[{place}, :] = numpy.sum(numpy.ones((N, 3), numpy.{own}), axis=1)",
    "{array}[:] = numpy.ones((N, 2), numpy.{own}) @ numpy.full((2, N), 2, numpy.{own})",
]
CHOICES = {
    "cut": [":", ":", "1:-1", "2:", ":5", "::2", "1::3", "N - 3:"],
    "place": ["0", "2", "N - 1"],
    "number": ["0", "1", "7", "2.5", "0.1", "x", "k"],
    "value": ["{number}", "{number}", "N", "2 * N + 1", "x * 2", "k + 1", "1.0 / N", "V[1]"],
    "vector": [
        "numpy.{constant}(N)",
        "numpy.{constant}(N, numpy.{type})",
        "numpy.full(N, {number})",
        "numpy.full(N, {value}, numpy.{type})",
    ],
    "constant": ["zeros", "ones"],
    "other": ["A", "B"],
    "type": ["{own}", "{own}", "{own}", *TYPES],
    "storage": ["", *(f" @ dace.StorageType.{name}" for name in ("CPU_Heap", "CPU_ThreadLocal", "Register"))],
}
MODULE = """
N, K = sizes

@program
def made():
    return numpy.full(K, 3, numpy.{0})

@program
def cleared(part):
    part[:, 1:] = 4

@program
def drawn(A: dace.{0}[N, N], B: dace.{1}[N, N], V: dace.float32[2], x: dace.float64, k: dace.int32):
    {body}
"""


class Holes(dict):
    def __init__(self, draw, **fixed):
        super().__init__(fixed)
        self.draw = draw

    def __missing__(self, hole):
        return self.draw.choice(CHOICES[hole]).format_map(self)


def draw_program(seed):
    """The source of a module, and the types of its two arrays."""
    draw = random.Random(seed)
    types, statements = dict(zip("AB", draw.choices(TYPES, k=2), strict=True)), []
    for number, array in enumerate(draw.choices("AB", k=draw.randint(2, 4))):
        holes = Holes(draw, name=f"t{number}", array=array, own=types[array])
        statements += draw.choice(STATEMENTS).format_map(holes).splitlines()
    return MODULE.format(*types.values(), body="\n    ".join(statements)), list(types.values())


def outcome(call, types):
    """The bytes of both buffers after the call, guards included."""
    buffers = [numpy.full(SIZE * SIZE + 2 * GUARD, 2, dtype) for dtype in types]
    A, B = (buffer[GUARD:-GUARD].reshape(SIZE, SIZE) for buffer in buffers)
    call(A=A, B=B, V=numpy.array([9, 1.5], "f4"), x=3.75, k=5)
    return [buffer.tobytes() for buffer in buffers]


def numpys_outcome(source, types):
    plain = source.replace("made(K=N)", "made()").replace(" @ dace.StorageType.", "  # ")
    names = {"dace": dace, "numpy": numpy, "sizes": (SIZE, SIZE), "program": lambda function: function}
    exec(plain, names)
    return outcome(names["drawn"], types)


def daces_outcome(path, types, pipeline, switch):
    names = {"dace": dace, "numpy": numpy, "sizes": map(dace.symbol, "NK"), "program": dace.program}
    with switch(), dace.config.set_temporary("compiler", "allow_view_arguments", value=True):
        sdfg = runpy.run_path(path, names, path.stem)["drawn"].to_sdfg(simplify=False)
        sdfg.name = f"{path.stem}_{pipeline}_{switch.__name__}"
        PIPELINES[pipeline](sdfg)
        return outcome(lambda **arguments: sdfg(**arguments, N=SIZE), types)


def check(seed, folder):
    """Fails unless fillgen is right wherever DaCe alone is. Returns who was right after each pipeline."""
    source, types = draw_program(seed)
    path = Path(folder, f"drawn{seed}.py")
    path.write_text(source)  # DaCe reads a program from its file
    expected, verdicts = numpys_outcome(source, types), []
    for pipeline in PIPELINES:
        try:
            if daces_outcome(path, types, pipeline, fillgen.dace.enable) == expected:
                verdicts.append("right")
                continue
            problem = "a wrong result"
        except Exception as error:
            problem = repr(error)
        alone = None
        with contextlib.suppress(Exception):
            alone = daces_outcome(path, types, pipeline, fillgen.dace.disable)
        assert alone != expected, f"seed {seed} gives {problem} after {pipeline}, only with fillgen:{source}"
        verdicts.append("wrong, as is DaCe alone" if alone else "refused, as by DaCe alone")
    return verdicts


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tally = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            tally.update(check(seed, folder))
        print(seed, dict(tally), flush=True)
