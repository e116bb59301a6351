// Rows of several 32-byte sectors.
#pragma once
#include "rows.h"

// Templates paste what follows.
// Memory must read a partly written 32-byte sector before it can write it back, which is slow in the midst
// of a stream of whole ones. So the first blocks write whole sectors only, and the last all the ragged ends.
// Ends in place take up to twice as long, even with prefetches, and ends after each few rows also lose.
__global__ void __launch_bounds__(kBlock)
    long_rows_kernel(Rows rows, Divisor slots, unsigned whole_blocks, Source source) {
  wait_for_earlier_kernels();
  const uint4 pattern = pattern_of(source, rows.view.start);
  const int64_t row_bytes = rows.view.row_bytes;
  if (blockIdx.x < whole_blocks) {
#pragma unroll
    for (unsigned k = 0; k < kWholeStores; ++k) {
      const uint32_t index = (blockIdx.x * kWholeStores + k) * kBlock + threadIdx.x, row = slots.divide(index);
      if (row >= rows.count) return;
      char* const start = rows.start(row);
      const int64_t offset = (32 - offset_in(start, 32)) % 32 + int64_t{index - row * slots.value} * 16;
      if (offset < row_bytes - offset_in(start + row_bytes, 32)) store(start + offset, 16, pattern);
    }
    return;
  }
  // Neighbouring threads share an end, so that it reaches the cache as one request.
  const unsigned lanes_log2 = 5 - rows.unit_log2;
#pragma unroll
  for (unsigned k = 0; k < kEndStores; ++k) {
    const uint32_t index = ((blockIdx.x - whole_blocks) * kEndStores + k) * kBlock + threadIdx.x;
    const uint32_t end = index >> lanes_log2, in_sector = (index << rows.unit_log2) % 32;
    if (end / 2 >= rows.count) return;
    const bool last = end % 2;
    char* const edge = rows.start(end / 2) + (last ? row_bytes : 0);
    const unsigned split = offset_in(edge, 32);
    if (split != 0 && (in_sector < split) == last) store(edge - split + in_sector, 1u << rows.unit_log2, pattern);
  }
}

inline Error launch_long_rows(const Rows& rows, Source source, Stream stream) {
  const Divisor slots = divisor(rows.view.row_bytes / 32 * 2);
  const unsigned whole_blocks = blocks_for(int64_t{rows.count} * slots.value, kWholeStores);
  const int64_t end_stores = int64_t{rows.count} * 64 >> rows.unit_log2;
  const unsigned end_blocks = rows.unit_log2 == 5 ? 0 : blocks_for(end_stores, kEndStores);
  return launch(long_rows_kernel, whole_blocks + end_blocks, stream, rows, slots, whole_blocks, source);
}
