"""Programs that do not import fillgen, switched on from their environment."""

import os
import subprocess
import sys
from pathlib import Path

SWITCH = {"DACE_call_hooks": "fillgen.dace_hook.enabled"}


def run(*command, **variables):
    subprocess.run(command, env={**os.environ, **SWITCH, **variables}, check=True, timeout=600)


def has_our_code(pattern):
    """Whether a library that was built here has fillgen's helpers. GT4Py does not keep all its sources."""
    return any(b"fillgen_" in library.read_bytes() for library in Path().rglob(pattern))


def test_switch_in_the_environment_also_serves_a_program_that_imports_fillgen_first():
    run(
        sys.executable,
        "-W",
        "error::UserWarning",
        "-c",
        "import fillgen.dace.claims as c; assert c.switch.on",
    )


def test_gt4py_stencils(need_module, write):
    need_module("gt4py")
    script = """
        import numpy
        import gt4py.next as gtx
        from gt4py.cartesian.gtscript import PARALLEL, Field, computation, interval, stencil
        from gt4py.next import broadcast
        from gt4py.next.program_processors.runners.dace import run_dace_cpu

        X, Y = gtx.Dimension("X"), gtx.Dimension("Y")

        def reset(q: Field[numpy.float64], r: Field[numpy.float32], v: float):
            with computation(PARALLEL), interval(1, None):
                q = 0.0
                r = 2 * v

        @gtx.field_operator(backend=run_dace_cpu)
        def constant() -> gtx.Field[gtx.Dims[X, Y], float]:
            return broadcast(1.5, (X, Y))

        if __name__ == "__main__":
            q, r = numpy.ones((9, 8, 7)), numpy.ones((9, 8, 7), "f4")
            stencil(backend="dace:cpu", definition=reset)(q, r, 1.25, origin=(1, 0, 0), domain=(7, 8, 7))
            for field, value in ((q, 0), (r, 2.5)):
                expected = numpy.ones_like(field)
                expected[1:8, :, 1:] = value
                assert (field == expected).all()

            field = gtx.as_field([X, Y], numpy.zeros((5, 6)))
            constant(out=field, domain={X: (1, 5), Y: (0, 6)}, offset_provider={})
            assert field.asnumpy().tolist() == [[0] * 6, *[[1.5] * 6] * 4]
    """
    # GT4Py asks for C++17, which is too old for DaCe's own headers.
    settings = {"GT4PY_EXTRA_COMPILE_ARGS": "-std=c++20", "GT4PY_COMPILE_OPT_LEVEL": "1"}
    run(sys.executable, write("stencils.py", script), GT4PY_BUILD_CACHE_LIFETIME="persistent", **settings)
    assert has_our_code("*reset*.so")
    assert has_our_code("*constant.so")


def test_two_mpi_ranks(need, need_module, write):
    need("mpirun")
    need_module("mpi4py")
    script = """
        import dace, numpy
        from mpi4py import MPI

        N, world = dace.symbol("N"), MPI.COMM_WORLD

        @dace.program(distributed_compilation=True)
        def total(A: dace.float64[N], rank: dace.int32):
            A[1:] = rank + 1
            world.Allreduce(MPI.IN_PLACE, A, op=MPI.SUM)

        array = numpy.zeros(50000)
        total(array, world.rank)
        assert world.size == 2 and array[0] == 0 and (array[1:] == 3).all()
    """
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"]
    run(*launcher, sys.executable, write("ranks.py", script), MPI4PY_RC_INITIALIZE="1")
    assert has_our_code("*total.so")
