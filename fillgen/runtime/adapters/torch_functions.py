"""Finds the C and C++ functions with which the entry point reads a tensor, without a step through Python."""

import ctypes
from typing import Any

import torch

# In the order of `TensorFunctions` in templates/_entry/tensors.h. A C++ name holds its parameters' types too.
_SYMBOLS = (
    "_ZN2at6native6is_negERKNS_6TensorE",
    "_ZN2at6native7is_conjERKNS_6TensorE",
    "_ZN2at6native12is_inferenceERKNS_6TensorE",
    "_ZNK3c1010TensorImpl13requires_gradEv",
    "_ZN3c108GradMode10is_enabledEv",
    "_ZN3c1013InferenceMode10is_enabledEv",
    "aoti_torch_get_storage_offset",
    "aoti_torch_get_dtype",
    "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE",
)


def find(classes: tuple[type, type]) -> tuple[Any, int, list[int]] | None:
    """The classes, DLPack's table of functions, and PyTorch's own. None if this release lacks any of them."""
    exchange, functions = _exchange_table(), _functions()
    return (classes, exchange, functions) if exchange and functions else None


def _exchange_table() -> int | None:
    capsule = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
    if type(capsule).__name__ != "PyCapsule":
        return None
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    table: int = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dlpack_exchange_api")
    major_version, to_tensor = ctypes.c_uint32.from_address(table), ctypes.c_void_p.from_address(table + 40)
    return table if major_version.value == 1 and to_tensor else None


def _functions() -> list[int] | None:
    """Where a tensor's Python object holds the C++ one, and then each function's address."""
    library, probe = ctypes.CDLL(torch._C.__file__), torch._C.TensorBase.__new__(torch.Tensor)
    words = (ctypes.c_uint64 * 2).from_address(id(probe) + object.__basicsize__)
    if probe._cdata not in words or not all(hasattr(library, name) for name in _SYMBOLS):
        return None
    addresses = (ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in _SYMBOLS)
    return [8 * list(words).index(probe._cdata), *addresses]
