// Finds the library for a fill, and calls it.
#pragma once
#include "arrays.h"

// Templates paste what follows.
// The arguments of `fillgen.fill`.
struct Call {
  Framework& framework;
  PyObject *arrays, *value, *where, *regions, *template_name, *stream;
  void* handle;  // of the stream, once it is known
};

RARE Kernel ask_for_kernel(const Call& call, KnownKernel wanted) {
  const Ref address = ask(hooks, "kernel", "(OiissiO)", call.framework.object, wanted.device.type, wanted.device.number,
                          wanted.method, wanted.element, wanted.by_pointer, call.template_name);
  wanted.kernel = reinterpret_cast<Kernel>(PyLong_AsVoidPtr(address));
  if (is_none(call.template_name)) call.framework.kernels.push_back(wanted);
  return wanted.kernel;
}

// `method` and `element` are literals, so their addresses tell them apart.
inline Kernel kernel_for(const Call& call, Device device, const char* method, const char* element, bool by_pointer) {
  for (const KnownKernel& known : call.framework.kernels) {
    const bool is_same = known.element == element && known.method == method && known.by_pointer == by_pointer;
    if (is_same && !(known.device != device) && is_none(call.template_name)) return known.kernel;
  }
  return ask_for_kernel(call, {device, method, element, by_pointer, nullptr});
}

// A kernel that takes jobs has a method for each kind of selection. It serves either aligned elements of 1, 2, 4 and 8
// bytes, or all elements. The second is asked for with kAnyElement, whose own size does not matter.
const char* const kJobMethods[] = {"many", "mask", "at", "between", "between", "between"};
const char* const kAnyElement = "bytes3";

// The type whose tuned fill serves a view, since bits have no type. Null if there is none.
inline const char* plain_element(const View& view, const void* value_on_device) {
  const int64_t size = view.row_bytes, start = reinterpret_cast<intptr_t>(view.start);
  if (size > 16 || (size & (size - 1)) || (stride_bits(view) & (size - 1))) return nullptr;
  const int64_t skew = (start | reinterpret_cast<intptr_t>(value_on_device)) & (size - 1);
  if (size == 16) return skew % 8 == 0 ? "complex128" : nullptr;
  if (skew != 0) return size == 8 && skew == 4 ? "complex64" : nullptr;
  return size == 4 ? "uint32" : size == 8 ? "uint64" : size == 2 ? "uint16" : "uint8";
}

inline void find_stream(Call& call, Device device) {
  PyObject* const current = call.framework.current_stream;
  if (is_none(call.stream)) {
    if (device.type == kHost || is_none(current)) return;
    const Ref number(PyLong_FromLongLong(device.number));
    call.handle = PyLong_AsVoidPtr(Ref(PyObject_CallFunctionObjArgs(current, static_cast<PyObject*>(number), nullptr)));
    return;
  }
  if (device.type == kHost) refuse("an array in host memory has no stream. Leave it out.");
  if (is_none(current)) refuse("an array from DLPack takes no stream: its fill is done when the call returns.");
  call.handle = PyLong_AsVoidPtr(call.stream);
}

// A short fill of host memory keeps the GIL, since to give it up and get it back would take longer.
inline void launch(const Call& call, Kernel kernel, Device device, Record& record) {
  constexpr double kReleasesAtBytes = 512 << 10;
  record.device = device.number, record.stream = call.handle;
  record.waits = is_none(call.framework.current_stream);  // nothing else orders the fill with its owner's later work
  void* const thread = device.type != kHost || record.bytes > kReleasesAtBytes ? PyEval_SaveThread() : nullptr;
  const char* const failure = kernel(&record);
  if (thread) PyEval_RestoreThread(thread);
  if (failure) refuse("cannot fill the array: %s.", failure);
}

inline void launch(const Call& call, Kernel kernel, Device device, const JobSource& jobs, double bytes) {
  Record record = {};
  record.jobs = &jobs, record.bytes = bytes;
  launch(call, kernel, device, record);
}

inline Record record_of(const View& view, const void* value, double bytes) {
  return {view.start, view.rank, &view.axes[0].extent, value, nullptr, 0, nullptr, bytes, nullptr, 0, false};
}
