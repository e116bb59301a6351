// Several boxes in one launch. Each block finds its box, and each thread makes the widest stores that it allows.
#pragma once
#include "rows.h"
#include "../../_shared/parts/cut.h"

// Templates paste what follows.
struct Box {
  Rows rows;
  Divisor slots;
  unsigned unit;
};

template <unsigned kCapacity>
struct Boxes {
  unsigned end_block[kCapacity];
  Box boxes[kCapacity];
};

// As many as fit a kernel's 4 KiB of arguments, with room for the value.
constexpr unsigned kMostBoxes = (4096 - 32) / (sizeof(Box) + sizeof(unsigned));

template <unsigned kCapacity>
__global__ void __launch_bounds__(kBlock) boxes_kernel(const FILLGEN_IN_PLACE Boxes<kCapacity> all, Source source) {
  wait_for_earlier_kernels();
  int which = 0;
  while (blockIdx.x >= all.end_block[which]) ++which;
  const Box& box = all.boxes[which];
  const unsigned block = blockIdx.x - (which > 0 ? all.end_block[which - 1] : 0);
  const uint4 pattern = pattern_of(source, box.rows.view.start);
#pragma unroll
  for (unsigned k = 0; k < kBoxStores; ++k) {
    const uint32_t index = (block * kBoxStores + k) * kBlock + threadIdx.x, row = box.slots.divide(index);
    if (row >= box.rows.count) return;
    store(box.rows.start(row) + (index - row * box.slots.value) * box.unit, box.unit, pattern);
  }
}

template <unsigned kWanted, unsigned kCapacity = (kWanted < kMostBoxes ? kWanted : kMostBoxes)>
Error fill_boxes(const View& whole, const int64_t* boxes, int64_t count, Source source, Stream stream) {
  Boxes<kCapacity> all = {};
  unsigned held = 0, blocks = 0;
  Error error = kSuccess;
  for (int64_t i = 0; i < count && error == kSuccess; ++i) {
    View view = whole;
    const bool empty = !cut(view, boxes + i * 3 * kMaxRank);
    if (!empty && row_count(view) * view.row_bytes > kLargestSharedBox) {
      error = fill_merged(view, source, stream);
    } else if (!empty) {
      if (view.rank == 0) view.rank = 1, view.axes[0] = {1, 0};
      Box& box = all.boxes[held];
      box.rows = rows_of(view);
      box.unit = box.rows.unit_log2 < 4 ? 1u << box.rows.unit_log2 : 16;
      box.slots = divisor(view.row_bytes / box.unit);
      all.end_block[held++] = blocks += blocks_for(int64_t{box.rows.count} * box.slots.value, kBoxStores);
    }
    if (error == kSuccess && held > 0 && (held == kCapacity || i + 1 == count)) {
      error = launch(boxes_kernel<kCapacity>, blocks, stream, all, source);
      held = blocks = 0;
    }
  }
  return error;
}
