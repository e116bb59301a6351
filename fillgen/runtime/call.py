"""`fillgen.fill`: the rendered templates, run on live arrays.

Small fills are all call overhead, so a warm call goes straight to the function for its array's type.
"""

import importlib
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from fillgen.errors import FillError
from fillgen.runtime.forks import no_fork

# By the package that an array's type comes from, so that no framework is imported unasked.
_ADAPTERS = {"torch": "torch_calls", "cupy": "cupy_arrays", "dpnp": "dpnp_arrays"}
_LISTS = list, tuple
_PLAIN_ADAPTER = "plain_arrays"
_adapters: dict[type, ModuleType] = {}
_fillers: dict[type, Callable[..., Any]] = {}


def fill[Array](
    array: Array,
    value: Any,
    where: Any = None,
    regions: Any = None,
    template: str | None = None,
    stream: Any = None,
) -> Array:
    """Sets each element of an array, a view or a list of them to `value`, and returns what it was given.

    array:    of NumPy, PyTorch, CuPy or dpnp, or anything writable with the buffer protocol or DLPack.
    value:    one element, or a sequence that goes along the last axis. One on the device is read there.
    where:    a mask, or `fillgen.at`, `between`, `triu` or `tril`, to fill in place of the whole.
    regions:  a list of boxes, such as `numpy.s_[:2, :]`, to fill in place of the whole.
    template: a template's name, in place of the automatic choice.
    stream:   a stream or queue of the array's framework, in place of the current one.
    """
    # After the first fill of a plain array, such as NumPy's, templates/_entry/direct_call.h does this step.
    filler: Any = _fillers.get(type(array), _fill_another_type)
    return filler(array, value, where, regions, template, stream)  # type: ignore[no-any-return]


_own_fill = fill  # even if a mock or a tracer later takes its name


def _fill_another_type(
    array: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any
) -> Any:
    """For a list, or for the first array of its type."""
    is_list = isinstance(array, _LISTS)
    if is_list and array and (filler := _fillers.get(type(array[0]))) and len({*map(type, array)}) == 1:
        filler(tuple(array), value, where, regions, template, stream)
        return array
    if _is_traced_tensor(array):
        from fillgen.runtime.adapters import torch_operator

        return torch_operator.fill(array, value, where, regions, template, stream)
    if is_list and not array:
        return array
    kind = type(array[0] if is_list else array)
    adapter = _adapter_for_all(array) if is_list else _adapter_for(kind)
    adapter.fill(tuple(array) if is_list else array, value, where, regions, template, stream)
    if adapter.__name__.endswith(_PLAIN_ADAPTER):
        _fillers.setdefault(kind, adapter.ENTRY.launch)
        adapter.ENTRY.take_calls_of(_own_fill, _fillers)
    elif _adapters[kind] is adapter:
        _fillers.setdefault(kind, adapter.fill)
    return array


def _is_traced_tensor(array: Any) -> bool:
    """Whether `torch.compile` is reading this code, which must then import no adapter and take no lock."""
    compiler = sys.modules.get("torch.compiler")
    if not (hasattr(compiler, "is_dynamo_compiling") and compiler.is_dynamo_compiling()):  # type: ignore[union-attr]
        return False
    import torch

    return isinstance(array[0] if isinstance(array, _LISTS) and array else array, torch.Tensor)


def _adapter_for(kind: type) -> ModuleType:
    if kind not in _adapters:
        packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
        name = next((_ADAPTERS[each] for each in packages if each in _ADAPTERS), _PLAIN_ADAPTER)
        with no_fork():
            adapter = importlib.import_module(f"{__package__}.adapters.{name}")
            reason = adapter.why_not(kind)  # which may import more
        if reason:
            raise FillError(f"cannot fill this {kind.__name__}: {reason}.")
        _adapters[kind] = adapter
    return _adapters[kind]


def _adapter_for_all(arrays: Sequence[Any]) -> ModuleType:
    """The one framework of a list. Plain arrays in host memory may stand beside its own."""
    found = None
    for kind in dict.fromkeys(map(type, arrays)):
        try:
            adapter = _adapter_for(kind)
            if found is None or found.__name__.endswith(_PLAIN_ADAPTER):
                found = adapter
            elif adapter is not found and not adapter.__name__.endswith(_PLAIN_ADAPTER):
                raise FillError("it is of another framework than those before it. Fill it in its own call.")
        except FillError as error:
            raise FillError(f"array {list(map(type, arrays)).index(kind)} of the list: {error}") from None
    assert found
    return found
