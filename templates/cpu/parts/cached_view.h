// One thread's fill of a view that fits the caches.
#pragma once
#include "given.h"
#include "../../_shared/parts/view.h"

// Templates paste what follows.
void fill_view(const View& view, Pattern pattern) {
  if (try_short_rows(view, pattern, 0)) return;
  const int64_t row_bytes = view.row_bytes;
  const auto fill_row = [=](char* at) {
    __builtin_prefetch(at, 1);
    __builtin_prefetch(at + row_bytes - 1, 1);
    fill_run(at, row_bytes, pattern);
  };
  // The loop stands here twice, so that the compiler keeps in each only the part of fill_run that it needs.
  if (row_bytes < 64) return for_each_row(view, fill_row);
  for_each_row(view, fill_row);
}
