// What rows.h comes down to for a view with one axis.
#pragma once
#include "given.h"
#include "../../_shared/parts/divisor.h"

// Templates paste what follows.
struct Rows {
  View view;
  uint32_t count;
  unsigned unit_log2;  // of the widest store, up to a sector, to which the ends of all rows are aligned

  __device__ char* start(uint32_t row) const { return view.start + row * view.axes[0].stride; }
};

inline Rows rows_of(const View& view) {
  Rows rows = {view, uint32_t(view.axes[0].extent), 0};
  const int64_t offsets = 32 | offset_in(view.start, 32) | view.row_bytes | view.axes[0].stride;
  while (!(offsets >> rows.unit_log2 & 1)) ++rows.unit_log2;
  return rows;
}
