// The model's Duplicate, DataCopy and DataCopyPad.
#pragma once
#include "buffers.h"

// Templates paste what follows.
namespace model {

inline bool still_running(const std::vector<Access>& accesses, int64_t done, int64_t begin, int64_t end) {
  return std::any_of(accesses.begin(), accesses.end(),
                     [=](const Access& a) { return a.time > done && a.begin < end && begin < a.end; });
}

template <class T>
void require_operand(const AscendC::LocalTensor<T>& tensor, int64_t bytes) {
  require(tensor.at % 32 == 0, "an operand in the unified buffer starts on 32 bytes");
  require(tensor.at + bytes <= tensor.end, "an operand runs past its buffer");
  require(bytes > 0 || !(k310P || k950), "this chip does not promise that a count of zero does nothing");
}

template <class T, class... Types>
constexpr bool kOneOf = (std::is_same<T, Types>::value || ...);
template <class T>
constexpr bool kVectorType = kOneOf<T, int16_t, uint16_t, half, int32_t, uint32_t, float> ||
                             (kOneOf<T, bfloat16_t> && !k310P);
template <class T>
constexpr bool kCopyType = kVectorType<T> || kOneOf<T, int8_t, uint8_t, int64_t, uint64_t, double>;

template <class T>
void begin_vector_write(const AscendC::LocalTensor<T>& to, int64_t bytes) {
  require_operand(to, bytes);
  require(!still_running(core.vector_writes, core.vector_done, to.at, to.at + bytes),
          "overlapping vector writes need PipeBarrier<PIPE_V>");
  require(!still_running(core.copy_reads, core.copies_done_for_vector, to.at, to.at + bytes),
          "a buffer is rewritten with no MTE3_V event after its copy");
  core.vector_writes.push_back({to.at, to.at + bytes, ++core.time});
  ++counts.vector_instructions;
}

template <class T>
void put(int64_t at, const T& value, int64_t count) {
  std::fill_n(reinterpret_cast<T*>(core.bytes.data() + at), count, value);
  std::fill_n(core.defined.data() + at, count * sizeof(T), 1);
  counts.vector_bytes += count * sizeof(T);
}

// All in bytes. The gaps lie between the end of one row and the start of the next.
template <class T>
void copy(const AscendC::GlobalTensor<T>& to, const AscendC::LocalTensor<T>& from, int64_t rows, int64_t bytes,
          int64_t from_gap, int64_t to_gap) {
  static_assert(kCopyType<T>, "this chip cannot copy the type");
  require(rows <= 4095, "a copy has at most 4095 rows");
  const int64_t padded = (bytes + 31) / 32 * 32, footprint = rows && bytes ? rows * (padded + from_gap) - from_gap : 0;
  require_operand(from, footprint);
  require(!still_running(core.vector_writes, core.vector_done_for_copies, from.at, from.at + footprint),
          "a copy reads a vector result with no V_MTE3 event");
  core.copy_reads.push_back({from.at, from.at + footprint, ++core.time});
  for (int64_t row = 0; row < rows && bytes; ++row) {
    const int64_t source = from.at + row * (padded + from_gap);
    const uintptr_t at = to.at + row * (bytes + to_gap);
    require(at >= to.at && at < to.end && bytes <= int64_t(to.end - at), "a copy runs past the SetGlobalBuffer extent");
    require(!memchr(&core.defined[source], 0, bytes), "a copy reads bytes that were never written");
    if (in_device_memory(at, bytes)) memcpy(reinterpret_cast<void*>(at), &core.bytes[source], bytes);
    writes.push_back({at, at + bytes, core.index, core.copy_barriers});
  }
  ++counts.copies, counts.copied_bytes += rows * bytes;
}

}  // namespace model

