// The model's device memory, cores and launches.
#pragma once
#define __NPU_ARCH__ 2201

// Templates paste what follows.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

#define __global__
#define __aicore__
#define __gm__
#define GM_ADDR uint8_t*
#define KERNEL_TASK_TYPE_DEFAULT(type) model::state_kernel_type(type)
enum KernelMetaType { KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AICORE };

typedef int aclError;
typedef void* aclrtStream;
constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_INVALID_PARAM = 100000;
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST };
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_DEVICE = 1, ACL_MEMCPY_DEVICE_TO_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtDevAttr { ACL_DEV_ATTR_AICORE_CORE_NUM = 101, ACL_DEV_ATTR_VECTOR_CORE_NUM = 201 };

namespace model {

constexpr bool k310P = __NPU_ARCH__ == 2002, k950 = __NPU_ARCH__ == 3510;
constexpr int64_t kCores = k310P ? 8 : k950 ? 56 : 48, kBufferBudget = k310P || k950 ? 248 << 10 : 188160;
// A larger allocation gets addresses but no memory. Its writes are only recorded.
constexpr size_t kLargestRealAllocation = 1 << 30;

inline void require(bool holds, const char* rule) {
  if (holds) return;
  fprintf(stderr, "host model: %s\n", rule);
  _Exit(1);
}

// Takes the place of a narrow parameter, and refuses what the real one would truncate.
template <class T>
struct Checked {
  T value;
  template <class Given, class = std::enable_if_t<std::is_integral<Given>::value>>
  Checked(Given given) : value(given) {
    require(__int128{value} == given, "a number does not fit its parameter, and would be truncated");
  }
  operator T() const { return value; }
};

struct Write {
  uintptr_t begin, end;
  int64_t core, barriers_before;
};

// What the last launch did.
struct Counts {
  int64_t cores, vector_instructions, vector_bytes, copies, copied_bytes, events;
  int64_t shared_lines;  // places where two cores write within 512 bytes: slow, but right
};

struct Access {
  int64_t begin, end, time;
};

struct Core {
  int64_t index = 0, count = 0;
  bool type_stated = false, has_pipe = false;
  std::vector<uint8_t> bytes, defined;  // the unified buffer, as far as it is allocated
  int buffers = 0, tensors_held = 0;
  // Instructions are numbered. Those up to each of these times are known to be done, as the other pipe sees it.
  int64_t time = 0, vector_done = 0, vector_done_for_copies = 0, copies_done_for_vector = 0, copy_barriers = 0;
  std::vector<Access> vector_writes, copy_reads;
  std::map<std::pair<int, int>, int64_t> flags;  // set and not yet awaited
};

inline Core core;
inline Counts counts;
inline aclError last_error, launch_error;  // a test sets the second, to make launches fail
inline std::vector<Write> writes;
inline std::map<uintptr_t, size_t> allocations;
typedef std::vector<std::function<void()>> Stream;

inline void state_kernel_type(KernelMetaType type) {
  require(type == (k310P ? KERNEL_TYPE_AICORE : KERNEL_TYPE_AIV_ONLY), "this chip has another kernel type");
  core.type_stated = true;
}

// Whether the range has real memory behind it. An allocation has no slack.
inline bool in_device_memory(uintptr_t begin, size_t bytes) {
  auto found = allocations.upper_bound(begin);
  require(found != allocations.begin() && (--found, begin + bytes <= found->first + found->second),
          "an access lies outside the device's allocations");
  return found->second <= kLargestRealAllocation;
}

inline void check_writes() {
  std::sort(writes.begin(), writes.end(), [](const Write& a, const Write& b) { return a.begin < b.begin; });
  for (size_t i = 0; i < writes.size(); ++i) {
    const Write& a = writes[i];
    for (size_t j = i + 1; j < writes.size() && writes[j].begin < a.end; ++j) {
      require(writes[j].core == a.core, "two cores write one byte");
      require(writes[j].barriers_before != a.barriers_before, "overlapping copies need PipeBarrier<PIPE_MTE3>");
    }
    if (i + 1 < writes.size() && writes[i + 1].core != a.core) {
      counts.shared_lines += (a.end - 1) / 512 == writes[i + 1].begin / 512;
    }
  }
}

inline void enqueue(aclrtStream stream, std::function<void()> work) {
  require(stream, "work went to the default stream, not to the one given");
  static_cast<Stream*>(stream)->push_back(work);
}

// Takes the place of `kernel<<<cores, 0, stream>>>`. It runs the cores last to first, then first to last.
template <class... Parameters>
auto launcher(void (*kernel)(Parameters...), Checked<uint32_t> cores, uint32_t, aclrtStream stream) {
  require(cores >= 1 && cores <= 65535, "a launch has 1 to 65535 blocks");
  return [=](Parameters... arguments) {
    if (launch_error != ACL_SUCCESS) return (void)(last_error = launch_error);
    enqueue(stream, [=] {
      for (const bool backwards : {true, false}) {
        counts = {}, counts.cores = cores, writes.clear();
        for (uint32_t i = 0; i < cores; ++i) {
          core = {}, core.index = backwards ? cores - 1 - i : i, core.count = cores;
          kernel(arguments...);
          require(core.type_stated, "a kernel must state its type");
          require(core.flags.empty(), "a flag is left set");
          require(core.tensors_held == 0, "a tensor is never freed");
        }
        check_writes();
      }
    });
  };
}

}  // namespace model

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(model::last_error, ACL_SUCCESS); }
inline aclError aclrtSetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtGetDevice(int32_t* device) { return *device = 0, ACL_SUCCESS; }
inline aclError aclrtCreateStream(aclrtStream* stream) { return *stream = new model::Stream, ACL_SUCCESS; }

