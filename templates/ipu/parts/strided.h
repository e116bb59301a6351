// Turns a merged view into a flat Poplar view. A tensor has no bytes, so here the View counts elements.
#pragma once
#include "given.h"

// Templates paste what follows.
// For axes that interleave or overlap: each run of elements, once.
inline poplar::Tensor by_intervals(const poplar::Tensor& flat, const View& view) {
  std::vector<poplar::Interval> runs = {poplar::Interval(0, size_t(view.row_bytes))};
  for (int axis = 0; axis < view.rank; ++axis) {
    std::vector<poplar::Interval> all;
    for (size_t i = 0, at = 0; i < size_t(view.axes[axis].extent); ++i, at += size_t(view.axes[axis].stride)) {
      for (const auto& run : runs) all.emplace_back(run.begin() + at, run.end() + at);
    }
    std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.begin() < b.begin(); });
    runs = {all[0]};
    for (const auto& run : all) {
      if (run.begin() > runs.back().end()) runs.push_back(run);
      runs.back() = poplar::Interval(runs.back().begin(), std::max(runs.back().end(), run.end()));
    }
  }
  return poplar::concat(flat.slices(runs, 0));
}

inline poplar::Tensor strided(const poplar::Tensor& flat, const View& view) {
  std::vector<size_t> spans = {size_t(view.row_bytes)};  // of a row, and then of all that lies within each axis
  bool nested = true;
  for (int i = 0; i < view.rank; ++i) {
    nested = nested && size_t(view.axes[i].stride) >= spans.back();
    spans.push_back(spans.back() + size_t((view.axes[i].extent - 1) * view.axes[i].stride));
  }
  require(spans.back() <= flat.numElements(), "the tensor is smaller than the view");
  if (!nested) return by_intervals(flat, view);
  poplar::Tensor rows = flat.slice(0, spans.back()).reshape({1, spans.back()});
  for (size_t i = spans.size() - 1; i-- > 0;) {
    // The last step along an axis has no padding after it, so it is cut apart from the others.
    const size_t outer = rows.dim(0), steps = size_t(view.axes[i].extent - 1), stride = size_t(view.axes[i].stride);
    const auto first = rows.slice(0, steps * stride, 1).reshape({outer, steps, stride}).slice(0, spans[i], 2);
    const auto last = rows.slice(steps * stride, rows.dim(1), 1).reshape({outer, 1, spans[i]});
    rows = poplar::concat(first, last, 1).reshape({outer * (steps + 1), spans[i]});
  }
  return rows.flatten();
}
