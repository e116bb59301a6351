// What cpu/openmp.j2 writes before it pastes a header, with made-up numbers. It lets each header compile alone.
#pragma once
#include <cpuid.h>
#include <immintrin.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../../_shared/parts/given.h"

constexpr int64_t kSmallBytes = 1, kStringStoreBytes = 1, kMemsetBytes = 1, kMinStreamedRun = 1, kLongRowBytes = 1;
constexpr int64_t kThreadsAtL2Halves = 1, kAmdThreadsAtL2Halves = 1, kThreadsAtBytes = 1, kNewPagesStep = 1;
constexpr int64_t kMostCachedBytes = 1, kOneThreadDivisor = 1, kAmdCaches = 1, kAmdStringStoreCaches = 1;

typedef uint64_t Vector16 __attribute__((vector_size(16)));
typedef uint64_t Pattern;

bool is_zero(Pattern pattern);
int64_t offset_in(const char* at, uintptr_t block);
void fill_run(char* at, int64_t bytes, Pattern pattern);
void stream_run(char* at, int64_t bytes, Pattern pattern);

struct View;
bool try_short_rows(const View& view, Pattern pattern, int64_t ahead);
template <class Row>
void for_each_row(const View&, Row) {}
