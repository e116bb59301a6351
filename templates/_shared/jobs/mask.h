// The plan for a job with a mask.
#pragma once
#include "selected_nest.h"

// Templates paste what follows.
struct Rule {
  const char* mask;
  int64_t element_bytes;  // if each element of a row has its own byte of the mask; 0 if one byte decides for the row

  int64_t granule() const { return element_bytes; }
  __device__ Run select(int64_t* place, int64_t row_bytes, const unsigned char*) const {
    return {0, element_bytes || mask[place[1]] ? row_bytes : 0};
  }
};

inline Rule plan(Nest& nest, const Job& job, const Where& where) {
  nest_selected(nest, job.view, where, -1);
  const char* const mask = where.operands[0].numbers.data;
  const int64_t size = job.element_bytes;
  const bool are_adjacent = nest.rank > 0 && nest.loops[0].steps[0] == size && nest.loops[0].steps[1] == 1;
  if (!(kMasksAlongRows && nest.row_bytes == size && are_adjacent)) return {mask, 0};
  nest.row_bytes *= nest.loops[0].extent;
  for (int i = 1; i < kMaxRank && i < nest.rank; ++i) nest.loops[i - 1] = nest.loops[i];
  return --nest.rank, Rule{mask, size};
}
