"""Cases as DaCe programs, freshly compiled with fillgen off and on."""

import contextlib
import ctypes
import multiprocessing
import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import dace
from dace.codegen.compiler import load_precompiled_sdfg
from dace.transformation.auto.auto_optimize import auto_optimize

import fillgen.dace
from fillgen.bench.cases import Case
from fillgen.bench.harness import Work
from fillgen.spec.elements import numpy_type


class Programs:
    """`A.fill(value)`, or `A[view] = value`, for each case. The extents come at run time."""

    def __init__(self, cases: Sequence[Case], on_gpu: bool) -> None:
        self._cases, self._root = cases, tempfile.TemporaryDirectory(prefix="fillgen-")
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            builds = [
                pool.submit(_build, case, on_gpu, enabled, self._folder(case, enabled))
                for case in cases
                for enabled in (False, True)
            ]
        for build in builds:
            build.result()

    def close(self) -> None:
        self._root.cleanup()

    def load(self, case: Case, enabled: bool, address: int) -> Work:
        program = load_precompiled_sdfg(self._folder(case, enabled))
        data = ctypes.cast(address, ctypes.POINTER(ctypes.c_char))
        arguments = program.construct_arguments(A=data, **_sizes(case))
        try:
            with _output_to_stderr():
                program.fast_call(*arguments, do_gpu_check=True)
        except RuntimeError:
            if not enabled:  # DaCe's own kernels cannot launch every shape
                return lambda _times: False

        def work(times: int) -> None:
            for _ in range(times):
                program.fast_call(*arguments)

        return work

    def _folder(self, case: Case, enabled: bool) -> str:
        return f"{self._root.name}/{self._cases.index(case)}_{enabled}"


def _sizes(case: Case) -> dict[str, int]:
    return {f"N{axis}": extent for axis, extent in enumerate(case.array_shape)}


def _build(case: Case, on_gpu: bool, enabled: bool, folder: str) -> None:
    extents = [dace.symbol(name, dace.int64) for name in _sizes(case)]
    value = case.value
    # DaCe reads a negative end from the back only where it is written out.
    index = tuple(
        slice(cut.start, extent + cut.stop if cut.stop and cut.stop < 0 else cut.stop, cut.step)
        for cut, extent in zip(case.index, extents, strict=False)
    )

    def fill(A: Any) -> None:
        A.fill(value)

    def assign(A: Any) -> None:
        A[index] = value

    array = dace.data.Array(
        dace.dtype_to_typeclass(numpy_type(case.element).type),
        extents,
        storage=dace.StorageType.GPU_Global if on_gpu else dace.StorageType.Default,
    )
    function = assign if index else fill
    function.__annotations__ = {"A": array}
    with (fillgen.dace.enable if enabled else fillgen.dace.disable)():
        sdfg = dace.program(function).to_sdfg()
        if case.dace == "auto_optimize":
            auto_optimize(sdfg, dace.DeviceType.GPU if on_gpu else dace.DeviceType.CPU)
        sdfg.build_folder = folder
        sdfg.compile(return_program_handle=False)


@contextlib.contextmanager
def _output_to_stderr() -> Iterator[None]:
    """A program whose launch fails says so with printf, which would land in the report."""
    report = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(report, 1)
        os.close(report)
