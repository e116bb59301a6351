// The plan for a job without a selection.
#pragma once
#include "nest.h"

// Templates paste what follows.
struct Where {};

// What a selection does to each row. Here, it takes all of it.
struct Rule {
  int64_t granule() const { return 0; }
  __device__ Run select(int64_t*, int64_t row_bytes, const unsigned char*) const { return {0, row_bytes}; }
};

inline Rule plan(Nest& nest, const Job& job, const Where&) { return nest_view(nest, job.view), Rule{}; }
