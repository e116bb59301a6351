// The partly selected blocks of a mask, for elements that fit one word.
#pragma once
#include "masked.h"

// Templates paste what follows.
// Without masked stores.
template <int kSize>
void store_masked_words(const Writer& writer, char* row, const char* mask, int64_t count) {
  constexpr int kWindow = kSize < 4 ? 8 : 4;
  const Pattern pattern = writer.pattern;
  store_blocks(writer, row, mask, count, kSize, [=](char* at, uint64_t bits) {
    __builtin_prefetch(at + lowest_bit(bits) * kSize, 1);
    for (uint64_t starts = take_windows<kWindow>(bits); starts; starts &= starts - 1) {
      const Vector16 vector = Vector16{} + pattern;
      char* const window = at + lowest_bit(starts) * kSize;
      memcpy(window, &vector, kSize == 1 ? 8 : 16);
      if (kSize == 8) memcpy(window + 16, &vector, 16);
    }
    // The others go four at a time, and the last round may store the highest again.
    for (const uint64_t highest = uint64_t{1} << (63 - __builtin_clzll(bits | 1)); bits;) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i, bits &= bits - 1) memcpy(at + lowest_bit(bits | highest) * kSize, &pattern, kSize);
    }
  });
}

#ifdef __x86_64__
// One masked store for each 64 bytes. No branch could predict a ragged mask, so an empty store goes to a local array.
template <int kSize>
struct StoreMasked {
  Pattern pattern;
  uintptr_t skipped;

  __attribute__((target("avx512bw"))) void operator()(char* at, uint64_t bits) const {
    const __m512i vector = _mm512_set1_epi64(int64_t(pattern));
    constexpr int kLanes = 64 / kSize;
#pragma GCC unroll 8
    for (int first = 0; first < 64; first += kLanes) {
      const uint64_t lanes = bits >> first & ~uint64_t{0} >> (64 - kLanes);
      const uintptr_t distance = uintptr_t(at) + unsigned(first * kSize) - skipped;
      char* const line = reinterpret_cast<char*>(skipped + (distance & -uintptr_t{lanes != 0}));
      __builtin_prefetch(line, 1);
      if (kSize == 1) _mm512_mask_storeu_epi8(line, lanes, vector);
      if (kSize == 2) _mm512_mask_storeu_epi16(line, __mmask32(lanes), vector);
      if (kSize == 4) _mm512_mask_storeu_epi32(line, __mmask16(lanes), vector);
      if (kSize == 8) _mm512_mask_storeu_epi64(line, __mmask8(lanes), vector);
    }
  }
};

template <int kSize>
__attribute__((target("avx512bw"))) void store_masked_vectors(const Writer& writer, char* row, const char* mask,
                                                              int64_t count) {
  alignas(64) char skipped[64];
  store_blocks(writer, row, mask, count, kSize, StoreMasked<kSize>{writer.pattern, uintptr_t(skipped)});
}
#endif

template <int kSize>
void store_masked(const Writer& writer, char* row, const char* mask, int64_t count) {
#ifdef __x86_64__
  const bool has_masked_stores = kVectorBytes == 64 && __builtin_cpu_supports("avx512bw");
  if (has_masked_stores) return store_masked_vectors<kSize>(writer, row, mask, count);
#endif
  store_masked_words<kSize>(writer, row, mask, count);
}
