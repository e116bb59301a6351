"""The array frameworks as peers, each on the very buffer that the generated code fills."""

import ctypes
import functools
import importlib.util
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy

from fillgen.bench.cases import Case
from fillgen.bench.harness import Work
from fillgen.spec.elements import numpy_type

# Each case takes seconds to compile, which gains nothing where the call or the memory is the limit.
_COMPILED_FROM_BYTES = 2**22


@dataclass(frozen=True)
class Buffer:
    memory: str  # `bench.memory` in target.toml
    address: int
    size: int
    stream: int

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {"version": 3, "shape": (self.size,), "typestr": "|u1", "data": (self.address, False)}

    def on_host(self) -> Any:
        return numpy.ctypeslib.as_array((ctypes.c_uint8 * self.size).from_address(self.address))


def views_of(case: Case, buffer: Buffer) -> dict[str, Any]:
    """The case's view in each framework that is installed, and that can fill its type and kind of view."""
    views = {}
    for name, module, make_view, _ in _FRAMEWORKS.get(buffer.memory, ()):
        if importlib.util.find_spec(module):
            try:
                own_fill(view := make_view(case, buffer))(case.value)
            except (AssertionError, KeyError, RuntimeError, TypeError, ValueError):
                continue
            views[name] = view
    return views


def own_fill(view: Any) -> Any:
    return view.fill_ if hasattr(view, "fill_") else view.fill


def peers_for(case: Case, buffer: Buffer) -> dict[str, Work]:
    """Each framework's own fill, on the harness's stream."""
    scopes = {name: scope for name, _, _, scope in _FRAMEWORKS.get(buffer.memory, ())}

    def work(name: str, fill: Any, times: int) -> None:
        value = case.value
        with scopes[name](buffer.stream):
            for _ in range(times):
                fill(value)

    views = {} if case.read_after or case.template else views_of(case, buffer)
    peers = {name: functools.partial(work, name, own_fill(view)) for name, view in views.items()}
    if "PyTorch" in views and not case.dense and case.view_bytes >= _COMPILED_FROM_BYTES:
        compiled = functools.partial(work, "PyTorch", _compiled_fill(views["PyTorch"]))
        if succeeds("torch.compile", lambda: compiled(1)):
            peers["torch.compile"] = compiled
    return dict(peers)


def succeeds(name: str, peer: Callable[[], object]) -> bool:
    """A compiler may fail on a case in any way. The others are then timed without it."""
    try:
        peer()
    except Exception as error:
        warnings.warn(f"{name} cannot do a case: {str(error)[:200]}", stacklevel=1)
        return False
    return True


def _compiled_fill(view: Any) -> Any:
    import torch

    torch.compiler.reset()
    return functools.partial(torch.compile(lambda tensor, value: tensor.fill_(value), dynamic=False), view)


def _numpy(case: Case, buffer: Buffer) -> Any:
    return case.placement.view(buffer.on_host(), numpy_type(case.element))


def _torch(case: Case, buffer: Buffer) -> Any:
    import torch

    place, host = case.placement, buffer.memory == "host"
    flat = torch.from_numpy(buffer.on_host()) if host else torch.as_tensor(buffer, device="cuda")
    typed = flat[: place.buffer_bytes].view(getattr(torch, case.element.name))
    return typed.as_strided(place.shape, place.strides, place.offset // place.element_bytes)


def _torch_stream(stream: int) -> Any:
    import torch

    return torch.cuda.stream(torch.cuda.ExternalStream(stream))


def _cupy(case: Case, buffer: Buffer) -> Any:
    import cupy

    place = case.placement
    strides = [stride * place.element_bytes for stride in place.strides]
    return cupy.ndarray(
        place.shape, numpy_type(case.element), cupy.asarray(buffer).data + place.offset, strides
    )


def _cupy_stream(stream: int) -> Any:
    import cupy

    return cupy.cuda.ExternalStream(stream)


# The name, the module, how to view the buffer, and how to make a stream the current one.
_FRAMEWORKS: dict[str, tuple[tuple[str, str, Any, Any], ...]] = {
    "host": (("NumPy", "numpy", _numpy, nullcontext), ("PyTorch", "torch", _torch, nullcontext)),
    "cuda": (("PyTorch", "torch", _torch, _torch_stream), ("CuPy", "cupy", _cupy, _cupy_stream)),
}
NAMES = {framework[0] for frameworks in _FRAMEWORKS.values() for framework in frameworks}