inline aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
  const aclrtDevAttr known = model::k310P ? ACL_DEV_ATTR_AICORE_CORE_NUM : ACL_DEV_ATTR_VECTOR_CORE_NUM;
  if (attribute != known) return ACL_ERROR_INVALID_PARAM;
  return *value = model::kCores, ACL_SUCCESS;
}

inline aclError aclrtSynchronizeStream(aclrtStream stream) {
  for (const auto& work : *static_cast<model::Stream*>(stream)) work();
  return static_cast<model::Stream*>(stream)->clear(), ACL_SUCCESS;
}

inline aclError aclrtMalloc(void** at, size_t bytes, aclrtMemMallocPolicy) {
  static uintptr_t unused_addresses = uintptr_t{1} << 56;
  if (bytes > model::kLargestRealAllocation) {
    *at = reinterpret_cast<void*>(unused_addresses += uintptr_t{1} << 48);
  } else if (posix_memalign(at, 512, bytes) != 0) {
    return ACL_ERROR_INVALID_PARAM;
  }
  return model::allocations[reinterpret_cast<uintptr_t>(*at)] = bytes, ACL_SUCCESS;
}

inline aclError aclrtFree(void* at) {
  if (model::in_device_memory(reinterpret_cast<uintptr_t>(at), 0)) free(at);
  return model::allocations.erase(reinterpret_cast<uintptr_t>(at)), ACL_SUCCESS;
}

inline aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind) {
  return bytes > room ? ACL_ERROR_INVALID_PARAM : (memcpy(to, from, bytes), ACL_SUCCESS);
}

#if __NPU_ARCH__ != 2002
inline aclError aclrtMemsetD32Async(void* at, size_t room, uint32_t word, size_t count, aclrtStream stream) {
  if (count == 0 || room < 4 * count || reinterpret_cast<uintptr_t>(at) % 4) return ACL_ERROR_INVALID_PARAM;
  if (model::in_device_memory(reinterpret_cast<uintptr_t>(at), room)) {
    model::enqueue(stream, [=] { std::fill_n(static_cast<uint32_t*>(at), count, word); });
  }
  return ACL_SUCCESS;
}
#endif
