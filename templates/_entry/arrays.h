// Reads an array of any framework: through NumPy's fields, through DLPack, or from its adapter's description.
#pragma once
#include "tensors.h"
#include "types.h"

// Templates paste what follows.
// The numbers are DLPack's.
constexpr int kHost = 1, kCuda = 2, kCudaHost = 3, kRocmHost = 11, kCudaManaged = 13;

struct Device {
  int type, number;
  bool operator!=(const Device& other) const { return type != other.type || number != other.number; }
};

struct Array {
  View view;  // with one element as its row, and its own axes
  Device device;
  uintptr_t type;
  bool is_writable, was_merged;  // the second, if it had too many axes to keep
};

// PyArrayObject_fields, in NumPy's C interface.
struct Ndarray {
  char* data;
  int rank;
  const intptr_t *shape, *strides;
  PyObject *base, *dtype;
  unsigned flags;
};

// DLTensor, DLManagedTensorVersioned and DLPackExchangeAPI, in version 1 of DLPack.
struct Tensor {
  char* data;
  Device device;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides;
  uint64_t byte_offset;
};

struct VersionedTensor {
  uint32_t major, minor;
  void *manager, *deleter;
  uint64_t flags;
  Tensor tensor;
};

struct Exchange {
  uint32_t major, minor;
  void *earlier, *allocate, *to_managed, *from_managed;
  int (*to_tensor)(PyObject*, Tensor*);
};

typedef const char* (*Kernel)(const Record*);

struct KnownKernel {
  Device device;
  const char *method, *element;
  bool by_pointer;
  Kernel kernel;
};

// What the entry point keeps for a `Framework` of fillgen/runtime/entry.py.
struct Framework {
  PyObject *object, *describe, *current_stream, *tensor_classes[2];
  const Exchange* exchange;
  TensorFunctions tensors;
  std::vector<KnownKernel> kernels;

  bool is_tensor(const PyObject* given) const {
    return class_of(given) == tensor_classes[0] || class_of(given) == tensor_classes[1];
  }
};

// The extents or the strides of a view, outermost first.
RARE Ref tuple_of(const View& view, int64_t Axis::*field) {
  Ref tuple(PyTuple_New(view.rank));
  for (int i = 0; i < view.rank; ++i) {
    PyTuple_SetItem(tuple, i, Ref(PyLong_FromLongLong(view.axes[view.rank - 1 - i].*field)).release());
  }
  return tuple;
}

std::vector<int64_t> integers_of(PyObject* sequence) {
  const Ref tuple(PySequence_Tuple(sequence));
  std::vector<int64_t> numbers(size_t(PyTuple_Size(tuple)));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = integer_of(PyTuple_GetItem(tuple, Py_ssize_t(i)));
  return numbers;
}

// From an address, extents, and strides in bytes.
RARE void set_view(View& view, PyObject* address, PyObject* shape, PyObject* strides) {
  const std::vector<int64_t> extents = integers_of(shape), steps = integers_of(strides);
  view.start = static_cast<char*>(PyLong_AsVoidPtr(address)), view.rank = int(extents.size());
  for (size_t i = 0; i < extents.size(); ++i) view.axes[extents.size() - 1 - i] = {extents[i], steps[i]};
}

RARE void merge_axes(Array& array, int rank, const void* shape, const void* strides, int64_t unit) {
  const Py_ssize_t bytes = 8 * rank;
  const long long size = array.view.row_bytes, stride_unit = unit;
  const Ref merged =
      ask(hooks, "merged", "(Ky#y#LL)", array.view.start, shape, bytes, strides, bytes, stride_unit, size);
  set_view(array.view, PyTuple_GetItem(merged, 0), PyTuple_GetItem(merged, 1), PyTuple_GetItem(merged, 2));
  array.was_merged = true;
}

// Strides count `unit` bytes. Without any, the array is dense.
template <class Integer>
inline void set_axes(Array& array, int rank, const Integer* shape, const Integer* strides, int64_t unit) {
  array.was_merged = false;
  if (rank > kMaxRank) return merge_axes(array, rank, shape, strides, unit);
  array.view.rank = rank;
  int64_t dense = array.view.row_bytes;
  for (int i = 0; i < rank; dense *= array.view.axes[i++].extent) {
    array.view.axes[i] = {shape[rank - 1 - i], strides ? strides[rank - 1 - i] * unit : dense};
  }
}

inline void read_ndarray(Array& array, PyObject* object) {
  constexpr unsigned kWriteable = 0x400;
  const Ndarray& given = fields_of<Ndarray>(object);
  array.type = key_of(given.dtype), array.view.row_bytes = type_of(array.type).size;
  array.view.start = given.data, array.device = {kHost, 0}, array.is_writable = given.flags & kWriteable;
  set_axes(array, given.rank, given.shape, given.strides, 1);
}

