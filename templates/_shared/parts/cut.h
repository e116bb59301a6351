// Cuts a region from a view that has not been merged.
#pragma once
#include "merge.h"

// Templates paste what follows.
// Narrows an axis to a start, a stop and a step, which mean what they do in NumPy. Returns the first index that is
// left, or -1 if there is none.
inline int64_t narrow(Axis& axis, const int64_t* slice) {
  const int64_t step = slice[2], least = step < 0 ? -1 : 0, most = axis.extent + least;
  int64_t ends[2] = {slice[0], slice[1]};
  for (int64_t& end : ends) {
    if (end < 0) end += axis.extent;
    end = end < least ? least : end > most ? most : end;
  }
  const int64_t span = step < 0 ? ends[0] - ends[1] : ends[1] - ends[0];
  if (span <= 0) return -1;
  axis.extent = step == 1 ? span : (span - 1) / (step < 0 ? -step : step) + 1;
  if (axis.extent > 1) axis.stride *= step;
  return ends[0];
}

// Narrows a view to a box, and says whether anything is left. A box is a slice for each axis, outermost first.
inline bool cut(View& view, const int64_t* box) {
  for (int i = kMaxRank; i-- > 0; box += 3) {
    const int64_t stride = view.axes[i].stride, first = narrow(view.axes[i], box);
    if (first < 0) return false;
    view.start += first * stride;
  }
  return merge(view), true;
}
