// The function that Python calls.
#pragma once
#include "work.h"

// Templates paste what follows.
inline Ref read_writable(Array& array, const Call& call, PyObject* object) {
  Ref kept = read(array, call.framework, object, true);
  if (!array.is_writable) refuse("cannot fill the array: it is read-only.");
  return kept;
}

// So that autograd notices it.
inline void count_write(const Call& call, const PyObject* array) {
  const TensorFunctions& tensors = call.framework.tensors;
  if (call.framework.is_tensor(array)) tensors.bump_version(tensors.handle_of(array));
}

__attribute__((noinline)) void fill_in_general(const Call& call, const Array& array, Ref& pattern) {
  Work work(call, 1);
  work.read_selection(array.device), work.add(array, static_cast<Ref&&>(pattern)), work.run();
}

constexpr Py_ssize_t kMostColourBytes = 48;

// The short way for the most common sequence: a tuple of a few plain numbers, for adjacent lanes. If the value is
// that, the lanes become the view's element.
inline bool fold_colour(Array& array, PyObject* colour, char* to) {
  View& view = array.view;
  if (!is_exactly(colour, &PyTuple_Type) || view.rank == 0 || array.was_merged) return false;
  const int64_t lanes = view.axes[0].extent, size = view.row_bytes;
  const bool fits = lanes == PyTuple_Size(colour) && lanes > 1 && lanes * size <= kMostColourBytes;
  if (!(fits && view.axes[0].stride == size && convert_lanes(colour, lanes, array.type, size, to))) return false;
  return view.row_bytes *= lanes, view.axes[0] = {1, 0}, true;
}

__attribute__((noinline)) void fill_as_job(const Call& call, const Job& job, Device device, double bytes) {
  const auto copy = [](const void* from, int64_t, void* to, void*) { return memcpy(to, from, sizeof(Job)), true; };
  launch(call, kernel_for(call, device, kJobMethods[0], kAnyElement, false), device, JobSource{1, &job, copy}, bytes);
}

// Most fills are small and plain, and for those this is all that happens.
inline void fill_one(Call& call) {
  Array array;
  const Ref kept = read_writable(array, call, call.arrays);
  find_stream(call, array.device);
  Ref pattern;
  alignas(16) char value[kMostColourBytes + 16];  // `convert_lanes` needs the 16
  View& view = array.view;
  const double bytes = bytes_of(view);
  const bool has_no_options = is_none(call.where) && is_none(call.regions) && is_none(call.template_name);
  if (!(has_no_options && bytes > 0 && view.start)) return fill_in_general(call, array, pattern);
  const bool is_colour = fold_colour(array, call.value, value);
  const char* const element = plain_element(view, nullptr);
  if (is_colour && !element) return fill_as_job(call, {view, value, view.row_bytes}, array.device, bytes);
  if (!is_colour && !(element && read_small_value(call.value, array.type, value, pattern)))
    return fill_in_general(call, array, pattern);
  if (view.rank > 1 && dense_bytes(view))
    view.axes[0] = {dense_bytes(view) / view.row_bytes, view.row_bytes}, view.rank = 1;
  Record record = record_of(view, value, bytes);
  launch(call, kernel_for(call, array.device, "any", element, false), array.device, record);
}

[[noreturn]] RARE void refuse_at(Py_ssize_t position) {
  if (!PyErr_ExceptionMatches(error_type)) throw Raised();
  const Ref error(PyErr_GetRaisedException());
  refuse("array %zd of the list: %S", position, static_cast<PyObject*>(error));
}

__attribute__((noinline)) void fill_list(Call& call) {
  const Ref arrays(PySequence_Tuple(call.arrays));
  const Py_ssize_t count = PyTuple_Size(arrays);
  if (count > kMostArrays) refuse("the list has more than %d arrays. Fill it in parts.", int(kMostArrays));
  Work work(call, size_t(count));
  for (Py_ssize_t i = 0; i < count; ++i) {
    try {
      Array array;
      work.keep(read_writable(array, call, PyTuple_GetItem(arrays, i)));
      if (i == 0) find_stream(call, array.device), work.read_selection(array.device);
      work.add(array);
    } catch (const Raised&) {
      refuse_at(i);
    }
  }
  work.run();
  for (Py_ssize_t i = 0; i < count; ++i) count_write(call, PyTuple_GetItem(arrays, i));
}

// Takes the arguments of `fillgen.fill` by position. It returns the first, or for a framework with streams the handle
// of the one that it used.
PyObject* fill(PyObject* self, PyObject* const* given, Py_ssize_t) {
  Framework& framework = *static_cast<Framework*>(PyCapsule_GetPointer(self, nullptr));
  Call call = {framework, given[0], given[1], given[2], given[3], given[4], given[5], nullptr};
  try {
    is_sequence(call.arrays) ? fill_list(call) : (fill_one(call), count_write(call, call.arrays));
    return is_none(framework.current_stream) ? shared(call.arrays).release() : PyLong_FromVoidPtr(call.handle);
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

// What this takes from Python lasts as long as the process.
PyObject* bind(PyObject* module, PyObject* object) {
  constexpr int kFastCall = 0x80;
  static PyMethodDef definition = {"fill", fill, kFastCall, nullptr};
  const auto field = [=](const char* name) { return PyObject_GetAttrString(object, name); };
  Framework* const framework =
      new Framework{shared(object).release(), field("describe"), field("current_stream"), {}, nullptr, {}, {}};
  hooks = shared(module).release();
  error_type = PyObject_GetAttrString(hooks, "FillError"), where_type = PyObject_GetAttrString(hooks, "Where");
  ndarray_type = PyObject_GetAttrString(hooks, "ndarray");
  PyObject* const tensors = field("tensors");
  if (!is_none(tensors)) {
    const std::vector<int64_t> numbers = integers_of(PyTuple_GetItem(tensors, 2));
    memcpy(&framework->tensors, numbers.data(), sizeof framework->tensors);
    framework->exchange = static_cast<const Exchange*>(PyLong_AsVoidPtr(PyTuple_GetItem(tensors, 1)));
    for (int i = 0; i < 2; ++i) framework->tensor_classes[i] = PyTuple_GetItem(PyTuple_GetItem(tensors, 0), i);
  }
  return PyCFunction_NewEx(&definition, Ref(PyCapsule_New(framework, nullptr, nullptr)), nullptr);
}
