"""A softmax over the first K columns of each row; the others are masked with minus infinity."""

import dace
import numpy
from dace.transformation.auto.auto_optimize import auto_optimize

import fillgen.dace

N, K = dace.symbol("N"), dace.symbol("K")


def masked_softmax(scores: dace.float32[N, K]):
    masked = numpy.full((N, N), -numpy.inf, numpy.float32)
    masked[:, :K] = scores
    weights = numpy.exp(masked)
    totals = numpy.sum(weights, axis=1)
    return weights / totals[:, None]


if __name__ == "__main__":
    with fillgen.dace.enable():
        sdfg = auto_optimize(dace.program(masked_softmax).to_sdfg(), dace.DeviceType.CPU)
    print(sdfg(scores=numpy.zeros((4, 2), numpy.float32), N=4, K=2))
