// Reads regions as boxes: a start, a stop and a step for each axis, outermost first.
#pragma once
#include "arrays.h"

// Templates paste what follows.
// Takes slices, integers within their axis and one ellipsis. Returns false for anything else.
bool read_box(std::vector<int64_t>& boxes, PyObject* region, const View& view) {
  const bool is_tuple = is_exactly(region, &PyTuple_Type);
  const Py_ssize_t count = is_tuple ? PyTuple_Size(region) : 1;
  const size_t first = boxes.size();
  for (int i = 0; i < view.rank; ++i) boxes.insert(boxes.end(), {0, INT64_MAX, 1});
  bool has_ellipsis = false;
  for (Py_ssize_t i = 0, axis = 0; i < count; ++i, ++axis) {
    PyObject* const part = is_tuple ? PyTuple_GetItem(region, i) : region;
    if (static_cast<void*>(part) == &_Py_EllipsisObject && !has_ellipsis && count - 1 <= view.rank) {
      has_ellipsis = true, axis += view.rank - count;
      continue;
    }
    if (axis >= view.rank) return false;
    Py_ssize_t start, stop, step = 1;
    if (is_exactly(part, &PyLong_Type)) {
      const int64_t extent = view.axes[view.rank - 1 - axis].extent;
      if ((start = integer_of(part)) < -extent || start >= extent) return false;
      stop = start == -1 ? INT64_MAX : start + 1;
    } else if (!is_exactly(part, &PySlice_Type) || PySlice_Unpack(part, &start, &stop, &step) != 0) {
      return PyErr_Clear(), false;
    }
    int64_t* const slice = &boxes[first + 3 * size_t(axis)];
    slice[0] = start, slice[1] = stop, slice[2] = step;
  }
  return true;
}

// Returns the number of boxes, or -1.
int64_t read_plain_regions(std::vector<int64_t>& boxes, PyObject* regions, const View& view) {
  if (!is_sequence(regions)) return -1;
  const Ref items(PySequence_Tuple(regions));
  const Py_ssize_t count = PyTuple_Size(items);
  if (count > kMostRegions) return -1;
  boxes.clear(), boxes.reserve(size_t(3 * view.rank * count));
  for (Py_ssize_t i = 0; i < count; ++i) {
    PyObject* const region = PyTuple_GetItem(items, i);
    const bool is_one_region = items == regions && !is_exactly(region, &PyTuple_Type);  // as in numpy.s_[:2, :3]
    if (is_one_region || !read_box(boxes, region, view)) return -1;
  }
  return count;
}

// Python refuses any other regions, or makes them plain. It also gives them back as a list, since an iterator
// could not be read again for the next array.
int64_t read_regions(std::vector<int64_t>& boxes, Ref& regions, const View& view) {
  const int64_t count = read_plain_regions(boxes, regions, view);
  if (count >= 0) return count;
  const Ref answer =
      ask(hooks, "plain_regions", "(ON)", static_cast<PyObject*>(regions), tuple_of(view, &Axis::extent).release());
  regions = shared(PyTuple_GetItem(answer, 0));
  return read_plain_regions(boxes, PyTuple_GetItem(answer, 1), view);
}
