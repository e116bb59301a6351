"""The array frameworks as peers, each on the very buffer that the generated code fills."""

import ctypes
import importlib.util
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy

from fillgen.bench.cases import Case
from fillgen.bench.harness import Work
from fillgen.elements import numpy_type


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


def peers_for(case: Case, buffer: Buffer) -> dict[str, Work]:
    """Those that are installed, and have the case's type and kind of view."""
    peers = {}
    for name, module, prepare in _FRAMEWORKS.get(buffer.memory, ()):
        if importlib.util.find_spec(module) and not (case.read_after or case.template):
            try:
                work = prepare(case, buffer)
                work(1)
            except (AssertionError, KeyError, RuntimeError, TypeError, ValueError):
                continue
            peers[name] = work
    return peers


def _repeated(
    fill: Callable[[Any], object], value: int, scope: Callable[[], AbstractContextManager[Any]]
) -> Work:
    def work(times: int) -> None:
        with scope():
            for _ in range(times):
                fill(value)

    return work


def _numpy(case: Case, buffer: Buffer) -> Work:
    return _repeated(
        case.placement.view(buffer.on_host(), numpy_type(case.element)).fill, case.value, nullcontext
    )


def _torch(case: Case, buffer: Buffer) -> Work:
    import torch

    place, host = case.placement, buffer.memory == "host"
    flat = torch.from_numpy(buffer.on_host()) if host else torch.as_tensor(buffer, device="cuda")
    typed = flat[: place.buffer_bytes].view(getattr(torch, case.element.name))
    view = typed.as_strided(place.shape, place.strides, place.offset // place.element_bytes)
    stream = None if host else torch.cuda.ExternalStream(buffer.stream)
    return _repeated(view.fill_, case.value, nullcontext if host else lambda: torch.cuda.stream(stream))


def _cupy(case: Case, buffer: Buffer) -> Work:
    import cupy

    place = case.placement
    strides = [stride * place.element_bytes for stride in place.strides]
    view = cupy.ndarray(
        place.shape, numpy_type(case.element), cupy.asarray(buffer).data + place.offset, strides
    )
    stream = cupy.cuda.ExternalStream(buffer.stream)
    return _repeated(view.fill, case.value, lambda: stream)


_FRAMEWORKS = {
    "host": (("NumPy", "numpy", _numpy), ("PyTorch", "torch", _torch)),
    "cuda": (("PyTorch", "torch", _torch), ("CuPy", "cupy", _cupy)),
}
NAMES = {name for frameworks in _FRAMEWORKS.values() for name, _, _ in frameworks}
