"""`fillgen.fill` on dpnp arrays."""

import functools
import re
from pathlib import Path
from typing import Any

import dpctl
import dpnp
from dpctl.utils import SequentialOrderManager

from fillgen.errors import FillError
from fillgen.runtime import entry, hooks
from fillgen.runtime.adapters import foreign, operands
from fillgen.runtime.kernels import Device, kernel_for
from fillgen.runtime.patterns import DeviceValue

_SYCL = Device("sycl", f"dpctl {dpctl.__version__}")


def why_not(kind: type) -> str:
    return "" if issubclass(kind, dpnp.ndarray) else "it is no array"


def fill(array: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any) -> Any:
    arrays = array if isinstance(array, tuple) else (array,)
    used = operands.arrays_among(dpnp.ndarray, arrays, value, where)
    queue = used[0].sycl_queue if stream is None else stream
    if not isinstance(queue, dpctl.SyclQueue) or not _reaches(queue, used[0]):
        raise FillError(
            "stream must be a dpctl.SyclQueue with the device and the context of the array's memory."
        )
    for position, each in enumerate(arrays):
        if isinstance(each, dpnp.ndarray) and not (each.flags.writable and _reaches(queue, each)):
            reason = "it has another device or context" if each.flags.writable else "it is read-only"
            raise FillError(
                f"array {position} of the list: " * (array is arrays) + f"cannot fill the array: {reason}."
            )
    if not all(_reaches(queue, each) for each in used):
        raise FillError("a value or a selection on a device must have the array's device and context.")
    if isinstance(value, dpnp.ndarray):
        if not value.flags.c_contiguous:
            raise FillError("a value on a device must be contiguous.")
        value = DeviceValue(value.get_array()._pointer, operands.lanes_of(value, arrays))

    # dpnp's queues are out of order. It keeps its work in order by these events.
    queues = {each.sycl_queue for each in used}
    orders = [SequentialOrderManager[each] for each in queues]
    queue.submit_barrier([event for order in orders for event in order.submitted_events])
    _entry.launch(array, value, where, regions, template, queue.addressof_ref())
    done = queue.submit_barrier()
    released = queue._submit_keep_args_alive(used, [done])
    for own, order in zip(queues, orders, strict=True):
        order.add_event_pair(released, done)
        if own != queue:
            own.submit_barrier([done])  # a read from the host waits for the array's own queue alone
    return array


def _reaches(queue: Any, array: Any) -> bool:
    return bool(queue.sycl_context == array.sycl_context and queue.sycl_device == array.sycl_device)


def _describe(array: Any, _is_written: int) -> Any:
    if not isinstance(array, dpnp.ndarray):
        return foreign.describe(array, host_only=True)
    usm = array.get_array()
    return usm._pointer, usm.shape, usm.strides, usm.itemsize, usm.dtype, hooks.ONE_API, 0


@functools.cache
def _device(_kind: int, _number: int) -> Device:
    """A queue of one release of the SYCL runtime would crash another."""
    kernel_for(_SYCL, "uint8", "any", False, None)
    loaded = sorted(set(re.findall(r"libsycl\.so\.\d+", Path("/proc/self/maps").read_text())))
    if len(loaded) > 1:
        raise FillError(
            f"dpnp and icpx use different runtimes ({', '.join(loaded)}). Install matching releases."
        )
    return _SYCL


# Each fill is given its queue, so the current one is never asked for.
_entry = entry.Entry(hooks.Framework(_describe, _device, current_stream=int), "sycl")