namespace AscendC {

template <class T>
void Duplicate(const LocalTensor<T>& to, const T& value, model::Checked<int32_t> count) {
  static_assert(model::kVectorType<T> || (model::k950 && model::kOneOf<T, bool, int8_t, uint8_t, int64_t, uint64_t>),
                "this chip cannot Duplicate the type");
  model::require(count >= 0, "a count is negative");
  model::begin_vector_write(to, count * int64_t{sizeof(T)});
  model::put(to.at, value, count);
}

template <class T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& to, const T& value, uint64_t mask[], model::Checked<uint8_t> repeats,
               model::Checked<uint16_t> block_stride, model::Checked<uint8_t> repeat_stride) {
  static_assert(model::kVectorType<T>, "this chip cannot Duplicate the type");
  model::require(sizeof(T) == 2 || mask[1] == 0, "a 32-bit type has 64 lanes, so mask[1] must be 0");
  // Lanes that are masked off must lie within the buffer too.
  model::begin_vector_write(to, repeats ? 32 * ((repeats - 1) * repeat_stride + 7 * block_stride + 1) : 0);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (unsigned lane = 0; lane < 256 / sizeof(T); ++lane) {
      const int64_t block = repeat * repeat_stride + lane * sizeof(T) / 32 * block_stride;
      if (mask[lane / 64] >> lane % 64 & 1) model::put(to.at + 32 * block + lane * sizeof(T) % 32, value, 1);
    }
  }
}

template <class T, bool kSetMask = true>
void Duplicate(const LocalTensor<T>& to, const T& value, uint64_t lanes, model::Checked<uint8_t> repeats,
               model::Checked<uint16_t> block_stride, model::Checked<uint8_t> repeat_stride) {
  model::require(lanes >= 1 && lanes <= 256 / sizeof(T), "a mask exceeds the lanes of a repeat");
  uint64_t mask[2] = {};
  for (unsigned lane = 0; lane < lanes; ++lane) mask[lane / 64] |= uint64_t{1} << lane % 64;
  Duplicate(to, value, mask, repeats, block_stride, repeat_stride);
}

template <class T>
void DataCopy(const GlobalTensor<T>& to, const LocalTensor<T>& from, model::Checked<uint32_t> count) {
  model::require(count * sizeof(T) % 32 == 0, "DataCopy rounds its length down to 32 bytes");
  model::copy(to, from, 1, count * sizeof(T), 0, 0);
}

#if __NPU_ARCH__ != 2002
struct DataCopyExtParams {
  using Gap = std::conditional_t<model::k950, int64_t, uint32_t>;
  DataCopyExtParams() = default;
  DataCopyExtParams(uint16_t rows, uint32_t bytes, Gap from_gap, Gap to_gap, uint32_t reserved)
      : blockCount(rows), blockLen(bytes), srcStride(from_gap), dstStride(to_gap), rsv(reserved) {}
  // Each argument must have its parameter's type, so that none is truncated unseen.
  template <class A, class B, class C, class D, class E>
  DataCopyExtParams(A, B, C, D, E) = delete;

  model::Checked<uint16_t> blockCount = 1;
  model::Checked<uint32_t> blockLen = 0;
  model::Checked<Gap> srcStride = 0, dstStride = 0;
  model::Checked<uint32_t> rsv = 0;
};

template <class T>
void DataCopyPad(const GlobalTensor<T>& to, const LocalTensor<T>& from, const DataCopyExtParams& shape) {
  const int64_t from_gap = shape.srcStride, to_gap = shape.dstStride;
  model::require(shape.blockLen <= 2097151 && shape.blockLen % sizeof(T) == 0,
                 "blockLen is whole elements, below 2 MiB");
  model::require(
      from_gap >= 0 && to_gap >= 0 && to_gap >> 40 == 0 && shape.rsv == 0 && (!model::k950 || from_gap <= 65535),
      "a field of the copy is out of range");
  model::copy(to, from, shape.blockCount, shape.blockLen, from_gap * 32, to_gap);
}
#endif

}  // namespace AscendC
