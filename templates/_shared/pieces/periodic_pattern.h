// The pattern of an element of any size. What belongs at an address follows from its offset in the row.
#pragma once
#include "space.h"

// Templates paste what follows.
struct Value {
  uintptr_t bytes;  // their offset in the table, or their address if they are read on the device
  Divisor period;
};

// In the table, the element goes on for so long that a chunk can be read from any of its bytes in whole words.
inline unsigned bytes_for_value(const Job& job) { return kByPointer ? 0 : unsigned(job.element_bytes) + 20; }

inline Value value_of(const Job& job, Space& space, unsigned& last) {
  if (kByPointer) return {reinterpret_cast<uintptr_t>(job.value), divisor(job.element_bytes)};
  unsigned char repeated[4096 + 20];
  memcpy(repeated, job.value, size_t(job.element_bytes));
  for (int i = 0; i < 20; ++i) repeated[job.element_bytes + i] = repeated[i];
  return {space.share(repeated, bytes_for_value(job), last), divisor(job.element_bytes)};
}

struct Pattern {
  const unsigned char* bytes;
  Divisor period;

  __device__ Pattern(const Value& value, const unsigned char* table)
      : bytes(kByPointer ? reinterpret_cast<const unsigned char*>(value.bytes) : table + value.bytes),
        period(value.period) {
#if defined(__CUDA_ARCH__)
    asm("" : "+l"(bytes));  // or these become loads from constant memory, which serves one address at a time
#endif
  }

  __device__ uint32_t remainder(uint32_t number) const { return number - period.divide(number) * period.value; }
  __device__ uint32_t phase_at(int64_t offset) const {
    return offset >> 31 ? uint32_t(offset % period.value) : remainder(uint32_t(offset));
  }

  // The chunk that starts `offset` bytes after the start of an element. Only its first `wanted` bytes are right.
  __device__ Chunk chunk_at(uint32_t offset, unsigned wanted) const {
    uint32_t phase = remainder(offset), lanes[4] = {};
    const uint32_t* const words = reinterpret_cast<const uint32_t*>(bytes) + (kByPointer ? 0 : phase / 4);
    for (unsigned i = 0; i < 4; ++i) {
      if (4 * i >= wanted) continue;
      if (!kByPointer) lanes[i] = uint32_t((uint64_t{words[i + 1]} << 32 | words[i]) >> phase % 4 * 8);
      for (unsigned shift = 0; kByPointer && shift < 32; shift += 8) {
        lanes[i] |= uint32_t{bytes[phase]} << shift;
        if (++phase == period.value) phase = 0;
      }
    }
    return {lanes[0], lanes[1], lanes[2], lanes[3]};
  }
};
