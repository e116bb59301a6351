// The pattern of an element that fits one aligned word. It is the same at every aligned address.
#pragma once
#include "space.h"
#include "../jobs/word.h"

// Templates paste what follows.
struct Value {
  uint64_t word;  // or the address of the element, if it is read on the device
  int64_t bytes;
};

inline unsigned bytes_for_value(const Job&) { return 0; }

inline Value value_of(const Job& job, Space&, unsigned&) {
  const int64_t bytes = job.element_bytes;
  return {kByPointer ? reinterpret_cast<uintptr_t>(job.value) : repeated_word(job.value, bytes), bytes};
}

struct Pattern {
  uint64_t word;

  __device__ Pattern(const Value& value, const unsigned char*)
      : word(kByPointer ? repeated_word(reinterpret_cast<const void*>(value.word), value.bytes) : value.word) {}
  __device__ uint32_t phase_at(int64_t) const { return 0; }
  __device__ Chunk chunk_at(uint32_t, unsigned) const {
    return {uint32_t(word), uint32_t(word >> 32), uint32_t(word), uint32_t(word >> 32)};
  }
};
