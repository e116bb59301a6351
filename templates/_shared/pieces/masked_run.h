// A run in which each element has its own byte of a mask.
#pragma once
#include "piece.h"

// Templates paste what follows.
// A bit for each lane of this thread's group, set if that lane says yes. Setting more bits is never wrong.
__device__ inline unsigned vote(bool yes, Group group) {
  const unsigned lanes = group.lanes, all = ~0u >> (32 - lanes);
#if defined(__CUDA_ARCH__)
  const unsigned first = group.thread & 31 & -lanes;
  return (lanes == 32 ? __ballot_sync(~0u, yes) : __ballot_sync(all << first, yes) >> first) & all;
#elif defined(__HIP_DEVICE_COMPILE__)
  return unsigned(__ballot(yes) >> (group.thread & unsigned(warpSize - 1) & -lanes)) & all;
#else
  return (void)yes, all;
#endif
}

// The bytes of the mask for one chunk.
template <class Word, unsigned kWords>
struct alignas(sizeof(Word) * kWords) MaskBytes {
  Word words[kWords];

  __device__ bool any() const { return (words[0] | words[kWords - 1]) != 0; }
  __device__ bool all() const { return words[0] == Word(0x0101010101010101u) && words[kWords - 1] == words[0]; }
};

// With the widest loads that the address allows.
template <class Bytes>
__device__ inline void read_mask(Bytes& read, const char* from) {
  if (reinterpret_cast<uintptr_t>(from) % sizeof read == 0) return (void)(read = *reinterpret_cast<const Bytes*>(from));
  memcpy(&read, from, sizeof read);
}

// Neighbouring lanes take neighbouring elements, so that the stores to one sector reach memory as one request.
// `first` is the offset of the group's first chunk, and `chunks` has a bit for each that is partly selected.
template <int kSize>
__device__ inline void store_elements(char* at, const char* mask, unsigned first, unsigned bytes, unsigned chunks,
                                      Chunk chunk, Group group) {
  constexpr unsigned kElements = 16 / kSize;
#pragma unroll
  for (unsigned turn = 0; turn < kElements; ++turn) {
    const unsigned element = turn * group.lanes + (group.thread & (group.lanes - 1)), offset = first + element * kSize;
    const bool is_open = (chunks >> element / kElements & 1) && offset < bytes;
    if (is_open && mask[offset / kSize]) store_unit(at + offset, kSize, chunk);
  }
}

// Each lane judges a few chunks, and stores those that are wholly selected. The group then shares the others.
template <int kSize, class Word, unsigned kWords>
__device__ inline void store_masked(char* at, const char* mask, int bytes, Chunk chunk, Group group) {
  typedef MaskBytes<Word, kWords> Bytes;
  constexpr int kElements = 16 / kSize;
  const int step = int(16 * group.lanes), own = int(16 * group.thread) & (step - 1);
  const int skew = int(reinterpret_cast<uintptr_t>(at) % 16);
  const bool is_aligned = (reinterpret_cast<uintptr_t>(mask) - unsigned(skew / kSize)) % kElements == 0;
#pragma unroll 1
  for (int start = -skew; start < bytes; start += kChunksAhead * step) {
    unsigned touched = 0, full = 0;  // a bit for each of this lane's chunks
    const auto judge = [&](int k, Bytes read) {
      touched |= unsigned{read.any()} << k, full |= unsigned{read.all()} << k;
    };
    if (is_aligned && start >= 0 && start + kChunksAhead * step <= bytes) {
      const Bytes* const reads = reinterpret_cast<const Bytes*>(mask + unsigned(start + own) / kSize);
#pragma unroll
      for (int k = 0; k < kChunksAhead; ++k) judge(k, reads[unsigned(k) * group.lanes]);
    } else {
#pragma unroll
      for (int k = 0; k < kChunksAhead; ++k) {
        const int offset = start + k * step + own;
        Bytes read = {{Word(offset < bytes ? 2 : 0)}};  // a chunk that reaches past the run counts as partly selected
        if (offset >= 0 && offset + 16 <= bytes) read_mask(read, mask + unsigned(offset) / kSize);
        judge(k, read);
      }
    }
#pragma unroll
    for (int k = 0; k < kChunksAhead; ++k) {
      if (full >> k & 1) store_unit(at + (start + k * step + own), 16, chunk);
    }
    const unsigned partial = touched & ~full;
    if (vote(partial != 0, group) == 0) continue;
#ifdef __CUDA_ARCH__
    // Memory must read a sector that is partly written. Among many written ones, it does so faster if asked first.
    const bool is_crowded = __popc(vote(touched & 1, group)) * 32 >= kCrowdedLanes * int(group.lanes);
    for (int k = 0; k < kChunksAhead; ++k) {
      if (is_crowded && partial >> k & 1)
        asm volatile("prefetch.global.L2 [%0];" : : "l"(at + (start + k * step + own)));
    }
#endif
#pragma unroll 1
    for (int k = 0; k < kChunksAhead; ++k) {
      const unsigned chunks = vote(partial >> k & 1, group);
      if (chunks) store_elements<kSize>(at, mask, unsigned(start + k * step), unsigned(bytes), chunks, chunk, group);
    }
  }
}
