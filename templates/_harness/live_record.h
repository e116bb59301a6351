// What the entry point of `fillgen.fill` passes to a library of fills.
#pragma once
#include <stdint.h>

// Templates paste what follows.
struct Record {
  void* data;
  int rank;
  const int64_t* axes;  // an extent and a stride in bytes for each, innermost first
  const void* value;
  const int64_t* boxes;
  int64_t box_count;
  const void* jobs;  // a JobSource, in place of all the above
  double bytes;      // in all, which overlapping rows can make very large
  void* stream;      // or a SYCL queue
  int device;        // the number of the arrays' device
  bool waits;        // whether the fill must be done when the call returns
};
