// A run in which each element has its own byte of a mask.
#pragma once
#include "warp.h"

// Templates paste what follows.
// A bit for each byte that is not 0. Each such byte keeps only its top bit, and the product gathers those four.
__device__ inline uint32_t bits_of(uint32_t bytes) {
  return ((((bytes & 0x7f7f7f7fu) + 0x7f7f7f7fu) | bytes) & 0x80808080u) * 0x00204081u >> 28;
}

// A lane takes a share of kChunks chunks of 16 bytes at a time, with the other lanes' chunks between them. `Bits`
// has a bit for each element of a share. Positions count in elements, from the start of the run.
template <int kSize, class Bits, class Word>
struct MaskedRun {
  static constexpr int kElements = 16 / kSize;  // of a chunk
  static constexpr unsigned kWholeChunk = (1u << kElements) - 1;

  char* at;
  const char* mask;
  int count, row_start, row_end;  // the mask may be read between the last two
  Chunk chunk;
  Group group;

  __device__ int lane() const { return int(group.thread & (group.lanes - 1)); }
  __device__ int step() const { return kElements * int(group.lanes); }
  __device__ static unsigned of_chunk(Bits bits, int k) { return unsigned(bits >> k * kElements) & kWholeChunk; }
  __device__ void store(int position, unsigned bytes) const { store_unit(at + position * kSize, bytes, chunk); }

  // One load for each chunk, if the run consists of whole chunks and their masks are aligned.
  __device__ Bits read_chunks(int first) const {
    constexpr int kWords = kElements / int(sizeof(Word));
    struct alignas(kElements) Words {
      Word each[unsigned{kWords}];
    } words[kChunks] = {};
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (first + k * step() < count) words[k] = *reinterpret_cast<const Words*>(mask + (first + k * step()));
    }
    Bits bits = 0;
#pragma unroll
    for (int i = 0; i < kChunks * kWords; ++i) {
      bits |= Bits{bits_of(words[i / kWords].each[i % kWords])} << i * int(sizeof(Word));
    }
    return bits;
  }

  // Any other mask is read in aligned words of four bytes, as far as these lie within the row.
  __device__ int word_start(int position) const { return position - int(uintptr_t(mask + position) % 4); }
  __device__ bool is_within_row(int word) const { return word >= row_start && word + 4 <= row_end; }

  __device__ Bits read_words(int first) const {
    Bits bits = 0;
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      const int position = first + k * step(), word = word_start(position);
      uint32_t own = 0;
#pragma unroll
      for (int i = 0; i < kElements + 3; i += 4) {
        const bool is_read = position < count && is_within_row(word + i);
        own |= bits_of(is_read ? *reinterpret_cast<const uint32_t*>(mask + word + i) : 0) << i;
      }
      bits |= Bits{own >> (position - word) & kWholeChunk} << k * kElements;
    }
    return bits;
  }

  // Those words leave out up to three elements at each end of the row.
  __device__ void store_row_ends() const {
#pragma unroll 1
    for (int i = lane(); i < 6; i += int(group.lanes)) {
      const int position = i < 3 ? i : count + 2 - i;
      const bool is_left_out = unsigned(position) < unsigned(count) && !is_within_row(word_start(position));
      if (is_left_out && mask[position]) store(position, kSize);
    }
  }

  // Returns the elements that are left.
  __device__ Bits store_whole_chunks(int first, Bits bits) const {
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (of_chunk(bits, k) == kWholeChunk) store(first + k * step(), 16), bits ^= Bits{kWholeChunk} << k * kElements;
    }
    return bits;
  }

  __device__ void store_alone(int first, Bits bits) const {
    for (; bits; bits &= bits - 1) {
      const unsigned i = unsigned(sizeof bits == 8 ? __ffsll(static_cast<long long>(bits)) : __ffs(int(bits))) - 1;
      store(first + int(i / kElements) * step() + int(i % kElements), kSize);
    }
  }

  // Neighbouring lanes take neighbouring elements, so that the stores to one sector reach memory as one request.
  __device__ void store_together(int start, Bits bits, Warp warp) const {
#pragma unroll 1
    for (int k = 0; k < kChunks; ++k) {
      if (warp.count(of_chunk(bits, k)) == 0) continue;
#pragma unroll
      for (int turn = 0; turn < kElements; ++turn) {
        const unsigned i = unsigned(turn * int(group.lanes) + lane());
        if (warp.from_lane(of_chunk(bits, k), i / kElements, group) >> i % kElements & 1)
          store(start + k * step() + int(i), kSize);
      }
    }
  }

  // Memory must read a sector that is partly written. Among many written ones, it does so faster if asked first.
  __device__ void prefetch_chunks(int first, Bits bits) const {
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (of_chunk(bits, k)) prefetch(at + (first + k * step()) * kSize);
    }
  }

  __device__ void store_selected() {
    const Warp warp = {};
    const int skew = int(uintptr_t(at) % 16) / kSize;
    const bool has_whole_chunks = skew == 0 && (uintptr_t(mask) | unsigned(count)) % kElements == 0;
    int start = -skew;
#pragma unroll 1
    do {
#if defined(__CUDA_ARCH__)
      // This hides from the compiler that the number stays the same. It would keep every offset in a register.
      asm volatile("" : "+r"(group.lanes));
#endif
      const int first = start + lane() * kElements;
      const Bits all = has_whole_chunks ? read_chunks(first) : read_words(first), left = store_whole_chunks(first, all);
      if (warp.count(left) == 0) continue;
      const unsigned ragged_lanes = warp.count(left & (left - 1));
      const bool has_whole_neighbours = warp.count(all != left);
      if (ragged_lanes >= kCrowdedLanes || has_whole_neighbours) prefetch_chunks(first, left);
      const bool is_shared = ragged_lanes >= kSharingLanes && warp.has_whole_groups(group);
      is_shared ? store_together(start, left, warp) : store_alone(first, left);
    } while (warp.count((start += kChunks * step()) < count));
    if (!has_whole_chunks) store_row_ends();
  }
};

template <int kSize, class Bits, class Word>
__device__ inline void store_masked(const Piece& piece, const int64_t* place, Run run, Chunk chunk, Group group) {
  // A word of the mask reaches at most three elements past the run, so the row need only be known for four more. Those
  // take at most 32 bytes.
  const int before = run.from > 0 ? 4 : 0, count = int(unsigned(run.to - run.from) / kSize);
  const int after = piece.row_bytes - run.to < 32 ? int(unsigned(piece.row_bytes - run.to) / kSize) : 4;
  char* const at = reinterpret_cast<char*>(place[0] + run.from);
  const char* const mask = piece.rule.mask + place[1] + uint64_t(run.from) / kSize;
  MaskedRun<kSize, Bits, Word>{at, mask, count, -before, count + after, chunk, group}.store_selected();
}
