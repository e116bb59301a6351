// The bits of a value. Python has the rules; this only takes the numbers on which no rule bears.
#pragma once
#include "types.h"

// Templates paste what follows.
struct Number {
  bool is_integer;
  int64_t integer;
  double real;
};

// For Python's numbers, and for those of NumPy that a 64-bit integer or a double holds.
inline bool read_number(PyObject* value, Number& number) {
  if (is_exactly(value, &PyFloat_Type)) return number = {false, 0, PyFloat_AsDouble(value)}, true;
  if (is_exactly(value, &PyLong_Type) || is_exactly(value, &PyBool_Type)) {
    bool is_exact;
    return number = {true, integer_of(value, &is_exact), 0}, is_exact;
  }
  const Type& type = type_of(key_of(class_of(value)));
  if (type.kind == 'f' && type.size >= 4) {
    number = {false, 0, type.size == 4 ? fields_of<float>(value) : fields_of<double>(value)};
    return number.real == number.real;
  }
  if (type.kind != 'i' && type.kind != 'u' && type.kind != 'b') return false;
  number = {true, Numbers{&fields_of<char>(value), int(type.size), type.kind == 'i'}.at(0), 0};
  return number.integer != INT64_MAX;
}

// The nearest float of the type, if that is a normal number and not close to a tie.
inline bool nearest_float(const Type& type, double real, int64_t bytes, uint64_t& bits) {
  memcpy(&bits, &real, 8);
  if (type.fraction_bits == 52 || bits == 0) return true;
  if (!(fabs(real) >= type.smallest && fabs(real) <= type.largest)) return false;
  const int dropped = 52 - type.fraction_bits;
  const uint64_t sign = bits >> 63, magnitude = bits << 1 >> 1, half = uint64_t{1} << (dropped - 1);
  const uint64_t rest = magnitude & (2 * half - 1), from_tie = rest > half ? rest - half : half - rest;
  bits =
      (((magnitude + half) >> dropped) - (uint64_t(1023 - type.bias) << type.fraction_bits)) | sign << (8 * bytes - 1);
  return from_tie > (dropped > 29 ? 1u << 29 : 0);  // some conversions round to a float first
}

// Writes 16 bytes, of which the element is the first.
inline bool convert_plainly(PyObject* value, uintptr_t key, char* to) {
  constexpr int64_t kExact = int64_t{1} << 53;
  Number number;
  if (!read_number(value, number)) return false;
  const Type& type = type_of(key);
  uint64_t bits[2] = {};
  if (type.kind == 'f' || type.kind == 'c') {
    if (number.is_integer && (number.integer > kExact || number.integer < -kExact)) return false;
    const double real = number.is_integer ? double(number.integer) : number.real;
    if (!nearest_float(type, real, type.kind == 'c' ? type.size / 2 : type.size, bits[0])) return false;
  } else {
    if (!number.is_integer && !(fabs(number.real) <= kExact && double(int64_t(number.real)) == number.real))
      return false;
    const int64_t integer = number.is_integer ? number.integer : int64_t(number.real);
    if (integer < type.least || integer > type.most) return false;
    bits[0] = uint64_t(integer);
  }
  return memcpy(to, bits, sizeof bits), true;
}

// Python's `Pattern` for a value.
Ref pattern_of(PyObject* value, uintptr_t key) {
  const bool is_float = is_exactly(value, &PyFloat_Type);
  const double real = is_float ? PyFloat_AsDouble(value) : 0;
  uint64_t float_bits;
  memcpy(&float_bits, &real, 8);
  for (const Memo& memo : type_of(key).memos) {
    const bool is_equal_float =
        is_float && memo.value && is_exactly(memo.value, &PyFloat_Type) && memo.float_bits == float_bits;
    if (memo.value == value || is_equal_float) return shared(memo.answer);
  }
  Ref answer = ask(hooks, "pattern_of", "(ON)", value, shared(type_of(key).dtype).release());
  if (integer_of(PyTuple_GetItem(answer, 3))) {
    Type& type = type_of(key);
    type.memos[type.next_memo++ % 4] = {shared(value), shared(answer), float_bits};
  }
  return answer;
}

// For a value that is one small element on the host, without gaps.
inline bool read_small_value(PyObject* value, uintptr_t key, char* to, Ref& answer) {
  if (convert_plainly(value, key, to)) return true;
  if (is_sequence(value)) return false;
  answer = pattern_of(value, key);
  PyObject* const data = PyTuple_GetItem(answer, 0);
  char* bytes;
  Py_ssize_t size;
  if (!is_exactly(data, &PyBytes_Type) || !is_none(PyTuple_GetItem(answer, 1)) ||
      !is_none(PyTuple_GetItem(answer, 2))) {
    return false;
  }
  return PyBytes_AsStringAndSize(data, &bytes, &size), size <= 16 && (memcpy(to, bytes, size_t(size)), true);
}

struct Span {
  int64_t offset, bytes;
};

// Any value, for one type.
struct Value {
  uintptr_t type;
  int64_t size;  // of one element of that type
  std::vector<char> on_host;
  const char* on_device = nullptr;
  int64_t lanes = 0;        // if it is a sequence, which goes along the last axis
  std::vector<Span> spans;  // the bytes of an element that belong to a field
  bool is_reversed = false;

  const char* bytes() const { return on_device ? on_device : on_host.data(); }
};

// Converts each number of a tuple to an element of `size` bytes. It may write 16 bytes past the last.
inline bool convert_lanes(PyObject* tuple, int64_t lanes, uintptr_t key, int64_t size, char* to) {
  for (Py_ssize_t i = 0; i < lanes; ++i) {
    if (!convert_plainly(PyTuple_GetItem(tuple, i), key, to + i * size)) return false;
  }
  return true;
}

bool read_plain_sequence(Value& result, PyObject* value, int64_t size) {
  const Ref items(PySequence_Tuple(value));
  result.lanes = PyTuple_Size(items);
  if (result.lanes < 2 || result.lanes * size > kMostElementBytes) return false;
  result.on_host.resize(size_t(result.lanes * size + 16));
  return convert_lanes(items, result.lanes, result.type, size, result.on_host.data());
}

// `answer` is Python's, if it has been asked already.
Value read_value(PyObject* value, uintptr_t key, Ref answer) {
  const int64_t size = type_of(key).size;
  Value result;
  result.type = key, result.size = size, result.spans = {{0, size}}, result.on_host.resize(16);
  if (is_sequence(value) ? read_plain_sequence(result, value, size)
                         : convert_plainly(value, key, result.on_host.data())) {
    return result;
  }
  if (!answer) answer = pattern_of(value, key);
  PyObject *const data = PyTuple_GetItem(answer, 0), *const lanes = PyTuple_GetItem(answer, 1);
  PyObject* const spans = PyTuple_GetItem(answer, 2);
  char* bytes;
  Py_ssize_t count;
  if (is_exactly(data, &PyBytes_Type)) {
    PyBytes_AsStringAndSize(data, &bytes, &count), result.on_host.assign(bytes, bytes + count);
  } else {
    result.on_device = static_cast<const char*>(PyLong_AsVoidPtr(data));
  }
  result.lanes = is_none(lanes) ? 0 : integer_of(lanes);
  if (!is_none(spans)) result.spans.clear();
  for (Py_ssize_t i = 0; !is_none(spans) && i < PyTuple_Size(spans); i += 2) {
    result.spans.push_back({integer_of(PyTuple_GetItem(spans, i)), integer_of(PyTuple_GetItem(spans, i + 1))});
  }
  return result;
}
