// Merges a view with several axes. `merged_layout` in fillgen/spec/layout.py does the same at render time.
#pragma once
#include "view.h"

// Templates paste what follows.
// Makes it the same bytes in the fewest and longest rows, with positive strides in rising order.
inline void merge(View& view) {
  // Sorted apart, since copying a whole Axis just after its halves were written stalls the processor.
  int64_t extents[kMaxRank], strides[kMaxRank];
  int count = 0;
  for (int i = 0; i < kMaxRank; ++i) {
    if (kMaxRank > 3 && view.axes[i].extent == 1) continue;  // of so many axes, most are usually padding
    const int64_t extent = view.axes[i].extent, given = view.axes[i].stride, stride = given < 0 ? -given : given;
    if (given < 0) view.start += (extent - 1) * given;
    int j = count++;
    for (; j > 0 && strides[j - 1] > stride; --j) extents[j] = extents[j - 1], strides[j] = strides[j - 1];
    extents[j] = extent, strides[j] = stride;
  }
  view.rank = 0;
  for (int i = 0; i < count; ++i) {
    const int64_t extent = extents[i], stride = strides[i];
    if (extent == 1 || stride <= view.row_bytes) {
      view.row_bytes += (extent - 1) * stride;
      continue;
    }
    // The axis joins the first inner one that it continues or overlaps, or else it stays.
    Axis *inner = view.axes, *const end = view.axes + view.rank;
    while (inner < end && (stride > inner->extent * inner->stride || stride % inner->stride != 0)) ++inner;
    if (inner < end) inner->extent += (extent - 1) * (stride / inner->stride);
    if (inner == end) view.axes[view.rank++] = {extent, stride};
  }
}
