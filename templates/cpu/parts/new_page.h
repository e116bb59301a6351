// Finds pages that were never touched. mincore could tell too, but system-call filters forbid it.
#pragma once
#include "given.h"

// Templates paste what follows.
// Fills one element, and says whether that took a page fault. The system zeroes a new page, which leaves it cached.
__attribute__((unused)) bool is_new_page(char* element, Pattern pattern) {
#ifdef __linux__
  struct rusage before, after;
  if (getrusage(RUSAGE_THREAD, &before) != 0) return false;
  fill_run(element, kElementBytes, pattern);
  return getrusage(RUSAGE_THREAD, &after) == 0 && after.ru_minflt > before.ru_minflt;
#else
  return (void)element, (void)pattern, false;
#endif
}
