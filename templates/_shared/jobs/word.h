// The pattern of an element of 1, 2, 4 or 8 bytes that is aligned to its size.
#pragma once
#include "given.h"

// Templates paste what follows.
__host__ __device__ inline uint64_t repeated_word(const void* value, int64_t bytes) {
  uint64_t word = 0;
  for (int i = 0; i < 8; ++i) word |= uint64_t{static_cast<const unsigned char*>(value)[i & (bytes - 1)]} << 8 * i;
  return word;
}
