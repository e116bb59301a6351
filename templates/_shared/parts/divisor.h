// Division by a number that the host knows.
#pragma once
#include "../jobs/given.h"

// Templates paste what follows.
// Divides numbers below 2**31 with one multiplication (Granlund and Montgomery, 1994).
struct Divisor {
  uint32_t value, magic, shift;
  __device__ uint32_t divide(uint32_t number) const { return (__umulhi(number, magic) + number) >> shift; }
};

inline Divisor divisor(int64_t value) {
  if (value == 1) return {1, 1, 0};
  const uint32_t shift = uint32_t(64 - __builtin_clzll(uint64_t(value - 1)));
  return {uint32_t(value), uint32_t((((int64_t{1} << shift) - value) << 32) / value + 1), shift};
}
