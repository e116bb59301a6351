// A planned job as a launch sees it, and how a few threads fill one run together.
#pragma once
#include "periodic_pattern.h"

// Templates paste what follows.
// Rows are cut into segments, and each segment is an item. A group of lanes takes `repeats` items, one after another.
// In the table, a Level for each loop follows.
struct Piece {
  int64_t origin[kSteps], row_bytes;
  Value value;
  uint32_t items, item_blocks;  // any further blocks store the ragged ends of all rows
  Divisor segments;
  uint8_t rank, segment_log2, lanes_log2, repeats;
  uint8_t unit;  // the widest store that the ends of all runs allow
  bool prefetches, has_ends_apart;
  bool is_stepped;  // whether its runs go to `store_in_steps`
  Rule rule;
};

// The threads that fill one run together, and which parts of it they store.
struct Group {
  unsigned lanes, thread;
  bool stores_sectors, stores_ends;
};

struct Level {
  Divisor extent;
  int64_t steps[kSteps];
};

// The table starts with these two numbers, and ends with the entries.
struct Contents {
  uint32_t count, entries;
};

struct Entry {
  uint32_t first_block, piece;
};

// One lane by itself needs the fewest stores if they grow to 16 bytes and shrink again.
__device__ inline void store_in_steps(char* at, uint32_t bytes, uint32_t phase, const Pattern& pattern) {
  uint32_t done = 0;
  const auto store = [&](unsigned width) {
    store_unit(at + done, width, pattern.chunk_at(phase + done, width)), done += width;
  };
#pragma unroll
  for (unsigned width = 1; width < 16; width *= 2) {
    if (reinterpret_cast<uintptr_t>(at + done) & width && bytes - done >= width) store(width);
  }
#pragma unroll 1
  while (bytes - done >= 16) store(16);
#pragma unroll
  for (unsigned width = 8; width > 0; width /= 2) {
    if (bytes - done >= width) store(width);
  }
}

// A run is whole sectors of 32 bytes, which get 16-byte stores, between two ragged ends.
__device__ inline void store_run(const Piece& piece, const int64_t* place, Run run, const Pattern& pattern,
                                 Group group) {
  char* const at = reinterpret_cast<char*>(place[0] + run.from);
  const unsigned lanes = group.lanes, lane = group.thread & (lanes - 1), unit = piece.unit;
  const uint32_t bytes = uint32_t(run.to - run.from), phase = pattern.phase_at(run.from);
  const uint32_t to_sector = uint32_t(-(place[0] + run.from)) % 32, head = bytes < to_sector ? bytes : to_sector;
  const uint32_t body = (bytes - head) / 32 * 32;
  // Memory must read a partly written sector before it can write it back. It does so faster if asked first.
  if (piece.prefetches && group.stores_ends) {
    const bool has_tail = bytes > head + body;
    if (lane == 0 ? head : lane == 1 && has_tail) prefetch(lane == 0 ? at : at + head + body);
    if (lanes == 1 && has_tail) prefetch(at + head + body);
  }
  if (piece.is_stepped) return store_in_steps(at, bytes, phase, pattern);
  if (group.stores_sectors) {
#pragma unroll 1
    for (uint32_t i = head + lane * 16; i < head + body; i += lanes * 16) {
      store_unit(at + i, 16, pattern.chunk_at(phase + i, 16));
    }
  }
  if (group.stores_ends) {
#pragma unroll 1
    for (uint32_t i = lane * unit; i < bytes - body; i += lanes * unit) {
      const uint32_t offset = i < head ? i : i + body;
      store_unit(at + offset, unit, pattern.chunk_at(phase + offset, unit));
    }
  }
}
