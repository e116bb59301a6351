// Steps through the outer axes of a merged view.
#pragma once
#include "../../_shared/parts/view.h"

// Templates paste what follows.
// A plane is the rows along the innermost axis. This moves to the next one, and returns false after the last.
inline bool next_plane(const View& view, int64_t* index, char*& plane) {
  for (int i = 1; i < kMaxRank && i < view.rank; ++i) {
    int64_t& position = index[i - 1];
    if (++position < view.axes[i].extent) return plane += view.axes[i].stride, true;
    plane -= (position - 1) * view.axes[i].stride;
    position = 0;
  }
  return false;
}
