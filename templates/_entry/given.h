// What entry.j2 writes before it pastes a header. It lets each header compile alone.
#pragma once
#include <math.h>
#include <stdarg.h>

#include <new>
#include <vector>

#include "../_harness/live_record.h"
#include "../_shared/jobs/job.h"
#include "../_shared/jobs/job_source.h"
#include "../_shared/jobs/triangle.h"
#include "../_shared/parts/cut.h"

constexpr size_t kObjectHeaderBytes = 16;
constexpr int64_t kMostArrays = 1, kMostRegions = 1, kMostElementBytes = 4096;
