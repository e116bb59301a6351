// Plans jobs, and shares each among the threads.
#pragma once
#include "walk.h"

// Templates paste what follows.
struct Plan {
  Job job;
  Where where;
  Nest nest;
  Rule rule;
};

// What counts is the cache lines that may be touched, however little of each is written. A row of which only a part
// is selected takes as long as kPartlySelectedRowBytes, however short it is.
int64_t footprint(const Plan& plan) {
  const Nest& nest = plan.nest;
  const int64_t stride = nest.rank > 0 ? nest.loops[0].steps[0] : nest.row_bytes;
  const int64_t touched = stride >= nest.row_bytes && stride < nest.row_bytes + 64 ? stride : nest.row_bytes + 64;
  const int64_t least = takes_whole_rows(plan.rule) ? 0 : kPartlySelectedRowBytes;
  return row_count(nest) * (touched > least ? touched : least);
}

// Without a selection, each thread takes one adjacent part. With one, the work may lie anywhere, so the job is cut
// into several rounds of parts, and in each round every thread moves on by one.
void fill_part(const Plan& plan, int thread, int team, __attribute__((unused)) int64_t all_bytes) {
  const int64_t size = plan.job.element_bytes, row_bytes = plan.nest.row_bytes,
                bytes = row_count(plan.nest) * row_bytes;
  const int64_t worth = kSteps == 1 || team == 1 ? 1 : bytes / team / kLeastRoundBytes + 1;
  const int64_t rounds = worth < 2 * team ? worth : 2 * team, parts = rounds * team;
  const auto start_of = [=](int64_t part) {
    const int64_t at = bytes / parts * part;
    return part == parts ? bytes : part == 0 ? 0 : at - at % row_bytes % (size < 64 ? 64 * size : size);
  };
  const PatternSpace space(plan.job.value, size, row_bytes);
  Writer writer = {space.pattern, space.first_bytes(), false};
#ifdef __x86_64__
  if (all_bytes >= kSmallBytes && row_bytes >= kMinStreamedRun) {
    // The size at which streaming pays was found for string stores, which a tile cannot use. A tile's stores are
    // slower, above all on AMD, so its bytes count for more.
    const int64_t weight = kIsWord ? 1 : __builtin_cpu_is("amd") ? 3 : 2;
    writer.streams = streaming_pays(weight * all_bytes, bytes / parts, team, writer.pattern);
    // A page that was never touched arrives in the cache anyway.
    if (writer.streams && kSteps == 1 && plan.nest.rank == 0 && bytes >= kSmallBytes) {
      const int64_t middle = (start_of(thread) + start_of(thread + 1)) / 2 / size * size;
      writer.streams = !is_new_page(reinterpret_cast<char*>(plan.nest.origin[0] + middle), writer.pattern);
    }
  }
#endif
  const Walk walk = {plan.nest, plan.rule, writer};
  const int outermost = plan.nest.rank - 1;
  const int64_t turns = outermost < 0 ? 1 : plan.nest.loops[outermost].extent;
  Place origin;
  memcpy(origin.offsets, plan.nest.origin, sizeof origin.offsets);
  for (int64_t round = 0; round < rounds; ++round) {
    const int64_t part = round * team + (thread + round) % team;
    const Run share = {start_of(part), start_of(part + 1)};
    if (share.from < share.to) walk.fill_share(outermost, bytes / turns, origin, share);
  }
#ifdef __x86_64__
  if (writer.streams) _mm_sfence();
#endif
}

template <class Find>
void fill_jobs(int64_t count, Find find) {
  const auto find_plan = [&](int64_t number, Plan& found) {
    found.where = {};
    if (!find(number, found.job, found.where)) return false;
    return found.rule = plan(found.nest, found.job, found.where), true;
  };
  share_items<Plan>(count, find_plan, fill_part);
}
