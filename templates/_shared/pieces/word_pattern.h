// The pattern of an element that fits one aligned word. It is the same at every aligned address.
#pragma once
#include "space.h"
#include "../jobs/word.h"

// Templates paste what follows.
// The word. If the element is read on the device, this is 16 times its address, plus its size.
typedef uint64_t Value;

inline unsigned bytes_for_value(const Job&) { return 0; }

inline Value value_of(const Job& job, Space&, unsigned&) {
  if (!kByPointer) return repeated_word(job.value, job.element_bytes);
  return 16 * reinterpret_cast<uintptr_t>(job.value) + uint64_t(job.element_bytes);
}

struct Pattern {
  uint64_t word;

  __device__ Pattern(Value value, const unsigned char*)
      : word(kByPointer ? repeated_word(reinterpret_cast<const void*>(value / 16), int64_t(value % 16)) : value) {}
  __device__ uint32_t phase_at(int64_t) const { return 0; }
  __device__ Chunk chunk_at(uint32_t, unsigned) const {
    return {uint32_t(word), uint32_t(word >> 32), uint32_t(word), uint32_t(word >> 32)};
  }
};
