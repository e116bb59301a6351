// How one thread stores the runs of a job.
#pragma once
#include "given.h"

// Templates paste what follows.
// Without optimization, GCC gives inlined code an exception handler, which would need the C++ library.
#ifdef __OPTIMIZE__
#define FILLGEN_INLINED __attribute__((always_inline))
#else
#define FILLGEN_INLINED
#endif

struct Writer {
  Pattern pattern;
  const char* first_bytes;  // the first kShortRowBytes of any run
  __attribute__((unused)) bool streams;

  void store(char* at, int64_t bytes) const {
#ifdef __x86_64__
    if (bytes >= kMinStreamedRun && streams) return stream_run(at, bytes, pattern);
#endif
    // Stores fetch their lines one after another, whereas prefetches overlap.
    __builtin_prefetch(at, 1);
    fill_run(at, bytes, pattern);
  }

  // Stores `count` runs of one length. `address(i, skipped)` gives the start of each, or `skipped` to leave it out.
  template <class Address>
  void store_rows(int64_t count, int64_t bytes, Address address) const {
    if (bytes > kShortRowBytes) {
      for (int64_t i = 0; i < count; ++i) {
        if (char* const at = address(i, nullptr)) store(at, bytes);
      }
    } else if (bytes >= 8) {
      bytes > 32    ? store_ends<32>(count, bytes, address)
      : bytes >= 16 ? store_ends<16>(count, bytes, address)
                    : store_ends<8>(count, bytes, address);
    } else {
      bytes >= 4   ? store_ends<4>(count, bytes, address)
      : bytes >= 2 ? store_ends<2>(count, bytes, address)
                   : store_ends<1>(count, bytes, address);
    }
  }

  // A short run takes one store from each end. One that is left out goes to a local array, which needs no branch.
  template <unsigned kWidth, class Address>
  void store_ends(int64_t count, int64_t bytes, Address address) const {
    const int64_t last = kWidth > 1 ? bytes - kWidth : 0;
    char head[kWidth], tail[kWidth], skipped[2 * kWidth];
    memcpy(head, first_bytes, kWidth), memcpy(tail, first_bytes + last, kWidth);
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; ++i) {
      char* const at = address(i, skipped);
      __builtin_prefetch(at, 1);
      memcpy(at, head, kWidth);
      if (last) memcpy(at + last, tail, kWidth);
    }
  }
};
