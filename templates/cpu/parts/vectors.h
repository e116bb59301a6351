// A run of adjacent elements, with vectors of any width.
#pragma once
#include "given.h"

// Templates paste what follows.
// The run has at least one vector. The first and last stores may be unaligned; those between are not.
template <class Vector>
__attribute__((always_inline)) inline void fill_vectors(char* at, int64_t bytes, const Vector& vector) {
  constexpr int64_t kWidth = sizeof vector;
  char* const last = at + bytes - kWidth;
  if (__builtin_expect(bytes <= 4 * kWidth, 1)) {
    memcpy(at, &vector, kWidth);
    memcpy(last, &vector, kWidth);
    if (__builtin_expect(bytes <= 2 * kWidth, 1)) return;
    memcpy(at + kWidth, &vector, kWidth);
    return (void)memcpy(last - kWidth, &vector, kWidth);
  }
  memcpy(at, &vector, kWidth);
  char* low = at + kWidth - (offset_in(at, kWidth) & -kElementBytes);  // whole elements on, to keep the phase
  const uint64_t word = vector[0];
#if defined(__x86_64__) && !defined(FILLGEN_MEMORY_SANITIZER)
  // String stores write whole lines without reading them first.
  if (__builtin_expect(bytes >= kStringStoreBytes, 0) && (kElementBytes <= 8 || word == vector[1])) {
    int64_t words = (last - low) / 8 + 1;
    asm volatile("rep stosq" : "+D"(low), "+c"(words) : "a"(word) : "memory");
    return (void)memcpy(last, &vector, kWidth);
  }
#else
  const bool is_one_byte = word == vector[1] && word == (word << 8 | word >> 56);
  if (bytes >= kMemsetBytes && is_one_byte) return (void)memset(at, int(word & 0xff), size_t(bytes));
#endif
  // Four stores at each end, and a loop only for what lies between.
  char* const high = low + ((at + bytes - 1 - low) & -kWidth) - 3 * kWidth;
  memcpy(low, &vector, kWidth);
  memcpy(low + kWidth, &vector, kWidth);
  memcpy(low + 2 * kWidth, &vector, kWidth);
  for (low += 3 * kWidth; __builtin_expect(low < high, 0); low += 4 * kWidth) {
    memcpy(low, &vector, kWidth), memcpy(low + kWidth, &vector, kWidth);
    memcpy(low + 2 * kWidth, &vector, kWidth), memcpy(low + 3 * kWidth, &vector, kWidth);
  }
  if (__builtin_expect(low - high < 2 * kWidth, 1))
    memcpy(high, &vector, kWidth), memcpy(high + kWidth, &vector, kWidth);
  memcpy(high + 2 * kWidth, &vector, kWidth);
  memcpy(last, &vector, kWidth);
}

__attribute__((noinline)) void fill_portably(char* at, int64_t bytes, Pattern pattern) {
  fill_vectors(at, bytes, Vector16{} + pattern);
}
