"""`fillgen.fill` on CuPy arrays."""

import functools
from typing import Any

import cupy

from fillgen.errors import FillError
from fillgen.runtime.adapters import holding
from fillgen.runtime.adapters.numpy_arrays import type_of
from fillgen.runtime.kernels import Device
from fillgen.runtime.launch import launch
from fillgen.runtime.patterns import pattern_of

_STREAMS = cupy.cuda.Stream, cupy.cuda.ExternalStream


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
    tracks_memory = (stream.ptr or holding.held) and not _is_capturing(stream)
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
    if tracks_memory:
        holding.release_finished()
    if tracks_memory and stream.ptr:
        # CuPy's pool would hand freed memory out again at once, to work on the stream that allocated it.
        with array.device:
            event = stream.record(cupy.cuda.Event(disable_timing=True))
        holding.hold(lambda: bool(event.done), (array, value))


@functools.cache
def _gpu(number: int) -> Device:
    if cupy.cuda.runtime.is_hip:
        return Device("hip", cupy.cuda.runtime.getDeviceProperties(number)["gcnArchName"].decode(), number)
    return Device("cuda", f"sm_{cupy.cuda.Device(number).compute_capability}", number)


def _is_capturing(stream: Any) -> bool:
    try:
        return bool(stream.is_capturing())
    except RuntimeError:
        if cupy.cuda.runtime.is_hip:  # CuPy 13 can neither capture on ROCm nor be asked about it
            return False
        raise
