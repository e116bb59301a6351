// What merge.h comes down to for a view with one axis.
#pragma once
#include "view.h"

// Templates paste what follows.
// Makes the stride positive, and makes one row of rows that touch or overlap.
inline void merge(View& view) {
  Axis& rows = view.axes[0];
  if (rows.stride < 0) view.start += (rows.extent - 1) * rows.stride, rows.stride = -rows.stride;
  view.rank = rows.extent > 1 && rows.stride > view.row_bytes;
  if (view.rank == 0) view.row_bytes += (rows.extent - 1) * rows.stride;
}
