// Keeps `fillgen.fill` working in a forked process.
#pragma once

// Templates paste what follows.
#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// Linux keeps a flag on a process that was forked and has not started another program since. Where it does not say,
// as in some sandboxes that give no flags at all, the answer is the safe one.
static bool read_whether_forked() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  char line[1024] = {};
  if (FILE* const file = fopen("/proc/self/stat", "re")) (void)!fread(line, 1, sizeof line - 1, file), fclose(file);
  const char* const after_name = strrchr(line, ')');
  unsigned flags = 0;
  if (after_name) sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags);
  return flags == 0 || (flags & kForkedWithoutExec);
}

static bool is_forked = (pthread_atfork(nullptr, nullptr, [] { is_forked = true; }), read_whether_forked());

// A forked process inherits GCC's pool of OpenMP threads without the threads, and would wait for them for ever. A team
// within another parallel region does not use that pool. It starts its own threads, which only a large fill repays.
template <class Fill>
__attribute__((noinline)) void with_own_threads(double bytes, Fill fill) {
  constexpr double kNewThreadsPayAtBytes = 8 << 20;
#pragma omp parallel num_threads(1)
  {
    if (bytes < kNewThreadsPayAtBytes) omp_set_num_threads(1);  // until this region ends
    fill();
  }
}

template <class Fill>
__attribute__((always_inline)) inline void with_working_threads(double bytes, const Fill& fill) {
  __builtin_expect(is_forked, 0) ? with_own_threads(bytes, fill) : fill();
}
#else
template <class Fill>
void with_working_threads(double, Fill fill) {
  fill();
}
#endif
