// A dense fill.
#pragma once
#include "given.h"

// Templates paste what follows.
// One 16-byte store a thread. The first `idle` threads have none, so that each warp starts on a 128-byte line.
// The first few also write the `head` bytes before the aligned body, and the `tail` bytes after it.
__global__ void __launch_bounds__(kBlock)
    dense_kernel(uint4* body, uint32_t idle, uint32_t count, unsigned head, unsigned tail, Source source) {
  wait_for_earlier_kernels();
  char* const start = reinterpret_cast<char*>(body) - head;
  const uint4 pattern = pattern_of(source, start);
  const uint32_t thread = blockIdx.x * kBlock + threadIdx.x;
  if (thread - idle < count) body[thread - idle] = pattern;
  if (thread < head / kWord) store(start + thread * kWord, kWord, pattern);
  if (thread < tail / kWord) store(reinterpret_cast<char*>(body + count) + thread * kWord, kWord, pattern);
}

inline Error fill_dense(char* start, int64_t bytes, Source source, Stream stream) {
  Error error = kSuccess;
  for (int64_t done = 0; done < bytes && error == kSuccess; done += 16 * kMaxStores) {
    const int64_t share = bytes - done < 16 * kMaxStores ? bytes - done : 16 * kMaxStores;
    const unsigned to_aligned = -offset_in(start, 16) % 16, head = share < to_aligned ? unsigned(share) : to_aligned;
    char* const body = start + done + head;
    const uint32_t idle = offset_in(body, 128) / 16, count = uint32_t((share - head) / 16), tail = (share - head) & 15;
    const unsigned blocks = count ? blocks_for(int64_t{idle} + count, 1) : 1;
    error = launch(dense_kernel, blocks, stream, reinterpret_cast<uint4*>(body), idle, count, head, tail, source);
  }
  return error;
}
