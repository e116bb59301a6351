// Walks the rows of one planned job.
#pragma once
#include "writer.h"

// Templates paste what follows.
// An address in the array, and an offset for each operand of the selection.
struct Place {
  int64_t offsets[kSteps];

  Place moved(const Loop& loop, int64_t turns) const {
    Place place = *this;
    for (int k = 0; k < kSteps; ++k) place.offsets[k] += turns * loop.steps[k];
    return place;
  }
};

FILLGEN_INLINED inline void fill_row(const Writer& writer, const Rule& rule, Place place, int64_t row_bytes,
                                     Run share) {
  Run run = rule.select(place.offsets, row_bytes, nullptr);
  run = {run.from > share.from ? run.from : share.from, run.to < share.to ? run.to : share.to};
  if (run.from < run.to) store_selected(writer, rule, place.offsets, run);
}

// Whether the same one run is selected in each turn of the loop.
inline bool selects_alike(const Rule& rule, const Loop& loop) {
  int64_t changes = has_mask_along_rows(rule);
  for (int k = 1; k < kSteps; ++k) changes |= loop.steps[k];
  return changes == 0;
}

void fill_rows(const Writer& writer, const Rule& rule, Place first, const Loop& loop, int64_t count,
               int64_t row_bytes) {
  if (selects_alike(rule, loop)) {
    const Run run = rule.select(first.offsets, row_bytes, nullptr);
    const int64_t start = first.offsets[0] + run.from, stride = loop.steps[0];
    const auto address = [=](int64_t i, char*) { return reinterpret_cast<char*>(start + i * stride); };
    if (run.from < run.to) writer.store_rows(count, run.to - run.from, address);
  } else if (takes_whole_rows(rule)) {
    writer.store_rows(count, row_bytes, [=](int64_t i, char* skipped) {
      Place place = first.moved(loop, i);
      const bool is_selected = rule.select(place.offsets, 1, nullptr).to != 0;
      return is_selected ? reinterpret_cast<char*>(place.offsets[0]) : skipped;
    });
  } else {
    const Rule own = rule;  // no store can change a copy, so it stays in registers
    for (; count > 0; --count, first = first.moved(loop, 1)) fill_row(writer, own, first, row_bytes, {0, row_bytes});
  }
}

struct Walk {
  const Nest& nest;
  const Rule& rule;
  const Writer& writer;

  // Fills the bytes of `share`, which are counted as if all rows within the loop `level` lay end to end. A turn of
  // that loop has `turn_bytes`.
  void fill_share(int level, int64_t turn_bytes, Place place, Run share) const {
    if (level < 0) return fill_row(writer, rule, place, nest.row_bytes, share);
    const Loop& loop = nest.loops[level];
    const int64_t first = (share.from + turn_bytes - 1) / turn_bytes, end = share.to / turn_bytes;
    const auto fill_within = [&](int64_t turn, int64_t from, int64_t to) {
      const int64_t start = turn * turn_bytes, inner_bytes = level > 0 ? turn_bytes / nest.loops[level - 1].extent : 0;
      if (from < to) fill_share(level - 1, inner_bytes, place.moved(loop, turn), {from - start, to - start});
    };
    if (first > end) return fill_within(end, share.from, share.to);
    fill_within(first - 1, share.from, first * turn_bytes);
    if (first < end) fill_turns(level, place.moved(loop, first), end - first);
    fill_within(end, end * turn_bytes, share.to);
  }

  // The two inner loops swap if that gives longer or simpler calls of `fill_rows`. They do so for a block of turns at
  // a time, so that each pass finds the block still in the cache. This gives the size of a block, or 0.
  int64_t block_across(const Loop& inner, const Loop& outer, int64_t count) const {
    const bool is_inner_alike = selects_alike(rule, inner), is_outer_alike = selects_alike(rule, outer);
    const bool is_longer = inner.extent < kFewRows && count > inner.extent;
    const bool pays = is_inner_alike == is_outer_alike ? is_longer : is_outer_alike && (is_longer || count >= kFewRows);
    if (!pays || nest.row_bytes > 4 * kShortRowBytes) return 0;
    // Lines at such a pitch compete for a few places in the cache.
    if (outer.steps[0] % 1024 == 0 && inner.extent >= kFewRows) return 0;
    const int64_t spanned = (outer.steps[0] < 0 ? -outer.steps[0] : outer.steps[0]) / 64 + 1;
    const int64_t block = kLinesAcross / (spanned < inner.extent ? spanned : inner.extent);
    return block < kFewRows ? 0 : block < kMostAcross ? block : kMostAcross;
  }

  // Whether the same whole rows of the innermost loop are selected in all turns of the loops up to `level`.
  bool repeats_rows(int level) const {
    const Loop& inner = nest.loops[0];
    bool repeats = takes_whole_rows(rule) && !selects_alike(rule, inner);
    for (int i = 1; i < kMaxRank && i <= level; ++i) repeats = repeats && selects_alike(rule, nest.loops[i]);
    return repeats && inner.extent >= kFewRows && inner.extent <= kMostListed;
  }

  // Such rows are looked up once, and kept as a list of offsets.
  __attribute__((noinline)) void fill_repeated(int level, Place place, int64_t count) const {
    int64_t offsets[kMostListed], listed = 0;
    for (int64_t i = 0; i < nest.loops[0].extent; ++i) {
      Place row = place.moved(nest.loops[0], i);
      const bool is_selected = rule.select(row.offsets, 1, nullptr).to != 0;
      offsets[listed] = row.offsets[0] - place.offsets[0], listed += is_selected;
    }
    fill_listed(level, place.offsets[0], count, offsets, listed);
  }

  void fill_listed(int level, int64_t start, int64_t count, const int64_t* offsets, int64_t listed) const {
    for (; count > 0; --count, start += nest.loops[level].steps[0]) {
      const auto address = [=](int64_t i, char*) { return reinterpret_cast<char*>(start + offsets[i]); };
      if (level > 1) {
        fill_listed(level - 1, start, nest.loops[level - 1].extent, offsets, listed);
      } else {
        writer.store_rows(listed, nest.row_bytes, address);
      }
    }
  }

  // Fills all rows within `count` turns of the loop `level`.
  void fill_turns(int level, Place place, int64_t count) const {
    const Loop &loop = nest.loops[level], &inner = nest.loops[level > 0 ? level - 1 : 0];
    if (level == 0) return fill_rows(writer, rule, place, loop, count, nest.row_bytes);
    if (repeats_rows(level)) return fill_repeated(level, place, count);
    if (const int64_t block = level == 1 ? block_across(inner, loop, count) : 0) {
      for (; count > 0; count -= block, place = place.moved(loop, block)) {
        for (int64_t i = 0; i < inner.extent; ++i) {
          fill_rows(writer, rule, place.moved(inner, i), loop, count < block ? count : block, nest.row_bytes);
        }
      }
      return;
    }
    for (int64_t i = 0; i < count; ++i) fill_turns(level - 1, place.moved(loop, i), inner.extent);
  }
};
