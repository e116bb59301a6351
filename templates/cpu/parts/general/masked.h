// A run in which each element has its own byte of a mask. It goes by blocks of 64 elements.
#pragma once
#include "writer.h"

// Templates paste what follows.
// A bit for each of 64 bytes that is not 0.
inline uint64_t bits_of(const char* mask) {
  uint64_t zeros = 0;
#ifdef __x86_64__
  for (int i = 0; i < 64; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(mask + i));
    zeros |= uint64_t(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()))) << i;
  }
#else
  for (int i = 0; i < 64; i += 8) {
    constexpr uint64_t kLow = 0x7f7f7f7f7f7f7f7f;
    uint64_t word;
    memcpy(&word, mask + i, 8);
    // Each zero byte keeps only its top bit, and the product gathers those eight bits.
    zeros |= (~(((word & kLow) + kLow) | word | kLow) >> 7) * 0x0102040810204080 >> 56 << i;
  }
#endif
  return ~zeros;
}

// Empty blocks are skipped, and full ones join into runs. `partly(at, bits)` stores any other block.
template <class Partly>
__attribute__((always_inline)) inline void store_blocks(const Writer& writer, char* at, const char* mask, int64_t count,
                                                        int64_t size, const Partly& partly) {
  int64_t i = 0;
  while (i + 64 <= count) {
    const int64_t first = i;
    uint64_t bits;
    for (; (bits = i + 64 <= count ? bits_of(mask + i) : 0) == ~uint64_t{0}; i += 64) continue;
    if (i > first) writer.store(at + first * size, (i - first) * size);
    if (bits) partly(at + i * size, bits);
    if (i + 64 <= count) i += 64;
  }
  if (i == count) return;
  char rest[64] = {};
  memcpy(rest, mask + i, size_t(count - i));
  partly(at + i * size, bits_of(rest));
}
