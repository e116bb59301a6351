// From which size threads pay.
#pragma once
#include "caches.h"

// Templates paste what follows.
// Data that fits the caller's own cache is best left there, for whatever reads it next.
__attribute__((unused)) bool threads_pay(int64_t bytes) {
#ifdef __x86_64__
  return bytes >= (__builtin_cpu_is("amd") ? kAmdThreadsAtL2Halves : kThreadsAtL2Halves) * caches().l2_kib * 512;
#else
  return bytes >= kThreadsAtBytes;
#endif
}
