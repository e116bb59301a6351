// Shares many items, such as boxes or arrays, among the threads of one parallel region.
#pragma once
#include "threads.h"

// Templates paste what follows.
// `find(i, item)` gives an item, or returns false. `work(item, thread, team, bytes)` fills that thread's part of it,
// where `bytes` is the footprint of all items. A large item is cut among all threads, just as if it were alone.
// The small ones are dealt out whole, so that each thread gets about as many bytes.
template <class Item, class Find, class Work>
void share_items(int64_t count, Find find, Work work) {
  constexpr int64_t kLargeItem = kSmallBytes / 8;
  int64_t bytes = 0, small_bytes = 0;
  Item measured = {};
  for (int64_t i = 0; i < count; ++i) {
    const int64_t cost = find(i, measured) ? footprint(measured) : 0;
    bytes += cost, small_bytes += cost < kLargeItem ? cost : 0;
  }
  if (bytes == 0) return;
  const auto take_share = [&](int thread, int team) {
    const int64_t share = small_bytes / team + 1;
    if (count == 1) return work(measured, thread, team, bytes);
    Item item = measured;
    for (int64_t i = 0, dealt = 0; i < count; ++i) {
      if (!find(i, item)) continue;
      const int64_t cost = footprint(item);
      if (cost >= kLargeItem) {
        work(item, thread, team, bytes);
      } else {
        if (dealt / share == thread) work(item, 0, 1, bytes);
        dealt += cost;
      }
    }
  };
  bytes < kSmallBytes ? take_share(0, 1) : share_out(bytes, take_share);
}