void read_tensor(Array& array, const Tensor& given, bool is_writable) {
  const int type = given.device.type;
  array.type = 2 * (given.code | uintptr_t{given.bits} << 8 | uintptr_t{given.lanes} << 16) + 1;
  array.view.row_bytes = (given.bits * given.lanes + 7) / 8, array.is_writable = is_writable;
  array.view.start = given.data + given.byte_offset;
  const bool is_on_host = type == kHost || type == kCudaHost || type == kRocmHost;
  array.device = is_on_host ? Device{kHost, 0} : Device{type == kCudaManaged ? kCuda : type, given.device.number};
  set_axes(array, given.rank, given.shape, given.strides, array.view.row_bytes);
}

// The adapter answers with a NumPy array, a capsule of DLPack, or a tuple.
__attribute__((noinline)) Ref read_described(Array& array, const Framework& framework, PyObject* object,
                                             bool is_written) {
  constexpr uint64_t kReadOnly = 1, kCopied = 2;
  const Ref flag(PyLong_FromLongLong(is_written));
  Ref answer(PyObject_CallFunctionObjArgs(framework.describe, object, static_cast<PyObject*>(flag), nullptr));
  if (is_exactly(answer, ndarray_type)) {
    read_ndarray(array, answer);
  } else if (PyCapsule_IsValid(answer, "dltensor")) {
    read_tensor(array, *static_cast<Tensor*>(PyCapsule_GetPointer(answer, "dltensor")), true);
  } else if (PyCapsule_IsValid(answer, "dltensor_versioned")) {
    const auto& given = *static_cast<VersionedTensor*>(PyCapsule_GetPointer(answer, "dltensor_versioned"));
    if (given.major != 1) refuse("cannot read an array of DLPack %u. Upgrade fillgen.", given.major);
    read_tensor(array, given.tensor, !(given.flags & (kReadOnly | kCopied)));
  } else {
    PyObject *shape, *strides, *dtype;
    long long unit;
    require(PyArg_ParseTuple(answer, "KOOLOii", &array.view.start, &shape, &strides, &unit, &dtype, &array.device.type,
                             &array.device.number));
    array.type = key_of(dtype), array.view.row_bytes = type_of(array.type).size, array.is_writable = true;
    const std::vector<int64_t> extents = integers_of(shape), steps = integers_of(strides);
    set_axes(array, int(extents.size()), extents.data(), steps.data(), unit);
  }
  return answer;
}

// Returns what must be kept while the array is in use, if anything.
inline Ref read(Array& array, const Framework& framework, PyObject* object, bool is_written) {
  if (class_of(object) == ndarray_type) return read_ndarray(array, object), Ref();
  if (framework.is_tensor(object)) {
    Tensor tensor;
    if (framework.exchange->to_tensor(object, &tensor) != 0) {
      PyErr_Clear();  // the adapter says why
    } else if (framework.tensors.is_plain(object, tensor.data + tensor.byte_offset,
                                          (tensor.bits * tensor.lanes + 7) / 8)) {
      return read_tensor(array, tensor, true), Ref();
    }
  }
  return read_described(array, framework, object, is_written);
}

inline double bytes_of(const View& view) {
  double bytes = double(view.row_bytes);
  for (int i = 0; i < view.rank; ++i) bytes *= double(view.axes[i].extent);
  return bytes;
}

// All the bits that are set in any stride that matters.
inline int64_t stride_bits(const View& view) {
  int64_t bits = 0;
  for (int i = 0; i < view.rank; ++i) bits |= view.axes[i].extent > 1 ? view.axes[i].stride : 0;
  return bits;
}

// The bytes of a view that is dense in C order, and else 0.
inline int64_t dense_bytes(const View& view) {
  int64_t bytes = view.row_bytes;
  for (int i = 0; i < view.rank; bytes *= view.axes[i++].extent) {
    if (view.axes[i].extent != 1 && view.axes[i].stride != bytes) return 0;
  }
  return bytes;
}

// From a view's lowest byte to the one after its highest.
struct Bounds {
  const char *low, *high;

  explicit Bounds(const View& view) : low(view.start), high(view.start + view.row_bytes) {
    for (int i = 0; i < view.rank; ++i) {
      (view.axes[i].stride < 0 ? low : high) += (view.axes[i].extent - 1) * view.axes[i].stride;
    }
    if (bytes_of(view) == 0) low = high = nullptr;
  }
  bool meets(const Bounds& other) const { return low < other.high && other.low < high; }
};
