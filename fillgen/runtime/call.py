"""`fillgen.fill`: the rendered templates, run on live arrays.

Small fills are all call overhead, so the path that a warm call takes is kept flat.
"""

import importlib
from collections.abc import Callable
from typing import Any, TypeVar

from fillgen.errors import FillError, quoted
from fillgen.runtime.forks import no_fork

Array = TypeVar("Array")

# By the package that an array's type comes from, so that no framework is imported unasked.
_ADAPTERS = {"numpy": "numpy_arrays", "torch": "torch_tensors", "cupy": "cupy_arrays", "dpnp": "dpnp_arrays"}
_fillers: dict[type, Callable[..., None]] = {}


def fill(
    array: Array, value: Any, *, regions: Any = None, template: str | None = None, stream: Any = None
) -> Array:
    """Sets each element of a NumPy, PyTorch, CuPy or dpnp array or view to `value`, and returns the array.

    value:    a number, or an array of one element on the same device, which is read there.
    regions:  a list of boxes, such as `numpy.s_[:2, :]`, to fill in place of the whole.
    template: a template's name, in place of the automatic choice.
    stream:   a stream or queue of the array's framework, in place of the current one.
    """
    if template is not None and not isinstance(template, str):
        raise FillError(f"template is {quoted(template)}, but must be a name, such as 'cpu/loop'.")
    (_fillers.get(type(array)) or _find_filler(type(array)))(array, value, regions, template, stream)
    return array


def _find_filler(kind: type) -> Callable[..., None]:
    for base in kind.__mro__:
        if (package := base.__module__.partition(".")[0]) in _ADAPTERS:
            with no_fork():
                adapter = importlib.import_module(f"{__package__}.adapters.{_ADAPTERS[package]}")
                reason = adapter.why_not(kind)
            if reason:
                raise FillError(f"cannot fill a {kind.__name__}: {reason}.")
            return _fillers.setdefault(kind, adapter.fill)
    raise FillError(f"cannot fill a {kind.__name__} in place. It takes NumPy, PyTorch, CuPy and dpnp arrays.")
