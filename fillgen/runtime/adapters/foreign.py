"""Reads what has the buffer protocol or DLPack, and is of no framework that has an adapter."""

from typing import Any

import numpy

from fillgen.errors import FillError
from fillgen.runtime import hooks

_DLPACK_HOSTS = (hooks.HOST, 3, 11)  # the last two are memory that CUDA or ROCm has pinned
_LEGACY_STREAM = 1  # DLPack's name for CUDA's default stream
_WHAT_IS_TAKEN = (
    "fillgen takes arrays, and whatever has the buffer protocol or DLPack. Several arrays go in one flat "
    "list, as in list(model.parameters())"
)


def describe(array: Any, _is_written: int = 0, host_only: bool = False) -> Any:
    """A framework takes only host arrays from elsewhere, since it could not order their work with its own."""
    name = type(array).__name__
    if isinstance(array, numpy.ndarray):
        return numpy.ndarray.view(array, numpy.ndarray)
    try:
        return numpy.asarray(memoryview(array))
    except (TypeError, ValueError, BufferError, NotImplementedError, RuntimeError) as error:
        if not hasattr(array, "__dlpack__"):
            reason = _WHAT_IS_TAKEN if isinstance(error, TypeError) else error
            raise FillError(f"cannot fill this {name} in place. {reason}.") from None
    try:
        if array.__dlpack_device__()[0] in _DLPACK_HOSTS:
            return _exported(array, {})
        if not host_only:
            return _exported(array, {"stream": _LEGACY_STREAM})
    except (TypeError, ValueError, BufferError, RuntimeError, AttributeError) as error:
        raise FillError(f"cannot take this {name} through DLPack: {error}") from None
    raise FillError(f"the {name} is on another device, or of another framework, than the array.")


def _exported(array: Any, arguments: dict[str, Any]) -> Any:
    try:
        return array.__dlpack__(max_version=(1, 0), copy=False, **arguments)
    except TypeError:
        # DLPack before 1.0 cannot mark an array as read-only, so the type must show that it can change.
        if not any(hasattr(array, name) for name in ("__setitem__", "fill_")):
            raise BufferError("it does not say whether it may be written.") from None
        return array.__dlpack__(**arguments)
