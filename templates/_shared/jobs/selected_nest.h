// Nests the axes of a job that has a selection.
#pragma once
#include "nest.h"
#include "where.h"

// Templates paste what follows.
// Keeps the loops in the order of their strides, so that neighbouring rows are filled together.
inline Loop& insert(Nest& nest, const Loop& loop) {
  const auto reach = [](const Loop& each) { return each.steps[0] < 0 ? -each.steps[0] : each.steps[0]; };
  int i = nest.rank++;
  for (; i > 0 && i < kMaxRank && reach(nest.loops[i - 1]) > reach(loop); --i) nest.loops[i] = nest.loops[i - 1];
  return nest.loops[i] = loop;
}

// The axes along which no operand changes merge as those of any view do. The axis `left_out` gets no loop.
inline void nest_selected(Nest& nest, View view, const Where& where, int left_out) {
  constexpr int kOperands = kSteps > 2 ? 2 : 1;
  Loop changing[kMaxRank] = {};
  for (int i = 0; i < kMaxRank && i < view.rank; ++i) {
    Loop loop = {view.axes[i].extent, {view.axes[i].stride}};
    int64_t changes = 0;
    for (int k = 0; k < kOperands; ++k) changes |= loop.steps[1 + k] = where.operands[k].steps[i];
    if (changes && i != left_out) changing[i] = loop;
    if (changes || i == left_out) view.axes[i] = {1, 0};
  }
  nest_view(nest, view);
  for (int k = 0; k < kOperands; ++k) nest.origin[1 + k] = where.operands[k].origin;
  for (const Loop& loop : changing) {
    if (loop.extent > 1) insert(nest, loop);
  }
  // A loop joins the one within it if all its steps continue that one's.
  const int rank = nest.rank;
  nest.rank = rank > 0;
  for (int i = 1; i < kMaxRank && i < rank; ++i) {
    Loop& inner = nest.loops[nest.rank - 1];
    bool continues = true;
    for (int k = 0; k < kSteps; ++k) continues &= nest.loops[i].steps[k] == inner.steps[k] * inner.extent;
    if (continues) inner.extent *= nest.loops[i].extent;
    if (!continues) nest.loops[nest.rank++] = nest.loops[i];
  }
}
