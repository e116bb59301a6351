// Finds a row of a view with several axes from its number.
#pragma once
#include "given.h"
#include "../../_shared/parts/divisor.h"

// Templates paste what follows.
struct Rows {
  View view;
  uint32_t count;
  unsigned unit_log2;  // of the widest store, up to a sector, to which the ends of all rows are aligned
  Divisor extents[kMaxRank - 1];
  int64_t outer_stride;  // a copy, since a run-time index would move the axes to local memory

  __device__ char* start(uint32_t row) const {
    char* at = view.start;
#pragma unroll
    for (int i = 0; i < kMaxRank - 1; ++i) {
      if (i + 1 >= view.rank) break;
      const uint32_t outer = extents[i].divide(row);
      at += (row - outer * extents[i].value) * view.axes[i].stride;
      row = outer;
    }
    return at + row * outer_stride;
  }
};

inline Rows rows_of(const View& view) {
  Rows rows = {view, uint32_t(row_count(view)), 0, {}, view.axes[view.rank - 1].stride};
  int64_t offsets = 32 | offset_in(view.start, 32) | view.row_bytes;
  for (int i = 0; i < kMaxRank && i < view.rank; ++i) offsets |= view.axes[i].stride;
  while (!(offsets >> rows.unit_log2 & 1)) ++rows.unit_log2;
  for (int i = 0; i + 1 < view.rank; ++i) rows.extents[i] = divisor(view.axes[i].extent);
  return rows;
}
