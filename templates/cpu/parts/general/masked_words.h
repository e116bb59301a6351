// The partly selected blocks of a mask, for elements that fit one word.
#pragma once
#include "masked.h"

// Templates paste what follows.
template <int kSize>
void store_masked_words(const Writer& writer, char* row, const char* mask, int64_t count) {
  const Pattern pattern = writer.pattern;
  store_blocks(writer, row, mask, count, kSize, [=](char* at, uint64_t bits) {
    __builtin_prefetch(at + __builtin_ctzll(bits | uint64_t{1} << 63) * kSize, 1);
    for (; bits; bits &= bits - 1) memcpy(at + __builtin_ctzll(bits) * kSize, &pattern, kSize);
  });
}

#ifdef __x86_64__
// One masked store for each 64 bytes in which anything is selected.
template <int kSize>
struct StoreMasked {
  Pattern pattern;

  __attribute__((target("avx512bw"))) void operator()(char* at, uint64_t bits) const {
    const __m512i vector = _mm512_set1_epi64(int64_t(pattern));
    constexpr int kLanes = 64 / kSize;
    while (bits) {
      const int first = __builtin_ctzll(bits) & -kLanes;
      const uint64_t lanes = bits >> first & ~uint64_t{0} >> (64 - kLanes);
      char* const line = at + first * kSize;
      __builtin_prefetch(line, 1);
      if (kSize == 1) _mm512_mask_storeu_epi8(line, lanes, vector);
      if (kSize == 2) _mm512_mask_storeu_epi16(line, __mmask32(lanes), vector);
      if (kSize == 4) _mm512_mask_storeu_epi32(line, __mmask16(lanes), vector);
      if (kSize == 8) _mm512_mask_storeu_epi64(line, __mmask8(lanes), vector);
      bits ^= lanes << first;
    }
  }
};

template <int kSize>
__attribute__((target("avx512bw"))) void store_masked_vectors(const Writer& writer, char* row, const char* mask,
                                                              int64_t count) {
  store_blocks(writer, row, mask, count, kSize, StoreMasked<kSize>{writer.pattern});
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
