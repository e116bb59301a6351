// A dense fill that may be large.
#pragma once
#include "new_page.h"
#include "streaming_policy.h"
#include "threads.h"

// Templates paste what follows.
// One request for many pages is cheaper than a fault for each. A step at a time, they are still cached.
void fill_new_pages(char* at, int64_t bytes, Pattern pattern) {
  for (int64_t done = 0; done < bytes; done += kNewPagesStep) {
    const int64_t step = bytes - done < kNewPagesStep ? bytes - done : kNewPagesStep;
#ifdef MADV_POPULATE_WRITE
    madvise(at + done - offset_in(at, 4096), size_t(step + offset_in(at, 4096)), MADV_POPULATE_WRITE);
#endif
    fill_run(at + done, step, pattern);
  }
}

__attribute__((noinline)) void fill_large(char* start, int64_t bytes, Pattern pattern) {
  share_out(bytes, [=](int thread, int team) {
    const int64_t pages = bytes / 4096, from = pages * thread / team * 4096;
    const int64_t share = (thread + 1 == team ? bytes : pages * (thread + 1) / team * 4096) - from;
    const bool is_new = share >= 8 * kNewPagesStep && is_new_page(start + from + share / 8192 * 4096, pattern);
    if (is_new) return fill_new_pages(start + from, share, pattern);
#ifdef __x86_64__
    if (share >= kMinStreamedRun && streaming_pays(bytes, share, team, pattern)) {
      stream_run(start + from, share, pattern);
      return _mm_sfence();
    }
#endif
    if (share > 0) fill_run(start + from, share, pattern);
  });
}
