// PyTorch's own C++ functions for a tensor's state. Through Python, each takes as long as all else for a tensor.
#pragma once
#include "objects.h"

// Templates paste what follows.
// The numbers of `_functions` in fillgen/runtime/adapters/torch_functions.py. An at::Tensor is one pointer.
struct TensorFunctions {
  typedef void* const* Handle;

  intptr_t handle_offset;
  bool (*is_neg)(Handle);
  bool (*is_conj)(Handle);
  bool (*is_inference)(Handle);
  bool (*requires_grad)(const void* implementation);
  bool (*is_grad_enabled)();
  bool (*is_inference_mode)();
  int (*storage_offset)(Handle, int64_t*);
  int (*scalar_type)(Handle, int32_t*);
  void (*bump_version)(Handle);

  Handle handle_of(const PyObject* tensor) const { return &fields_of<void*>(tensor, int(handle_offset)); }

  // False if the adapter might refuse the tensor, which DLPack has put at this address.
  bool is_plain(const PyObject* tensor, const char* address, int64_t element_bytes) const {
    const Handle handle = handle_of(tensor);
    if (is_neg(handle) || is_conj(handle)) return false;
    if ((requires_grad(*handle) && is_grad_enabled()) || (is_inference(handle) && !is_inference_mode())) return false;
    // DLPack takes the integers of fewer than 8 bits, whose numbers lie in this range, for whole bytes.
    int32_t type = 0;
    if (scalar_type(handle, &type) != 0 || (type >= 30 && type <= 43)) return false;
    // The address of a tensor without memory is only its offset.
    int64_t offset = 0;
    return storage_offset(handle, &offset) == 0 && reinterpret_cast<intptr_t>(address) != offset * element_bytes;
  }
};
