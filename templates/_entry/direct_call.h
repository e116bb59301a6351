// Takes calls of `fillgen.fill` straight from the interpreter, since to run its Python code takes as long as a small
// fill.
#pragma once
#include "call.h"

// Templates paste what follows.
constexpr Py_ssize_t kParameters = 6;

struct {
  // These are set once, by `take_over`.
  Vectorcall run_python_code;
  PyObject *fillers, *parameter_names[kParameters];
  // The last entry that was found in `fillers`, which keeps both alive.
  PyObject *latest_class, *latest_filler;
} direct;

// Puts the arguments in the order of the parameters. False if Python should judge the call instead.
inline bool order_arguments(PyObject** ordered, PyObject* const* given, Py_ssize_t count, PyObject* keywords) {
  if (count < 2 || count > kParameters) return false;
  ordered[0] = given[0], ordered[1] = given[1];
  for (Py_ssize_t i = 2; i < kParameters; ++i) {
    ordered[i] = i < count ? given[i] : reinterpret_cast<PyObject*>(&_Py_NoneStruct);
  }
  for (Py_ssize_t k = keywords ? PyTuple_Size(keywords) : 0; k-- > 0;) {
    // Python keeps one object for each name that stands in source code, so their addresses tell them apart.
    PyObject* const keyword = PyTuple_GetItem(keywords, k);
    Py_ssize_t place = count;
    while (place < kParameters && direct.parameter_names[place] != keyword) ++place;
    if (place == kParameters) return false;
    ordered[place] = given[count + k];
  }
  return true;
}

inline PyObject* filler_for(PyObject* array) {
  PyObject* const kind = class_of(array);
  if (kind == direct.latest_class) return direct.latest_filler;
  PyObject* const filler = PyDict_GetItem(direct.fillers, kind);
  if (filler) direct.latest_class = kind, direct.latest_filler = filler;
  return filler;
}

// Does what the Python code does. That code still runs for a new type of array, a list, or unusual arguments.
PyObject* call_directly(PyObject* function, PyObject* const* given, size_t count_and_flag, PyObject* keywords) {
  PyObject* ordered[kParameters];
  const Py_ssize_t count = Py_ssize_t(count_and_flag << 1 >> 1);
  PyObject* const filler = order_arguments(ordered, given, count, keywords) ? filler_for(given[0]) : nullptr;
  if (!filler) return direct.run_python_code(function, given, count_and_flag, keywords);
  return PyObject_Vectorcall(filler, ordered, kParameters, nullptr);
}

void take_over(PyObject* function, PyObject* parameter_names, PyObject* fillers) {
  if (direct.fillers) return;
  direct.fillers = shared(fillers).release(), direct.run_python_code = PyVectorcall_Function(function);
  for (Py_ssize_t i = 0; i < kParameters; ++i) {
    direct.parameter_names[i] = shared(PyTuple_GetItem(parameter_names, i)).release();
  }
  PyFunction_SetVectorcall(function, call_directly);
}
