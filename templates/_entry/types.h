// What the entry point knows of the element types that it has met lately.
#pragma once
#include "objects.h"

// Templates paste what follows.
// The last answers of Python for values that cannot change.
struct Memo {
  Ref value, answer;
  uint64_t float_bits;  // equal floats are often different objects
};

// The fields of `Facts` in fillgen/runtime/patterns.py. A reference to one is good until Python is next asked.
struct Type {
  uintptr_t key;
  Ref named_by, dtype;
  long long size, least, most;
  int kind, fraction_bits, bias;
  double smallest, largest;
  Memo memos[4];
  unsigned next_memo;
};

// Never destroyed, since Python may be gone by then.
constexpr unsigned kTypeCount = 32;
Type* const types = new Type[kTypeCount]();
unsigned next_type;

// A key is the address of an object that names a type, or an odd number that holds DLPack's code for one.
inline uintptr_t key_of(const PyObject* object) { return reinterpret_cast<uintptr_t>(object); }

RARE void learn_type(uintptr_t key) {
  Type type = {};
  type.named_by = key % 2 ? Ref(PyLong_FromLongLong(int64_t(key / 2))) : shared(reinterpret_cast<PyObject*>(key));
  const Ref facts = ask(hooks, "facts_of", "(O)", static_cast<PyObject*>(type.named_by));
  PyObject* dtype;
  require(PyArg_ParseTuple(facts, "OLCLLiidd", &dtype, &type.size, &type.kind, &type.least, &type.most,
                           &type.fraction_bits, &type.bias, &type.smallest, &type.largest));
  type.key = key, type.dtype = shared(dtype);
  types[next_type++ % kTypeCount] = static_cast<Type&&>(type);
}

inline Type& type_of(uintptr_t key) {
  for (;; learn_type(key)) {
    for (Type* type = types; type < types + kTypeCount; ++type) {
      if (type->key == key) return *type;
    }
  }
}
