// A selection as the caller describes it.
#pragma once
#include "given.h"

// Templates paste what follows.
// Integers or booleans in memory. Without `data`, each number is its own offset.
struct Numbers {
  const char* data;
  int bytes;
  bool is_signed;

  template <class Signed, class Unsigned>
  __host__ __device__ int64_t read(int64_t offset) const {
    const Unsigned bits = *reinterpret_cast<const Unsigned*>(data + offset);
    return is_signed ? Signed(bits) : int64_t(bits) < 0 ? INT64_MAX : int64_t(bits);
  }

  template <class Offset>
  __host__ __device__ int64_t at(Offset offset) const {
    if (!data) return offset;
    if (bytes == 8) return read<int64_t, uint64_t>(offset);
    if (bytes == 4) return read<int32_t, uint32_t>(offset);
    return bytes == 2 ? read<int16_t, uint16_t>(offset) : read<int8_t, uint8_t>(offset);
  }
};

struct Operand {
  Numbers numbers;
  int64_t origin, steps[kMaxRank];  // a step for each axis of the view
};

struct Where {
  Operand operands[2];  // a mask, a list of indices, or a start and a stop
  int axis;             // of the view, along which indices and bounds count
  int64_t first, end;   // only these indices of that axis can be selected
  Axis list;            // the length and the stride of the list of indices
  bool is_list_on_host;
};
