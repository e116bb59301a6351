// Python objects and errors in C++.
#pragma once
#include "given.h"
#include "python.h"

// Templates paste what follows.
#define RARE __attribute__((noinline, cold))

// Thrown once a Python error is set.
struct Raised {};

// Set once, from fillgen/runtime/entry.py.
PyObject *hooks, *error_type, *ndarray_type, *where_type;

// Owns one reference. Null means that the call which should have made it has failed.
class Ref {
 public:
  Ref() = default;
  explicit Ref(PyObject* made) : object_(made) {
    if (!made) throw Raised();
  }
  Ref(Ref&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  ~Ref() {
    if (object_) Py_DecRef(object_);
  }

  Ref& operator=(Ref&& other) noexcept {
    PyObject* const old = object_;
    return object_ = other.object_, other.object_ = old, *this;
  }
  operator PyObject*() const { return object_; }
  PyObject* release() {
    PyObject* const object = object_;
    return object_ = nullptr, object;
  }

 private:
  PyObject* object_ = nullptr;
};

inline Ref shared(PyObject* object) { return Py_IncRef(object), Ref(object); }

// What follows an object's header, whose last word is its type.
template <class Fields>
const Fields& fields_of(const PyObject* object, int offset = 0) {
  return *reinterpret_cast<const Fields*>(reinterpret_cast<const char*>(object) + kObjectHeaderBytes + offset);
}

inline PyObject* class_of(const PyObject* object) { return fields_of<PyObject*>(object, -int(sizeof(void*))); }
inline bool is_exactly(const PyObject* object, const void* type) { return class_of(object) == type; }
inline bool is_none(const void* object) { return object == &_Py_NoneStruct; }
inline bool is_sequence(PyObject* object) {
  return is_exactly(object, &PyList_Type) || is_exactly(object, &PyTuple_Type);
}

// For a Python int. It stops at the ends of 64 bits, and says whether it had to.
inline int64_t integer_of(PyObject* object, bool* is_exact = nullptr) {
  int overflow;
  const int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (number == -1 && !overflow && PyErr_Occurred()) throw Raised();
  if (is_exact) *is_exact = !overflow;
  return overflow ? overflow * INT64_MAX : number;
}

[[noreturn]] RARE void refuse(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format), PyErr_FormatV(error_type, format, arguments), va_end(arguments);
  throw Raised();
}

// Calls a Python function with a tuple of arguments. Other threads may run meanwhile.
RARE Ref ask(PyObject* owner, const char* name, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  PyObject* const tuple = _Py_VaBuildValue_SizeT(format, arguments);
  va_end(arguments);
  const Ref given(tuple), function(PyObject_GetAttrString(owner, name));
  return Ref(PyObject_CallObject(function, given));
}

inline void require(int succeeded) {
  if (!succeeded) throw Raised();
}
