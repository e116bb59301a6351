// From which size streaming stores pay.
#pragma once
#include "caches.h"

// Templates paste what follows.
// Streaming stores bypass the caches, so they win only where the data would not stay there anyway.
inline bool streaming_pays(int64_t bytes, int64_t run_bytes, int team, Pattern pattern) {
  const int64_t last = int64_t{caches().last_kib} << 10, kept = last < kMostCachedBytes ? last : kMostCachedBytes;
  const int64_t capacity = kept * ((team - 1) / caches().last_sharers + 1);
  if (!__builtin_cpu_is("amd")) return bytes >= (team > 1 ? capacity : capacity / kOneThreadDivisor);
  // AMD writes zeros far faster past the caches, as its string stores do by themselves on the longest runs.
  if (is_zero(pattern)) return bytes > capacity && run_bytes < kAmdStringStoreCaches * kept;
  return bytes >= kAmdCaches * capacity;
}
