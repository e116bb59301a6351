// A stand-in for the runtime, so that launchers and kernels run on the host. Work waits in its stream until that
// stream is synchronized. Blocks run last to first, and their threads one after another.
#pragma once
#define FILLGEN_API(name) cuda##name

// Templates paste what follows.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <functional>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
static dim3 threadIdx, blockIdx, blockDim, gridDim;

// Aligned as on the device, so that the sanitizer refuses what the device would.
struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }

namespace cooperative_groups {
struct thread_group {
  unsigned rank, members;
  unsigned thread_rank() const { return rank; }
  unsigned size() const { return members; }
};

inline thread_group this_thread_block() {
  return {(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, blockDim.x * blockDim.y * blockDim.z};
}

template <unsigned kSize>
thread_group tiled_partition(thread_group block) {
  return {block.rank % kSize, kSize};
}
}  // namespace cooperative_groups

enum GpuError {
  FILLGEN_API(Success),
  FILLGEN_API(ErrorInvalidValue),
  FILLGEN_API(ErrorInvalidConfiguration),
  FILLGEN_API(ErrorMemoryAllocation)
};
typedef GpuError FILLGEN_API(Error_t);
constexpr GpuError kGpuSuccess = FILLGEN_API(Success);
enum { FILLGEN_API(StreamNonBlocking), FILLGEN_API(StreamCaptureModeGlobal) };
enum { FILLGEN_API(MemcpyHostToDevice), FILLGEN_API(MemcpyDeviceToHost) };

namespace model {

typedef std::vector<std::function<void()>> Work;

struct Stream {
  Work pending;
  Work* capture = nullptr;
};

static GpuError last_error;
static bool capturing;

inline void require(bool holds, const char* rule) {
  if (holds) return;
  fprintf(stderr, "host model: %s\n", rule);
  exit(1);
}

inline GpuError enqueue(Stream* stream, std::function<void()> work) {
  require(stream, "work went to the default stream, not to the one given");
  (stream->capture ? *stream->capture : stream->pending).push_back(work);
  return kGpuSuccess;
}

// Takes the place of `kernel<<<grid, block, shared, stream>>>`. The limits are the lower of CUDA's and HIP's.
template <class... Parameters>
auto launcher(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t = 0, Stream* stream = nullptr) {
  return [=](Parameters... arguments) {
    const uint64_t blocks = uint64_t{grid.x} * grid.y * grid.z, threads = uint64_t{block.x} * block.y * block.z;
    if (blocks == 0 || threads == 0 || threads > 1024 || block.z > 64 || grid.x >> 31 || grid.y > 65535 ||
        grid.z > 65535 || uint64_t{grid.x} * block.x >> 32) {
      last_error = FILLGEN_API(ErrorInvalidConfiguration);
      return;
    }
    enqueue(stream, [=] {
      gridDim = grid, blockDim = block;
      for (uint64_t b = blocks; b-- > 0;) {
        blockIdx = dim3(b % grid.x, b / grid.x % grid.y, b / grid.x / grid.y);
        for (threadIdx.z = 0; threadIdx.z < block.z; ++threadIdx.z)
          for (threadIdx.y = 0; threadIdx.y < block.y; ++threadIdx.y)
            for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x) kernel(arguments...);
      }
    });
  };
}

template <class... Parameters, size_t... kIndices>
GpuError launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** addresses, Stream* stream,
                std::index_sequence<kIndices...>) {
  const GpuError earlier = std::exchange(last_error, kGpuSuccess);
  launcher(kernel, grid, block, 0, stream)(*static_cast<Parameters*>(addresses[kIndices])...);
  return last_error == kGpuSuccess ? std::exchange(last_error, earlier) : last_error;
}

}  // namespace model

typedef model::Stream* FILLGEN_API(Stream_t);
typedef model::Work *FILLGEN_API(Graph_t), *FILLGEN_API(GraphExec_t);

