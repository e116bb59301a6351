// A run in which each element has its own byte of a mask. It goes by blocks of 64 elements.
#pragma once
#include "writer.h"

// Templates paste what follows.
inline int64_t lowest_bit(uint64_t bits) { return int64_t(unsigned(__builtin_ctzll(bits))); }

// A bit for each of 8 bytes that is not 0.
inline uint64_t bits_of_eight(const char* mask) {
  constexpr uint64_t kLow = 0x7f7f7f7f7f7f7f7f;
  uint64_t word;
  memcpy(&word, mask, 8);
  // Each such byte keeps only its top bit, and the product gathers those eight bits.
  return ((((word & kLow) + kLow) | word) & ~kLow) * 0x0002040810204081 >> 56;
}

// The same for up to 64 bytes. It reads no others.
inline uint64_t bits_of_few(const char* mask, int64_t count) {
  uint64_t bits = 0;
  for (int i = 0; i < count && count < 8; ++i) bits |= uint64_t{mask[i] != 0} << i;
  for (int i = 0; i < count - 8; i += 8) bits |= bits_of_eight(mask + i) << i;
  return count < 8 ? bits : bits | bits_of_eight(mask + count - 8) << (count - 8);
}

// The same for exactly 64.
inline uint64_t bits_of(const char* mask) {
#ifdef __x86_64__
  uint64_t zeros = 0;
  _Pragma("GCC unroll 4") for (int i = 0; i < 64; i += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(mask + i));
    zeros |= uint64_t(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()))) << i;
  }
  return ~zeros;
#else
  return bits_of_few(mask, 64);
#endif
}

// Takes the long stretches out of `bits`, and returns where windows of 4 or 8 elements must start to cover them: at
// both ends of a stretch, and at each multiple of a window within it. So no branch depends on the length of a stretch.
template <int kWindow>
inline uint64_t take_windows(uint64_t& bits) {
  constexpr uint64_t kMultiples = ~uint64_t{0} / ((1 << kWindow) - 1);
  uint64_t fits = bits & bits >> 1;  // where a window may start
  fits &= fits >> 2, fits &= fits >> (kWindow - 4);
  if (!(fits & fits >> kWindow)) return 0;  // a ragged block has too few to repay the work
  uint64_t covered = fits | fits << 1;
  covered |= covered << 2, bits &= ~(covered | covered << (kWindow - 4));
  return fits & (kMultiples | ~(fits << 1) | ~(fits >> 1));
}

// Empty blocks are skipped, and full ones join into runs. `partly(at, bits)` stores any other block.
template <class Partly>
FILLGEN_INLINED inline void store_blocks(const Writer& writer, char* at, const char* mask, int64_t count, int64_t size,
                                         const Partly& partly) {
  const auto bits_at = [=](int64_t i) FILLGEN_INLINED {
    if (i + 64 <= count) return bits_of(mask + i);
    return i >= count ? uint64_t{0} : i > 0 ? bits_of(mask + count - 64) >> (i + 64 - count) : bits_of_few(mask, count);
  };
  uint64_t next = bits_at(0);
  for (int64_t i = 0; i < count;) {
    const int64_t first = i;
    const uint64_t bits = next;
    // The processor's own prefetch falls behind when scattered stores also wait for memory.
    __builtin_prefetch(reinterpret_cast<const char*>(uintptr_t(mask + i) + kMaskBytesAhead));
    // The next block is read first, so that it is ready when this one's stores end.
    do next = bits_at(i += 64);
    while (!~(bits & next));
    if (!~bits) {
      writer.store(at + first * size, (i - first) * size);
    } else if (bits) {
      partly(at + first * size, bits);
    }
  }
}
