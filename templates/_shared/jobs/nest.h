// A job as nested loops around a row.
#pragma once
#include "given.h"
#include "job.h"

// Templates paste what follows.
// The first step is the array's stride in bytes. Any others move the operands of a selection.
struct Loop {
  int64_t extent, steps[kSteps];
};

// A place is an address in the array and an offset for each operand. Each loop adds its steps to the origin.
struct Nest {
  int64_t origin[kSteps], row_bytes;
  int rank;
  Loop loops[kMaxRank];  // innermost first
};

// The bytes of one row that are to be filled. There are none unless `from` is less than `to`.
struct Run {
  int64_t from, to;
};

inline void nest_view(Nest& nest, View view) {
  // Most views are adjacent elements along all axes but one, and a full merge would take longer than all else.
  int left = 0;
  for (int i = 0; i < kMaxRank && i < view.rank; ++i) {
    const Axis axis = view.axes[i];
    if (axis.stride == view.row_bytes) {
      view.row_bytes *= axis.extent;
    } else if (axis.extent > 1) {
      view.axes[left++] = axis;
    }
  }
  view.rank = left;
  if (left > 1 || (left == 1 && view.axes[0].stride <= view.row_bytes)) {
    for (int i = left; i < kMaxRank; ++i) view.axes[i] = {1, 0};
    merge(view);
  }
  nest.origin[0] = reinterpret_cast<intptr_t>(view.start), nest.row_bytes = view.row_bytes, nest.rank = view.rank;
  for (int i = 0; i < kMaxRank && i < view.rank; ++i) nest.loops[i] = {view.axes[i].extent, {view.axes[i].stride}};
}

inline int64_t row_count(const Nest& nest) {
  int64_t count = 1;
  for (int i = 0; i < kMaxRank && i < nest.rank; ++i) count *= nest.loops[i].extent;
  return count;
}