inline const char* FILLGEN_API(GetErrorString)(GpuError error) {
  const char* const texts[] = {"no error", "invalid argument", "invalid launch configuration", "out of memory"};
  return texts[error];
}

inline GpuError FILLGEN_API(GetLastError)() {
  const GpuError error = model::last_error;
  model::last_error = kGpuSuccess;
  return error;
}

// The real one takes the kernel as `const void*`. A rule in target.toml removes that cast.
template <class... Parameters>
GpuError FILLGEN_API(LaunchKernel)(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** addresses, size_t,
                                   model::Stream* stream) {
  return model::launch(kernel, grid, block, addresses, stream, std::index_sequence_for<Parameters...>());
}

inline GpuError FILLGEN_API(Malloc)(void** at, size_t bytes) {
  model::require(!model::capturing, "a fill allocated memory");
  return bytes >> 40 == 0 && posix_memalign(at, 256, bytes) == 0
             ? kGpuSuccess
             : model::last_error = FILLGEN_API(ErrorMemoryAllocation);
}

inline GpuError FILLGEN_API(Free)(void* at) { return free(at), kGpuSuccess; }

inline GpuError FILLGEN_API(MemsetAsync)(void* at, int byte, size_t bytes, model::Stream* stream = nullptr) {
  return model::enqueue(stream, [=] { memset(at, byte, bytes); });
}

inline GpuError FILLGEN_API(Memset2DAsync)(void* at, size_t pitch, int byte, size_t width, size_t height,
                                           model::Stream* stream = nullptr) {
  if (width > pitch || pitch > INT32_MAX) return FILLGEN_API(ErrorInvalidValue);
  return model::enqueue(stream, [=] {
    for (size_t row = 0; row < height; ++row) memset(static_cast<char*>(at) + row * pitch, byte, width);
  });
}

inline GpuError FILLGEN_API(MemcpyAsync)(void* to, const void* from, size_t bytes, int, model::Stream* stream) {
  return model::enqueue(stream, [=] { memcpy(to, from, bytes); });
}

inline GpuError FILLGEN_API(StreamCreateWithFlags)(model::Stream** stream, int) {
  return *stream = new model::Stream, kGpuSuccess;
}

inline GpuError FILLGEN_API(DeviceSynchronize)() {
  model::require(!model::capturing, "a fill synchronized");
  return kGpuSuccess;
}

inline GpuError FILLGEN_API(StreamSynchronize)(model::Stream* stream) {
  model::require(!model::capturing, "a fill synchronized");
  for (const auto& work : stream->pending) work();
  return stream->pending.clear(), kGpuSuccess;
}

inline GpuError FILLGEN_API(StreamBeginCapture)(model::Stream* stream, int) {
  model::capturing = true;
  return stream->capture = new model::Work, kGpuSuccess;
}

inline GpuError FILLGEN_API(StreamEndCapture)(model::Stream* stream, FILLGEN_API(Graph_t) * graph) {
  model::capturing = false;
  *graph = stream->capture;
  return stream->capture = nullptr, kGpuSuccess;
}

inline GpuError FILLGEN_API(GraphInstantiate)(FILLGEN_API(GraphExec_t) * replay, FILLGEN_API(Graph_t) graph, void*,
                                              void*, size_t) {
  return *replay = new model::Work(*graph), kGpuSuccess;
}

inline GpuError FILLGEN_API(GraphLaunch)(FILLGEN_API(GraphExec_t) replay, model::Stream* stream) {
  for (const auto& work : *replay) model::enqueue(stream, work);
  return kGpuSuccess;
}

inline GpuError FILLGEN_API(GraphDestroy)(FILLGEN_API(Graph_t) graph) { return delete graph, kGpuSuccess; }
inline GpuError FILLGEN_API(GraphExecDestroy)(FILLGEN_API(GraphExec_t) replay) { return delete replay, kGpuSuccess; }
