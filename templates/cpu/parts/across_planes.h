// Many close planes of two or three rows, as in xyz[:, ::2].
#pragma once
#include "given.h"
#include "../../_shared/parts/view.h"

// Templates paste what follows.
void fill_view(const View& view, Pattern pattern);

// Swaps the two inner axes, a block at a time, so that each pass finds the block still in the cache.
void fill_across_planes(const View& view, Pattern pattern) {
  constexpr int64_t kBlock = 256;
  View block = view;
  block.axes[1] = view.axes[0];
  const int64_t stride = view.axes[1].stride;
  for (int64_t left = view.axes[1].extent; left > 0; left -= kBlock, block.start += kBlock * stride) {
    block.axes[0] = {left < kBlock ? left : kBlock, stride};
    fill_view(block, pattern);
  }
}
