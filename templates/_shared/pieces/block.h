// What one thread of a launch does.
#pragma once
#include "piece.h"

#define store_selected store_run

// Templates paste what follows.
// `block` counts from the piece's first.
__device__ inline void fill_piece(const unsigned char* table, uint32_t offset, unsigned block, unsigned thread) {
  const Piece& piece = *reinterpret_cast<const Piece*>(table + offset);
  const Level* const levels = reinterpret_cast<const Level*>(&piece + 1);
  const Pattern pattern(piece.value, table);
  const bool are_ends = block >= piece.item_blocks;
  const unsigned lanes_log2 = are_ends ? kEndLanesLog2 : piece.lanes_log2, repeats = are_ends ? 1 : piece.repeats;
  const Group group = {1u << lanes_log2, thread, !are_ends, are_ends || !piece.has_ends_apart};
  const uint32_t groups = kBlock >> lanes_log2, items = are_ends ? piece.segments.divide(piece.items) : piece.items;
  uint32_t item = (are_ends ? block - piece.item_blocks : block) * groups * repeats + (thread >> lanes_log2);
#pragma unroll 1
  for (unsigned left = repeats; left > 0 && item < items; --left, item += groups) {
    uint32_t row = are_ends ? item : piece.segments.divide(item);
    const uint32_t segment = item - row * piece.segments.value;
    int64_t place[kSteps];
    for (int k = 0; k < kSteps; ++k) place[k] = piece.origin[k];
    for (int i = 0; i < kMaxRank; ++i) {
      if (i >= piece.rank) break;
      const uint32_t outer = levels[i].extent.divide(row), index = row - outer * levels[i].extent.value;
      for (int k = 0; k < kSteps; ++k) place[k] += index * levels[i].steps[k];
      row = outer;
    }
    Run run = piece.rule.select(place, piece.row_bytes, table);
    if (!are_ends && piece.segments.value > 1) {
      // Segments meet at the start of a cache line.
      const int64_t from = (int64_t{segment} << piece.segment_log2) - (place[0] & 127);
      const int64_t to = from + (int64_t{1} << piece.segment_log2);
      if (run.from < from) run.from = from;
      if (run.to > to && segment + 1 < piece.segments.value) run.to = to;
    }
    if (run.from < run.to) store_selected(piece, place, run, pattern, group);
  }
}

// The first piece has a fixed place, so a kernel for that piece alone reads its fields at no cost.
template <bool kIsAlone>
__device__ inline void fill_block(const unsigned char* table, unsigned block, unsigned thread) {
  if (kIsAlone) return fill_piece(table, sizeof(Contents), block, thread);
  const Contents contents = *reinterpret_cast<const Contents*>(table);
  const Entry* entry = reinterpret_cast<const Entry*>(table + contents.entries);
  for (uint32_t left = contents.count; left > 1; left -= left / 2) {
    if (entry[left / 2].first_block <= block) entry += left / 2;
  }
  fill_piece(table, entry->piece, block - entry->first_block, thread);
}
