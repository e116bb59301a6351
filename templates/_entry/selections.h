// Reads `where`, and applies it to the axes of an array.
#pragma once
#include "arrays.h"

// Templates paste what follows.
class Selection {
 public:
  enum Kind { kNone, kMask, kAt, kBetween, kUpper, kLower } kind = kNone;

  void read(const Framework& framework, PyObject* where, Device device) {
    if (!is_exactly(where, where_type)) return kind = kMask, read_array(0, framework, where, device);
    const auto is = [&](const char* name) {
      return PyUnicode_CompareWithASCIIString(PyTuple_GetItem(where, 0), name) == 0;
    };
    kind = is("at") ? kAt : is("between") ? kBetween : is("triu") ? kUpper : kLower;
    PyObject* const first = PyTuple_GetItem(where, 1);
    axis_ = integer_named("the axis", PyTuple_GetItem(where, 3));
    if (kind == kAt) return read_indices(framework, first, device);
    if (kind != kBetween) return void(numbers_[0] = integer_named("k", first));
    for (int k = 0; k < 2; ++k) {
      PyObject* const bound = PyTuple_GetItem(where, 1 + k);
      if (is_exactly(bound, &PyLong_Type)) numbers_[k] = integer_of(bound);
      if (!is_none(bound) && !is_exactly(bound, &PyLong_Type)) read_array(k, framework, bound, device);
    }
  }

  void check(const View& view) const {
    if (kind >= kUpper && view.rank < 2) refuse("a triangle needs two axes, but the array has %d.", view.rank);
    if ((kind == kAt || kind == kBetween) && (axis_ < -view.rank || axis_ >= view.rank)) {
      refuse("the axis is %lld, but the array has %d axes.", static_cast<long long>(axis_), view.rank);
    }
    if (kind == kAt && is_list_on_host_ && list_.extent > 0) {
      const int number = view.rank - 1 - axis_of(view);
      const long long extent = view.axes[axis_of(view)].extent, worst = least_ < -extent ? least_ : most_;
      // A number past 64 bits was read as the nearest that fits, so a message cannot quote it.
      if (worst == INT64_MAX || worst == -INT64_MAX) refuse("an index is far outside axis %d.", number);
      if (worst < -extent || worst >= extent) {
        refuse("the index %lld is outside axis %d, whose extent is %lld.", worst, number, extent);
      }
    }
    for (int k = 0; k < 2; ++k) {
      if (!has_array_[k]) continue;
      if (Bounds(arrays_[k].view).meets(Bounds(view))) {
        refuse("the selection may overlap the array, and would change while it is read. Pass a copy of it.");
      }
      if (kind != kAt) check_broadcast(arrays_[k].view, view);
    }
  }

  // For a view that has passed `check`. It may shorten the view. Returns false if nothing is selected.
  bool apply(View& view, Where& where) const {
    if (kind >= kUpper) return where = triangle(view, kind == kUpper, numbers_[0]), true;
    where = {};
    if (kind != kMask) where.axis = axis_of(view), where.end = view.axes[where.axis].extent;
    if (kind == kAt) {
      where.operands[0].numbers = numbers_in_[0], where.list = list_, where.is_list_on_host = is_list_on_host_;
      return list_.extent > 0;
    }
    const int later = later_axes(view);
    for (int k = 0; k < 2; ++k) {
      const View& own = arrays_[k].view;
      where.operands[k].numbers = numbers_in_[k], where.operands[k].origin = has_array_[k] ? 0 : numbers_[k];
      for (int i = 0; has_array_[k] && i < own.rank; ++i) {
        where.operands[k].steps[later + i] = own.axes[i].extent > 1 ? own.axes[i].stride : 0;
      }
    }
    return true;
  }

 private:
  static int64_t integer_named(const char* name, PyObject* given) {
    return integer_of(is_exactly(given, &PyLong_Type) ? shared(given) : ask(hooks, "integer", "(sO)", name, given));
  }

  int axis_of(const View& view) const { return int(axis_ < 0 ? -1 - axis_ : view.rank - 1 - axis_); }

  // Those of the view for which an operand has none.
  int later_axes(const View& view) const { return kind == kMask ? 0 : axis_of(view) + 1; }

  const char* role() const { return kind == kMask ? "the mask" : kind == kAt ? "the list of indices" : "a bound"; }

