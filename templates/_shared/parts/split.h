// Splits a merged view among threads or launches.
#pragma once
#include "view.h"

// Templates paste what follows.
inline int64_t row_count(const View& view) {
  int64_t count = 1;
  for (int i = 0; i < kMaxRank && i < view.rank; ++i) count *= view.axes[i].extent;
  return count;
}

// Narrows a view to one of `parts` pieces, and says whether anything is left. It cuts the outermost axis that is long
// enough to cut evenly, or else the longest, and avoids pieces below a page. A row counts as an axis of pages.
inline bool take_part(View& view, int64_t part, int64_t parts) {
  constexpr int64_t kPage = 4096;
  Axis pages = {view.row_bytes / kPage, kPage}, *axis = &pages;
  for (int i = 0; i < kMaxRank && i < view.rank; ++i) {
    const int64_t extent = view.axes[i].extent;
    const bool below_a_page = axis->extent * axis->stride < parts * kPage;
    if (extent >= (below_a_page ? parts : 8 * parts) || extent > axis->extent) axis = &view.axes[i];
  }
  const int64_t first = axis->extent * part / parts;
  view.start += first * axis->stride;
  axis->extent = axis->extent * (part + 1) / parts - first;
  if (axis == &pages) view.row_bytes = pages.extent * kPage + (part + 1 == parts ? view.row_bytes % kPage : 0);
  return axis == &pages ? view.row_bytes > 0 : axis->extent > 0;
}
