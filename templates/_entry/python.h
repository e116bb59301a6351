// The few parts of Python's C interface that the entry point uses. Python's own headers are often not installed.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Templates paste what follows.
extern "C" {
struct PyObject;
typedef intptr_t Py_ssize_t;

struct PyMethodDef {
  const char* name;
  PyObject* (*function)(PyObject* self, PyObject* const* arguments, Py_ssize_t count);
  int flags;
  const char* documentation;
};

extern char PyBool_Type, PyBytes_Type, PyFloat_Type, PyList_Type, PyLong_Type, PySlice_Type, PyTuple_Type;
extern char _Py_EllipsisObject, _Py_NoneStruct;

void Py_IncRef(PyObject*);
void Py_DecRef(PyObject*);
int PyType_IsSubtype(const void*, const void*);
PyObject* PyObject_GetAttrString(PyObject*, const char*);
int PyObject_RichCompareBool(PyObject*, PyObject*, int);
PyObject* PyObject_CallObject(PyObject*, PyObject*);
PyObject* PyObject_CallFunctionObjArgs(PyObject*, ...);
PyObject* PyObject_Vectorcall(PyObject*, PyObject* const*, size_t, PyObject*);
PyObject* PyLong_FromVoidPtr(void*);
PyObject* PyCFunction_NewEx(PyMethodDef*, PyObject*, PyObject*);
PyObject* _Py_VaBuildValue_SizeT(const char*, __builtin_va_list);  // takes lengths as Py_ssize_t in every version
int PyArg_ParseTuple(PyObject*, const char*, ...);
void* PyEval_SaveThread();
void PyEval_RestoreThread(void*);

PyObject* PyErr_Occurred();
int PyErr_ExceptionMatches(PyObject*);
void PyErr_Clear();
PyObject* PyErr_GetRaisedException();
PyObject* PyErr_FormatV(PyObject*, const char*, __builtin_va_list);
PyObject* PyErr_NoMemory();

double PyFloat_AsDouble(PyObject*);
long long PyLong_AsLongLongAndOverflow(PyObject*, int*);
PyObject* PyLong_FromLongLong(long long);
void* PyLong_AsVoidPtr(PyObject*);
int PyBytes_AsStringAndSize(PyObject*, char**, Py_ssize_t*);
int PyUnicode_CompareWithASCIIString(PyObject*, const char*);
int PySlice_Unpack(PyObject*, Py_ssize_t*, Py_ssize_t*, Py_ssize_t*);
PyObject* PyDict_GetItem(PyObject*, PyObject*);
PyObject* PySequence_Tuple(PyObject*);
PyObject* PyTuple_New(Py_ssize_t);
Py_ssize_t PyTuple_Size(PyObject*);
PyObject* PyTuple_GetItem(PyObject*, Py_ssize_t);
int PyTuple_SetItem(PyObject*, Py_ssize_t, PyObject*);
PyObject* PyCapsule_New(void*, const char*, void (*)(PyObject*));
int PyCapsule_IsValid(PyObject*, const char*);
void* PyCapsule_GetPointer(PyObject*, const char*);

// Only these are outside the stable ABI.
typedef PyObject* (*Vectorcall)(PyObject* function, PyObject* const* arguments, size_t count, PyObject* keywords);
Vectorcall PyVectorcall_Function(PyObject*);
void PyFunction_SetVectorcall(PyObject*, Vectorcall);
}
