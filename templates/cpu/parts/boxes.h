// All regions of a view, in one parallel region.
#pragma once
#include "large_view.h"
#include "shares.h"
#include "../../_shared/parts/cut.h"

// Templates paste what follows.
void fill_boxes(const View& whole, const int64_t* boxes, int64_t count, Pattern pattern) {
  share_items<View>(
      count, [&](int64_t i, View& view) { return cut(view = whole, boxes + i * 3 * kMaxRank); },
      [=](const View& view, int thread, int team, int64_t) { fill_part(view, pattern, thread, team); });
}
