// The plan for a job with a list of indices.
#pragma once
#include "selected_nest.h"

// Templates paste what follows.
struct Rule {
  Numbers indices;
  Axis axis;
  int64_t first, end;
  bool is_on_host;  // then a device finds the list in the table of its launch
  bool is_long;     // whether it lies on the device, and has so many short rows that reading it takes time

  int64_t granule() const { return axis.stride; }
  __device__ Run select(int64_t* place, int64_t row_bytes, const unsigned char* table) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    // The fill's own stores would push a long list out of the cache before its next use.
    if (is_long) asm volatile("prefetch.global.L2::evict_last [%0];" : : "l"(indices.data + place[1]));
#endif
    int64_t index = table && is_on_host ? *reinterpret_cast<const int64_t*>(table + place[1]) : indices.at(place[1]);
    if (index < 0) index += axis.extent;
    if (index < first || index >= end) return {0, 0};
    return place[0] += index * axis.stride, Run{0, row_bytes};
  }
};

inline Rule plan(Nest& nest, const Job& job, const Where& where) {
  const Axis axis = job.view.axes[where.axis];
  nest_selected(nest, job.view, where, where.axis);
  // The loop over the list takes the place of the axis, but only the indices move the address.
  insert(nest, {where.list.extent, {axis.stride, where.list.stride}}).steps[0] = 0;
  constexpr int64_t kLongList = 1 << 16, kShortRow = 1024;
  const bool is_long = where.list.extent >= kLongList && nest.row_bytes <= kShortRow && !where.is_list_on_host;
  return {where.operands[0].numbers, axis, where.first, where.end, where.is_list_on_host, is_long};
}
