// What cuda/kernel.j2 writes before it pastes a header, with made-up numbers. It lets each header compile alone.
#pragma once
#include <cuda_runtime.h>

#include "../../_shared/jobs/given.h"
#include "../../_shared/parts/split.h"

constexpr unsigned kWord = 4, kWholeStores = 1, kEndStores = 1;
constexpr int64_t kMaxStores = 1;
typedef cudaError_t Error;
typedef cudaStream_t Stream;
constexpr Error kSuccess = cudaSuccess;
typedef const void* Source;

__device__ void wait_for_earlier_kernels();
__device__ uint4 pattern_of(Source value, const char* start);
__device__ void store(char* at, unsigned bytes, uint4 pattern);
__host__ __device__ unsigned offset_in(const char* at, unsigned block);
unsigned blocks_for(int64_t stores, unsigned per_thread);
template <class... Arguments>
Error launch(void (*kernel)(Arguments...), unsigned blocks, Stream stream, Arguments... arguments);
