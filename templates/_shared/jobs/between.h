// The plan for a job with a range of one axis.
#pragma once
#include "selected_nest.h"

// Templates paste what follows.
struct Rule {
  Numbers starts, stops;
  int64_t first, end;
  int64_t stride;  // of the axis, if it lies within the row; 0 if it is a loop, which counts in the last step

  int64_t granule() const { return stride; }
  __device__ Run select(int64_t* place, int64_t row_bytes, const unsigned char*) const {
    int64_t start = starts.at(place[1]), stop = stops.at(place[2]);
    start = start < first ? first : start, stop = stop > end ? end : stop;
    if (start >= stop) return {0, 0};
    if (stride) return {start * stride, stop * stride};
    return {0, start <= place[3] && place[3] < stop ? row_bytes : 0};
  }
};

inline Rule plan(Nest& nest, const Job& job, const Where& where) {
  const Axis axis = job.view.axes[where.axis];
  nest_selected(nest, job.view, where, where.axis);
  nest.origin[3] = 0;
  const bool is_within_row = axis.stride == nest.row_bytes;
  if (is_within_row) nest.row_bytes *= axis.extent;
  if (!is_within_row) insert(nest, {axis.extent, {axis.stride, 0, 0, 1}});
  return {where.operands[0].numbers, where.operands[1].numbers, where.first, where.end, is_within_row * axis.stride};
}
