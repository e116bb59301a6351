// How the entry point of `fillgen.fill` hands its jobs to a library that was compiled apart from it.
#pragma once
#include "given.h"

// Templates paste what follows.
struct JobSource {
  int64_t count;
  const void* state;
  // Writes a Job and, if there is a selection, a Where. Returns false if this job has nothing to fill.
  bool (*job_at)(const void* state, int64_t number, void* job, void* where);
};