  void read_array(int k, const Framework& framework, PyObject* given, Device device) {
    Array& array = arrays_[k];
    const Ref object = is_exactly(given, ndarray_type) || framework.is_tensor(given)
                           ? shared(given)
                           : ask(hooks, "as_operand", "(sO)", role(), given);
    kept_[k] = ::read(array, framework, object, false), kept_[2 + k] = shared(object);
    const View& view = array.view;
    const Type& type = type_of(array.type);
    PyObject* const dtype = type.dtype;
    if (kind == kMask && type.kind != 'b') {
      refuse("the mask must hold booleans, and not %S. Indices go in fillgen.at, and slices in regions.", dtype);
    }
    if (kind != kMask && type.kind != 'i' && type.kind != 'u') {
      const char* const order = type.kind == '-' ? " in the machine's byte order" : "";
      refuse("%s must hold integers%s, and not %S.", role(), order, dtype);
    }
    if (array.was_merged) refuse("%s has more than %d axes.", role(), kMaxRank);
    if ((reinterpret_cast<intptr_t>(view.start) | stride_bits(view)) % view.row_bytes != 0) {
      refuse("%s is not aligned to the size of its type. Pass a copy of it.", role());
    }
    numbers_in_[k] = {view.start, int(view.row_bytes), type.kind == 'i'};
    const bool is_on_host = array.device.type == kHost;
    if (kind == kBetween && is_on_host && view.rank == 0) {
      numbers_[k] = numbers_in_[k].at(0), numbers_in_[k] = {};
    } else if (array.device != device && !(kind == kAt && is_on_host)) {
      refuse("%s is on another device than the array. Move it there.", role());
    } else {
      has_array_[k] = true;
    }
  }

  bool read_listed_indices(PyObject* given) {
    if (!is_sequence(given)) return false;
    const Ref items(PySequence_Tuple(given));
    copied_.resize(size_t(PyTuple_Size(items)));
    for (size_t i = 0; i < copied_.size(); ++i) {
      PyObject* const item = PyTuple_GetItem(items, Py_ssize_t(i));
      if (!is_exactly(item, &PyLong_Type)) return false;
      copied_[i] = integer_of(item);
    }
    return true;
  }

  void read_indices(const Framework& framework, PyObject* given, Device device) {
    if (!read_listed_indices(given)) {
      read_array(0, framework, given, device);
      const View& view = arrays_[0].view;
      if (view.rank > 1) refuse("the list of indices has %d axes, but must have one. Flatten it.", view.rank);
      list_ = view.rank == 1 && view.axes[0].stride != 0 ? view.axes[0] : Axis{bytes_of(view) > 0, 8};
      is_list_on_host_ = arrays_[0].device.type == kHost;
      // A launch takes a list from the host as adjacent 64-bit integers.
      has_array_[0] = !is_list_on_host_ || device.type == kHost;
      copied_.resize(has_array_[0] ? 0 : size_t(list_.extent));
      for (size_t i = 0; i < copied_.size(); ++i) copied_[i] = numbers_in_[0].at(int64_t(i) * list_.stride);
    }
    if (!has_array_[0]) {
      numbers_in_[0] = {reinterpret_cast<const char*>(copied_.data()), 8, true};
      list_ = {int64_t(copied_.size()), 8}, is_list_on_host_ = true;
    }
    const Numbers indices = numbers_in_[0];
    int64_t least = 0, most = INT64_MIN;
    for (int64_t i = 0; is_list_on_host_ && i < list_.extent; ++i) {
      const int64_t index = indices.at(i * list_.stride);
      least = index < least ? index : least, most = index > most ? index : most;
    }
    least_ = least, most_ = most;
  }

  void check_broadcast(const View& own, const View& view) const {
    const int later = later_axes(view);
    bool fits = later + own.rank <= view.rank;
    for (int i = 0; fits && i < own.rank; ++i) {
      fits = own.axes[i].extent == 1 || own.axes[i].extent == view.axes[later + i].extent;
    }
    if (fits) return;
    const Ref shape = tuple_of(own, &Axis::extent), wanted = tuple_of(view, &Axis::extent);
    const char* const format = kind == kMask
                                   ? "%s has the shape %S, which does not broadcast to the array's, %S."
                                   : "%s has the shape %S, which does not broadcast to the axes of %S before axis %d.";
    refuse(format, role(), static_cast<PyObject*>(shape), static_cast<PyObject*>(wanted), view.rank - later);
  }

  Array arrays_[2];
  bool has_array_[2] = {}, is_list_on_host_ = false;
  Numbers numbers_in_[2] = {};
  int64_t numbers_[2] = {0, INT64_MAX};  // bounds that are no arrays, or a triangle's k
  int64_t axis_ = 0, least_ = 0, most_ = 0;
  Axis list_ = {};
  std::vector<int64_t> copied_;
  Ref kept_[4];
};
