// All regions of a view, in one parallel region.
#pragma once
#include "large_view.h"
#include "threads.h"
#include "../../_shared/parts/cut.h"

// Templates paste what follows.
void fill_boxes(const View& whole, const int64_t* boxes, int64_t count, Pattern pattern) {
  int64_t bytes = 0;
  for (int64_t i = 0; i < count; ++i) {
    View view = whole;
    if (cut(view, boxes + i * 3 * kMaxRank)) bytes += footprint(view);
  }
  const auto work = [&](int thread, int team) {
    for (int64_t i = 0; i < count; ++i) {
      View view = whole;
      if (cut(view, boxes + i * 3 * kMaxRank)) fill_part(view, pattern, thread, team);
    }
  };
  if (bytes < kSmallBytes) return work(0, 1);
  share_out(bytes, work);
}
