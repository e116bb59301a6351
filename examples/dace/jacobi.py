"""A Jacobi stencil with fixed boundaries. The one line that fillgen needs is `fillgen.dace.enable()`."""

import dace
import numpy

import fillgen.dace

N = dace.symbol("N")


def jacobi(source: dace.float32[N, N]):
    grid = numpy.zeros((N, N), numpy.float32)
    for _ in range(4):
        step = numpy.zeros_like(grid)
        step[0, :] = 1
        step[1:-1, 1:-1] = source[1:-1, 1:-1] + 0.25 * (
            grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        )
        grid[:] = step
    return grid


if __name__ == "__main__":
    fillgen.dace.enable()
    print(dace.program(jacobi)(numpy.zeros((6, 6), numpy.float32)))
