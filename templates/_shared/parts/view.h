// A strided view at run time.
#pragma once
#include "given.h"

// Templates paste what follows.
struct Axis {
  int64_t extent, stride;  // the stride is in bytes
};

// Rows of adjacent bytes, repeated along some axes.
struct View {
  char* start;
  int64_t row_bytes;
  int rank;
  Axis axes[kMaxRank];  // innermost first
};
