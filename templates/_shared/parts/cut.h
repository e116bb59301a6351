// Cuts a region from a view that has not been merged.
#pragma once
#include "merge.h"

// Templates paste what follows.
// Narrows a view to a box, and says whether anything is left. A box is a start, a stop and a step for each
// axis, outermost first, which mean what they do in NumPy.
inline bool cut(View& view, const int64_t* box) {
  for (int i = kMaxRank; i-- > 0; box += 3) {
    Axis& axis = view.axes[i];
    const int64_t step = box[2], least = step < 0 ? -1 : 0, most = axis.extent + least;
    int64_t ends[2] = {box[0], box[1]};
    for (int64_t& end : ends) {
      if (end < 0) end += axis.extent;
      end = end < least ? least : end > most ? most : end;
    }
    const int64_t span = step < 0 ? ends[0] - ends[1] : ends[1] - ends[0];
    if (span <= 0) return false;
    view.start += ends[0] * axis.stride;
    axis.extent = step == 1 ? span : (span - 1) / (step < 0 ? -step : step) + 1;
    if (axis.extent > 1) axis.stride *= step;
  }
  merge(view);
  return true;
}
