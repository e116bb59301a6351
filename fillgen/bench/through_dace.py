"""A case as a DaCe program, freshly compiled with fillgen off or on."""

import ctypes
import tempfile
from typing import Any

import dace
from dace.transformation.auto.auto_optimize import auto_optimize

import fillgen.dace
from fillgen.bench.cases import Case
from fillgen.bench.harness import Work
from fillgen.elements import numpy_type


def program_for(case: Case, address: int, on_gpu: bool, enabled: bool) -> Work:
    """`A.fill(value)`, or `A[view] = value`, on the array at `address`. Its extents come at run time."""
    sizes = {f"N{axis}": extent for axis, extent in enumerate(case.array_shape)}
    extents = [dace.symbol(name, dace.int64) for name in sizes]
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
    with (
        (fillgen.dace.enable if enabled else fillgen.dace.disable)(),
        tempfile.TemporaryDirectory() as folder,
    ):
        sdfg = dace.program(function).to_sdfg()
        if case.dace == "auto_optimize":
            auto_optimize(sdfg, dace.DeviceType.GPU if on_gpu else dace.DeviceType.CPU)
        elif enabled:
            fillgen.dace.lift_fills(sdfg)
        sdfg.build_folder = folder
        program = sdfg.compile()
        arguments = program.construct_arguments(
            A=ctypes.cast(address, ctypes.POINTER(ctypes.c_char)), **sizes
        )
        program.fast_call(*arguments)

    def work(times: int) -> None:
        for _ in range(times):
            program.fast_call(*arguments)

    return work
