// How one thread stores the runs of a job.
#pragma once
#include "given.h"

// Templates paste what follows.
struct Writer {
  Pattern pattern;
  __attribute__((unused)) bool streams;

  void store(char* at, int64_t bytes) const {
#ifdef __x86_64__
    if (bytes >= kMinStreamedRun && streams) return stream_run(at, bytes, pattern);
#endif
    // Stores fetch their lines one after another, whereas prefetches overlap.
    __builtin_prefetch(at, 1);
    fill_run(at, bytes, pattern);
  }
};
