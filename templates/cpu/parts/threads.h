// Shares a fill among OpenMP's threads.
#pragma once
#include "thread_policy.h"

// Templates paste what follows.
// Told that nothing throws, the compiler needs no C++ library for a parallel region.
template <class Work>
__attribute__((nothrow)) inline void run_share(const Work& work, int thread, int team) {
  work(thread, team);
}

// Calls work(thread, team) on the whole team or on this thread alone. A smaller team would make the OpenMP
// runtime stop threads, and would first touch pages in an order that no static schedule repeats.
template <class Work>
void share_out(__attribute__((unused)) int64_t bytes, Work work) {
#ifdef _OPENMP
  if (threads_pay(bytes)) {
#pragma omp parallel
    run_share(work, omp_get_thread_num(), omp_get_num_threads());
    return;
  }
#endif
  work(0, 1);
}
