// The model's tensors, buffers, queues and events.
#pragma once
#include "runtime.h"

// Templates paste what follows.
struct half {
  uint16_t bits;
};
struct bfloat16_t {
  uint16_t bits;
};
enum pipe_t { PIPE_V, PIPE_MTE3 };

namespace AscendC {

enum class TPosition { VECOUT, VECCALC };
enum class HardEvent { V_MTE3, MTE3_V };
using TEventID = int8_t;

inline int64_t GetBlockIdx() { return model::core.index; }
inline int64_t GetBlockNum() { return model::core.count; }

template <class T>
struct GlobalTensor {
  uintptr_t at = 0, end = 0;

  void SetGlobalBuffer(T* start, uint64_t count) {
    at = reinterpret_cast<uintptr_t>(start), end = at + count * sizeof(T);
    model::require(at % sizeof(T) == 0, "a global tensor is not aligned to its type");
    model::in_device_memory(at, end - at);
  }
  GlobalTensor operator[](uint64_t offset) const { return {at + offset * sizeof(T), end}; }
  T GetValue(uint64_t offset) const {
    model::require(at + (offset + 1) * sizeof(T) <= end, "a read lies outside the SetGlobalBuffer extent");
    return reinterpret_cast<const T*>(at)[offset];
  }
#if __NPU_ARCH__ == 3510
  template <class U>
  GlobalTensor<U> ReinterpretCast() const {
    return {at, end};
  }
#endif
};

template <class T>
struct LocalTensor {
  int64_t at = 0, end = 0;  // in the unified buffer

  LocalTensor operator[](model::Checked<uint32_t> offset) const { return {at + offset * int64_t{sizeof(T)}, end}; }
  template <class U>
  LocalTensor<U> ReinterpretCast() const {
    return {at, end};
  }
};

template <TPosition kPosition>
struct TBuf {
  LocalTensor<uint8_t> whole;
  template <class T>
  LocalTensor<T> Get() const {
    return whole.template ReinterpretCast<T>();
  }
};

template <TPosition kPosition, int32_t kDepth>
class TQue {
 public:
  template <class T>
  LocalTensor<T> AllocTensor() {
    model::require(++model::core.tensors_held <= 8, "at most 8 tensors are held at once");
    Slot& slot = step(Free, -1, "the queue has no free buffer");
    model::core.copies_done_for_vector = std::max(model::core.copies_done_for_vector, slot.time);
    return slot.tensor.template ReinterpretCast<T>();
  }
  template <class T>
  bool EnQue(const LocalTensor<T>& tensor) {
    model::require(order.size() < kDepth, "EnQue exceeds the queue's depth");
    step(Allocated, tensor.at, "EnQue needs a tensor from AllocTensor").time = model::core.time;
    return order.push_back(tensor.at), true;
  }
  template <class T>
  LocalTensor<T> DeQue() {
    model::require(!order.empty(), "DeQue finds the queue empty");
    Slot& slot = step(Queued, order.front(), "DeQue finds the queue empty");
    order.pop_front();
    model::core.vector_done_for_copies = std::max(model::core.vector_done_for_copies, slot.time);
    return ++model::counts.events, slot.tensor.template ReinterpretCast<T>();
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    step(Dequeued, tensor.at, "FreeTensor needs a tensor from DeQue").time = model::core.time;
    --model::core.tensors_held, ++model::counts.events;
  }

 private:
  friend class TPipe;
  enum State { Free, Allocated, Queued, Dequeued };
  struct Slot {
    LocalTensor<uint8_t> tensor;
    int state;
    int64_t time;
  };
  std::vector<Slot> slots;
  std::deque<int64_t> order;

  // Moves a slot, or the one at `at`, from `state` to the next.
  Slot& step(State state, int64_t at, const char* rule) {
    const auto slot = std::find_if(slots.begin(), slots.end(), [&](const Slot& each) {
      return each.state == state && (at < 0 || each.tensor.at == at);
    });
    model::require(slot != slots.end(), rule);
    return slot->state = (state + 1) % 4, *slot;
  }
};

class TPipe {
 public:
  TPipe() { model::require(!model::core.has_pipe, "a kernel has one live TPipe"), model::core.has_pipe = true; }
  ~TPipe() { model::core.has_pipe = false; }
  TEventID FetchEventID(HardEvent) { return 0; }

  template <TPosition kPosition>
  bool InitBuffer(TBuf<kPosition>& buffer, model::Checked<uint32_t> bytes) {
    return buffer.whole = take(bytes), true;
  }
  template <TPosition kPosition, int32_t kDepth>
  bool InitBuffer(TQue<kPosition, kDepth>& queue, model::Checked<uint8_t> count, model::Checked<uint32_t> bytes) {
    for (int i = 0; i < count; ++i) queue.slots.push_back({take(bytes), 0, 0});
    return true;
  }

 private:
  static LocalTensor<uint8_t> take(int64_t bytes) {
    const int64_t at = model::core.bytes.size(), end = at + (bytes + 31) / 32 * 32;
    model::require(++model::core.buffers <= 64, "a kernel has at most 64 buffers");
    model::require(end <= model::kBufferBudget, "the buffers exceed the unified buffer");
    model::core.bytes.resize(end), model::core.defined.resize(end);
    return {at, end};
  }
};

template <HardEvent kEvent>
void SetFlag(int32_t id) {
  model::require(id >= 0 && id < 6, "event ids are 0 to 5");
  model::require(model::core.flags.insert({{int(kEvent), id}, model::core.time}).second, "a flag is set twice");
}

template <HardEvent kEvent>
void WaitFlag(int32_t id) {
  const auto flag = model::core.flags.extract({int(kEvent), id});
  model::require(!flag.empty(), "WaitFlag has no SetFlag");
  if (kEvent == HardEvent::V_MTE3) model::core.vector_done_for_copies = flag.mapped();
  if (kEvent == HardEvent::MTE3_V) model::core.copies_done_for_vector = flag.mapped();
  ++model::counts.events;
}

template <pipe_t kPipe>
void PipeBarrier() {
  if (kPipe == PIPE_V) model::core.vector_done = model::core.time;
  if (kPipe == PIPE_MTE3) ++model::core.copy_barriers;
}

}  // namespace AscendC
