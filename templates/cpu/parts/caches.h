// The sizes of an x86 processor's caches.
#pragma once
#include "given.h"

// Templates paste what follows.
struct alignas(8) Caches {
  uint32_t last_kib;
  uint16_t l2_kib, last_sharers;  // the second counts the threads that share one last-level cache
};

// Asks the processor itself: on AMD, sysconf may give the sum of caches that this core cannot use.
__attribute__((unused)) Caches caches() {
  static Caches known;  // atomic, because the guard of an initializer would need the C++ library
  Caches found;
  __atomic_load(&known, &found, __ATOMIC_RELAXED);
  if (found.last_kib != 0) return found;
  found = {32 << 10, 1 << 10, 64};
  const unsigned leaf = __builtin_cpu_is("amd") ? 0x8000001d : 4;
  for (unsigned i = 0, a, b, c, d; i < 8 && __get_cpuid_count(leaf, i, &a, &b, &c, &d) && (a & 31); ++i) {
    // Ways, partitions, line size and sets, each stored less one.
    found.last_kib = ((b >> 22) + 1) * ((b >> 12 & 1023) + 1) * ((b & 4095) + 1) * (c + 1) / 1024;
    found.last_sharers = uint16_t((a >> 14 & 4095) + 1);
    if ((a >> 5 & 7) == 2) found.l2_kib = uint16_t(found.last_kib);
  }
  __atomic_store(&known, &found, __ATOMIC_RELAXED);
  return found;
}
