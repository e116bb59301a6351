// One thread's part of a view that may be large.
#pragma once
#include "cached_view.h"
#include "new_page.h"
#include "streaming_policy.h"
#include "../../_shared/parts/split.h"

// Templates paste what follows.
// What counts is the cache lines that are touched, however little of each is written.
int64_t footprint(const View& view) {
  const bool close = view.rank > 0 && view.axes[0].stride < view.row_bytes + 64;
  return row_count(view) * (close ? view.axes[0].stride : view.row_bytes + 64);
}

#ifdef __x86_64__
// From a row to one that the walk reaches at least 16 rows and a page later.
int64_t look_ahead(const View& view) {
  int64_t inner_rows = 1;
  for (int i = 0; i < kMaxRank && i < view.rank; ++i) {
    const Axis axis = view.axes[i];
    const int64_t steps = 1 + (16 / inner_rows > 4096 / axis.stride ? 16 / inner_rows : 4096 / axis.stride);
    if (axis.extent >= 4 * steps) return steps * axis.stride;
    inner_rows *= axis.extent;
  }
  return 0;
}

// Past the caches, each line that is not streamed must be read first. Asking early hides the wait.
void fill_uncached(const View& view, Pattern pattern, bool streamed) {
  const int64_t row_bytes = view.row_bytes, ahead = look_ahead(view);
  if (try_short_rows(view, pattern, ahead)) return;
  for_each_row(view, [=](char* at) {
    char *const start = at + ahead, *const end = start + row_bytes;
    if (streamed) {
      if (offset_in(start, 64)) __builtin_prefetch(start, 1);
      if (offset_in(end, 64)) __builtin_prefetch(end, 1);
      return stream_run(at, row_bytes, pattern);
    }
    for (char* line = start; line < end; line += 64) __builtin_prefetch(line, 1);
    __builtin_prefetch(end - 1, 1);
    fill_run(at, row_bytes, pattern);
  });
  _mm_sfence();
}
#endif

void fill_part(View part, Pattern pattern, int thread, int team) {
  __attribute__((unused)) const int64_t bytes = footprint(part);
  if (!take_part(part, thread, team)) return;
#ifdef __x86_64__
  const Axis outer = part.rank > 0 ? part.axes[part.rank - 1] : Axis{part.row_bytes / kElementBytes, kElementBytes};
  char* const middle = part.start + outer.extent / 2 * outer.stride;
  if (streaming_pays(bytes, part.row_bytes, team, pattern) && !is_new_page(middle, pattern)) {
    // Short rows gain less by streaming, so they wait until the caches are no help at all.
    const bool pays = part.row_bytes >= kLongRowBytes || streaming_pays(bytes / 2, part.row_bytes, team, pattern);
    return fill_uncached(part, pattern, pays && part.row_bytes >= kMinStreamedRun);
  }
#endif
  fill_view(part, pattern);
}
