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

// Whether at least `count` of every 32 lanes say yes. The answer only chooses between methods that are both right.
__device__ inline bool do_many_say(bool yes, unsigned count, Group group) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return unsigned(__popc(vote(yes, group))) * 32 >= count * group.lanes;
#else
  return (void)yes, group.lanes > count;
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

// A run with its mask. An offset before the run wraps around, and so lies past its end.
template <unsigned kSize>
struct MaskedRun {
  static constexpr unsigned kElements = 16 / kSize;  // of a chunk
  char* at;
  const char* mask;
  unsigned bytes;

  // Takes the elements at `start + own + i * gap`, if they lie in one of the `chunks` from `start` on. All reads come
  // before the first store, so that they overlap.
  __device__ void store_elements(unsigned start, unsigned chunks, unsigned own, unsigned gap, Chunk chunk) const {
    char selected[kElements];
#pragma unroll
    for (unsigned i = 0; i < kElements; ++i) {
      const unsigned offset = start + own + i * gap;
      selected[i] = offset < bytes && (chunks >> (own + i * gap) / 16 & 1) ? mask[offset / kSize] : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < kElements; ++i) {
      if (selected[i]) store_unit(at + (start + own + i * gap), kSize, chunk);
    }
  }
};

// Each lane judges four chunks, and stores those that are wholly selected. The others go element by element.
template <int kSize, class Word, unsigned kWords>
__device__ inline void store_masked(char* at, const char* mask, int bytes, Chunk chunk, Group group) {
  typedef MaskBytes<Word, kWords> Bytes;
  constexpr int kElements = 16 / kSize, kChunks = 4;
  const MaskedRun<unsigned{kSize}> run = {at, mask, unsigned(bytes)};
  const int step = int(16 * group.lanes), own = int(16 * group.thread) & (step - 1);
  const int skew = int(reinterpret_cast<uintptr_t>(at) % 16);
  const bool is_aligned = (reinterpret_cast<uintptr_t>(mask) - unsigned(skew / kSize)) % kElements == 0;
#pragma unroll 1
  for (int start = -skew; start < bytes; start += kChunks * step) {
    unsigned touched = 0, full = 0;  // a bit for each of this lane's chunks
    const auto judge = [&](int k, Bytes read) {
      touched |= unsigned{read.any()} << k, full |= unsigned{read.all()} << k;
    };
    if (is_aligned && start >= 0 && start + kChunks * step <= bytes) {
      const Bytes* const reads = reinterpret_cast<const Bytes*>(mask + unsigned(start + own) / kSize);
#pragma unroll
      for (int k = 0; k < kChunks; ++k) judge(k, reads[unsigned(k) * group.lanes]);
    } else {
#pragma unroll
      for (int k = 0; k < kChunks; ++k) {
        const int offset = start + k * step + own;
        Bytes read = {{Word(offset < bytes ? 2 : 0)}};  // a chunk that reaches past the run counts as partly selected
        if (offset >= 0 && offset + 16 <= bytes) read_mask(read, mask + unsigned(offset) / kSize);
        judge(k, read);
      }
    }
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (full >> k & 1) store_unit(at + (start + k * step + own), 16, chunk);
    }
    unsigned partial = touched & ~full;
    if (vote(partial != 0, group) == 0) continue;
#ifdef __CUDA_ARCH__
    // Memory must read a sector that is partly written. Among many written ones, it does so faster if asked first.
    const bool is_crowded = do_many_say(touched & 1, kCrowdedLanes, group) || full;
    for (int k = 0; k < kChunks; ++k) {
      if (is_crowded && partial >> k & 1)
        asm volatile("prefetch.global.L2 [%0];" : : "l"(at + (start + k * step + own)));
    }
#endif
    if (do_many_say(partial & 1, kSharingLanes, group)) {
      // Neighbouring lanes take neighbouring elements, so that the stores to a sector reach memory as one request.
#pragma unroll 1
      for (int k = 0; k < kChunks; ++k) {
        const unsigned chunks = vote(partial >> k & 1, group);
        run.store_elements(unsigned(start + k * step), chunks, unsigned(own / kElements), kSize * group.lanes, chunk);
      }
      continue;
    }
    for (; partial; partial &= partial - 1) {
      const int k = partial & 1 ? 0 : partial & 2 ? 1 : partial & 4 ? 2 : 3;
      run.store_elements(unsigned(start + k * step + own), 1, 0, kSize, chunk);
    }
  }
}
