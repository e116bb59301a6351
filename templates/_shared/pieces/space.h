// The bytes that a launch takes as its argument, and the stores that its threads make.
#pragma once
#include "given.h"

// Templates paste what follows.
struct Space {
  alignas(8) unsigned char bytes[kMostTableBytes];
  unsigned used;

  unsigned append(const void* from, size_t count) {
    const unsigned offset = used;
    memcpy(bytes + offset, from, count);
    return used += unsigned(count + 7) / 8 * 8, offset;
  }

  // Arrays often share their value or their indices. `last` is where such bytes went before, or 0.
  template <class Byte>
  unsigned share(const Byte* from, size_t count, unsigned& last) {
    return last && last + count <= used && memcmp(bytes + last, from, count) == 0 ? last : last = append(from, count);
  }
};

struct alignas(16) Chunk {
  uint32_t x, y, z, w;
};

// Asks the L2 cache for a sector. Only NVIDIA's GPUs have an instruction for that.
__device__ inline void prefetch(__attribute__((unused)) const char* at) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" : : "l"(at));
#endif
}

// One store of a power of two of bytes, at an address that is a multiple of it.
__device__ inline void store_unit(char* at, unsigned bytes, Chunk chunk) {
  if (bytes == 16) return (void)(*reinterpret_cast<Chunk*>(at) = chunk);
  if (bytes == 8) return (void)(*reinterpret_cast<uint64_t*>(at) = uint64_t{chunk.y} << 32 | chunk.x);
  if (bytes == 4) return (void)(*reinterpret_cast<uint32_t*>(at) = chunk.x);
  if (bytes == 2) return (void)(*reinterpret_cast<uint16_t*>(at) = uint16_t(chunk.x));
  *at = char(chunk.x);
}
