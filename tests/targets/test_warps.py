"""Runs 32 threads in step, to share a ragged mask. The model of `check` runs only one at a time."""

import ctypes
import subprocess

import numpy
import pytest

from fillgen.codegen.catalog.search_path import BUILT_IN

WARP = r"""
#include <barrier>
#include <thread>
#include <vector>
#include "_shared/pieces/piece.h"

thread_local unsigned own_lane;
unsigned active, passed[32], shuffles;
std::barrier<>* meeting;

template <class Read>
unsigned exchange(unsigned number, Read read) {
  passed[own_lane] = number, meeting->arrive_and_wait();
  const unsigned result = read();
  return meeting->arrive_and_wait(), result;
}
unsigned __activemask() { return active; }
unsigned __ballot_sync(unsigned, bool yes) {
  return exchange(yes, [] {
    unsigned bits = 0;
    for (int i = 0; i < 32; ++i) bits |= (passed[i] & 1) << i;
    return bits & active;
  });
}
unsigned __shfl_sync(unsigned, unsigned number, int lane, int lanes) {
  if (own_lane == 0) ++shuffles;
  return exchange(number, [=] { return passed[(own_lane & -lanes) + lane]; });
}
#define __popc __builtin_popcount
#define __CUDA_ARCH__ 900
#include "_shared/pieces/masked_run.h"

// Each group takes one row. The lanes of `first` run before the others. Returns the number of shuffles.
extern "C" unsigned fill(char* data, const char* mask, int size, int columns, unsigned lanes, int first) {
  Piece piece = {};
  piece.row_bytes = size * columns, piece.rule.mask = mask, shuffles = 0;
  const auto store = size == 1   ? store_masked<1, uint64_t, uint32_t>
                     : size == 2 ? store_masked<2, uint32_t, uint32_t>
                     : size == 4 ? store_masked<4, uint32_t, uint32_t>
                                 : store_masked<8, uint32_t, uint16_t>;
  for (const unsigned some : {first, ~first}) {
    std::barrier<> barrier(__popc(active = some));
    std::vector<std::jthread> threads;
    meeting = &barrier;
    for (unsigned lane = 0; lane < 32; ++lane) {
      if (some >> lane & 1) threads.emplace_back([=] {
        const int64_t row = (own_lane = lane) / lanes;
        const int64_t place[] = {int64_t(data + row * piece.row_bytes), row * columns};
        store(piece, place, {0, piece.row_bytes}, {~0u, ~0u, ~0u, ~0u}, {lanes, lane, true, true});
      });
    }
  }
  return shuffles;
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("warp") / "warp.so"
    command = ["g++", "-O1", "-std=c++20", "-shared", "-fPIC", f"-I{BUILT_IN}", "-xc++", "-", "-o", path]
    subprocess.run(command, input=WARP, text=True, check=True)
    return ctypes.CDLL(path)


@pytest.mark.slow
def test_lanes_in_step_store_what_numpy_does(library):
    draw, shuffles = numpy.random.default_rng(0), 0
    for _ in range(30):
        size, lanes = int(draw.choice((1, 2, 4, 8))), int(draw.choice((1, 4, 16, 32)))
        columns = int(draw.integers(1, 100 * lanes // size + 2))
        mask = draw.random((32 // lanes, columns)) < draw.choice((0.05, 0.5, 0.97))
        buffer = numpy.zeros(mask.size + 32, f"i{size}")
        expected, view = buffer.copy(), numpy.s_[(start := int(draw.integers(17))) : start + mask.size]
        expected[view][mask.ravel()] = -1
        first = int(draw.choice((0, 0, 0xFFFF, 0x3FF)))
        pointers = (ctypes.c_void_p(each.ctypes.data) for each in (buffer[view], mask))
        shuffles += library.fill(*pointers, size, columns, lanes, first)
        assert (buffer == expected).all(), (size, lanes, columns, start, first)
    assert shuffles > 0
