"""`fillgen.fill` on CuPy arrays."""

import collections
import functools
import threading
from typing import Any

import cupy

from fillgen.errors import FillError
from fillgen.live.kernels import Device
from fillgen.live.launch import launch
from fillgen.live.numpy_arrays import type_of
from fillgen.live.patterns import pattern_of

_STREAMS = cupy.cuda.Stream, cupy.cuda.ExternalStream
# Events, each with the arrays to hold until it is done.
_in_use: collections.deque[tuple[Any, ...]] = collections.deque()
_in_use_lock = threading.Lock()


def why_not(kind: type) -> str:
    return "" if issubclass(kind, cupy.ndarray) else "it is no array"


def fill(array: Any, value: Any, regions: Any, template: str | None, stream: Any) -> None:
    dtype, number = type_of(array.dtype)[0], array.data.device_id
    if stream is None:
        stream = cupy.cuda.get_current_stream(number)
    elif not isinstance(stream, _STREAMS) or stream.device_id not in (-1, number):
        raise FillError(f"stream must be a CuPy stream on the array's device, {number}.")
    if not isinstance(value, cupy.ndarray):
        source: bytes | int = pattern_of(value, dtype)
    elif (value.size, value.dtype, value.data.device_id) == (1, array.dtype, number):
        source = value.data.ptr
    else:
        raise FillError(f"a value on a GPU must be one {dtype} on the device {number}.")
    launch(
        _gpu(number),
        stream.ptr,
        dtype,
        array.data.ptr,
        array.shape,
        array.strides,
        1,
        source,
        regions,
        template,
    )
    if (stream.ptr or _in_use) and not stream.is_capturing():
        _hold(stream, array, value)


@functools.cache
def _gpu(number: int) -> Device:
    if cupy.cuda.runtime.is_hip:
        return Device("hip", cupy.cuda.runtime.getDeviceProperties(number)["gcnArchName"].decode(), number)
    return Device("cuda", f"sm_{cupy.cuda.Device(number).compute_capability}", number)


def _hold(stream: Any, array: Any, value: Any) -> None:
    """CuPy's pool would hand freed memory out again at once, to work on the stream that allocated it."""
    with _in_use_lock, array.device:
        while _in_use and _in_use[0][0].done:
            _in_use.popleft()
        if stream.ptr:
            _in_use.append((stream.record(cupy.cuda.Event(disable_timing=True)), array, value))
