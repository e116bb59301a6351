// A run in which each element has its own byte of a mask.
#pragma once
#include "piece.h"

// Templates paste what follows.
// A bit for each lane of this thread's group, set if that lane says yes. Setting more bits is never wrong.
__device__ inline unsigned vote(bool yes, unsigned thread, unsigned lanes) {
  const unsigned all = ~0u >> (32 - lanes);
#if defined(__CUDA_ARCH__)
  const unsigned first = thread & 31 & -lanes;
  return (lanes == 32 ? __ballot_sync(~0u, yes) : __ballot_sync(all << first, yes) >> first) & all;
#elif defined(__HIP_DEVICE_COMPILE__)
  return unsigned(__ballot(yes) >> (thread & unsigned(warpSize - 1) & -lanes)) & all;
#else
  return (void)yes, (void)thread, all;
#endif
}

// The bytes of the mask for one chunk.
template <class Word, int kWords>
struct alignas(sizeof(Word) * kWords) MaskBytes {
  Word words[kWords];
};

// Each lane first judges one chunk, and stores it if all of it is selected. A chunk that is partly selected is left
// to neighbouring lanes, one element each, so that the stores to one sector reach memory as one request.
template <int kSize, class Word, int kWords>
__device__ inline void store_masked(char* at, const char* mask, int bytes, Chunk chunk, unsigned thread, int lanes) {
  typedef MaskBytes<Word, kWords> Bytes;
  constexpr int kElements = 16 / kSize, kAhead = 4;
  constexpr Word kAll = Word(0x0101010101010101u);
  const int lane = int(thread) & (lanes - 1), skew = int(reinterpret_cast<uintptr_t>(at) % 16);
  const bool is_aligned = (reinterpret_cast<uintptr_t>(mask) - unsigned(skew / kSize)) % kElements == 0;
#pragma unroll 1
  for (int start = -skew; start < bytes; start += kAhead * lanes * 16) {
    Bytes read[kAhead];
#pragma unroll
    for (int k = 0; k < kAhead; ++k) {
      const int offset = start + (k * lanes + lane) * 16;
      read[k] = {{Word(offset < bytes ? 2 : 0)}};  // a chunk that reaches past the run counts as partly selected
      if (offset < 0 || offset + 16 > bytes) continue;
      if (is_aligned) read[k] = *reinterpret_cast<const Bytes*>(mask + unsigned(offset) / kSize);
      if (!is_aligned) memcpy(&read[k], mask + unsigned(offset) / kSize, sizeof(Bytes));
    }
#pragma unroll
    for (int k = 0; k < kAhead; ++k) {
      const int first = start + k * lanes * 16;
      const Word low = read[k].words[0], high = read[k].words[kWords - 1];
      const bool is_full = low == kAll && high == kAll, is_partial = !is_full && (low | high);
      if (is_full) store_unit(at + first + lane * 16, 16, chunk);
      const unsigned partial = vote(is_partial, thread, unsigned(lanes));
      if (partial == 0) continue;
#ifdef __CUDA_ARCH__
      // Memory must read a sector that is partly written. Where many are, it does so faster if asked first.
      if (is_partial && __popc(partial) >= kPrefetchedLanes) {
        asm volatile("prefetch.global.L2 [%0];" : : "l"(at + first + lane * 16));
      }
#endif
#pragma unroll
      for (int turn = 0; turn < kElements; ++turn) {
        const unsigned element = unsigned(turn * lanes + lane), offset = unsigned(first) + element * kSize;
        const bool is_open = (partial >> element / kElements & 1) && offset < unsigned(bytes);
        if (is_open && mask[offset / kSize]) store_unit(at + offset, kSize, chunk);
      }
    }
  }
}
