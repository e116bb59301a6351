"""`fillgen.fill` on CuPy arrays."""

import functools
from typing import Any

import cupy
from cupy import ndarray
from cupy.cuda import get_current_stream

from fillgen.errors import FillError
from fillgen.runtime import entry, hooks
from fillgen.runtime.adapters import foreign, holding, operands
from fillgen.runtime.kernels import Device
from fillgen.runtime.patterns import DeviceValue

_STREAMS = cupy.cuda.Stream, cupy.cuda.ExternalStream
_KIND, _TARGET = (hooks.ROCM, "hip") if cupy.cuda.runtime.is_hip else (hooks.CUDA, "cpu")


def why_not(kind: type) -> str:
    return "" if issubclass(kind, ndarray) else "it is no array"


def fill(array: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any) -> Any:
    arrays, first = (array,), array
    if type(array) is tuple:
        arrays, first = array, next(each for each in array if isinstance(each, ndarray))
    number, source = first.data.device_id, value
    if stream is None:
        stream = get_current_stream(number)
    elif not isinstance(stream, _STREAMS) or stream.device_id not in (-1, number):
        raise FillError(f"stream must be a CuPy stream on the array's device, {number}.")
    if isinstance(value, ndarray):
        if value.data.device_id != number or not value.flags.c_contiguous:
            raise FillError(f"a value on a GPU must be contiguous, and on the array's device, {number}.")
        source = DeviceValue(value.data.ptr, operands.lanes_of(value, arrays))
    handle = stream.ptr
    tracks_memory = (handle or holding.held) and not _is_capturing(stream)
    _entry.launch(array, source, where, regions, template, handle)
    if tracks_memory:
        holding.release_finished()
    if tracks_memory and handle:
        # CuPy's pool would hand freed memory out again at once, to work on the stream that allocated it.
        with first.device:
            event = stream.record(cupy.cuda.Event(disable_timing=True))
        holding.hold(lambda: bool(event.done), (array, value, where))
    return array


def _describe(array: Any, _is_written: int) -> Any:
    if not isinstance(array, ndarray):
        return foreign.describe(array, host_only=True)
    data = array.data
    return data.ptr, array.shape, array.strides, 1, array.dtype, _KIND, data.device_id


@functools.cache
def _gpu(_kind: int, number: int) -> Device:
    if cupy.cuda.runtime.is_hip:
        return Device("hip", cupy.cuda.runtime.getDeviceProperties(number)["gcnArchName"].decode())
    return Device("cuda", f"sm_{cupy.cuda.Device(number).compute_capability}")


def _current_stream(number: int) -> int:
    return int(get_current_stream(number).ptr)


def _is_capturing(stream: Any) -> bool:
    try:
        return bool(stream.is_capturing())
    except RuntimeError:
        if cupy.cuda.runtime.is_hip:  # CuPy 13 can neither capture on ROCm nor be asked about it
            return False
        raise


_entry = entry.Entry(hooks.Framework(_describe, _gpu, _current_stream), _TARGET)
