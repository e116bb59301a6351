// What one thread of a launch does.
#pragma once
#include "piece.h"

#define store_selected store_run

// Templates paste what follows.
__device__ inline void fill_block(const unsigned char* table, unsigned block, unsigned thread) {
  const Contents contents = *reinterpret_cast<const Contents*>(table);
  const Entry* const entries = reinterpret_cast<const Entry*>(table + contents.entries);
  uint32_t which = 0;
  for (uint32_t left = contents.count; left > 1; left -= left / 2) {
    if (entries[which + left / 2].first_block <= block) which += left / 2;
  }
  const Piece& piece = *reinterpret_cast<const Piece*>(table + entries[which].piece);
  const Level* const levels = reinterpret_cast<const Level*>(&piece + 1);
  const Pattern pattern(piece.value, table);
  const uint32_t groups = kBlock >> piece.lanes_log2;
  uint32_t item = (block - entries[which].first_block) * groups * piece.repeats + (thread >> piece.lanes_log2);
#pragma unroll 1
  for (unsigned left = piece.repeats; left > 0 && item < piece.items; --left, item += groups) {
    uint32_t row = piece.segments.divide(item);
    const uint32_t segment = item - row * piece.segments.value;
    int64_t place[kSteps];
    for (int k = 0; k < kSteps; ++k) place[k] = piece.origin[k];
#pragma unroll 1
    for (unsigned i = 0; i < piece.rank; ++i) {
      const uint32_t outer = levels[i].extent.divide(row), index = row - outer * levels[i].extent.value;
      for (int k = 0; k < kSteps; ++k) place[k] += index * levels[i].steps[k];
      row = outer;
    }
    Run run = piece.rule.select(place, piece.row_bytes, table);
    // Segments meet at the start of a cache line.
    const int64_t from = (int64_t{segment} << piece.segment_log2) - (place[0] & 127);
    const int64_t to = from + (int64_t{1} << piece.segment_log2);
    if (run.from < from) run.from = from;
    if (run.to > to && segment + 1 < piece.segments.value) run.to = to;
    if (run.from < run.to) store_selected(piece, place, run, pattern, thread);
  }
}
