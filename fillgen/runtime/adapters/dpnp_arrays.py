"""`fillgen.fill` on dpnp arrays."""

import functools
import re
from pathlib import Path
from typing import Any

import dpctl
import dpnp
from dpctl.utils import SequentialOrderManager

from fillgen.errors import FillError
from fillgen.runtime.adapters.numpy_arrays import type_of
from fillgen.runtime.kernels import Device, kernel_for
from fillgen.runtime.launch import launch, live_boxes
from fillgen.runtime.patterns import pattern_of

_SYCL = Device("sycl")


def why_not(kind: type) -> str:
    return "" if issubclass(kind, dpnp.ndarray) else "it is no array"


def fill(array: Any, value: Any, regions: Any, template: str | None, stream: Any) -> None:
    dtype, queue = type_of(array.dtype)[0], array.sycl_queue if stream is None else stream
    if not array.flags.writable:
        raise FillError("cannot fill the array: it is read-only.")
    if not isinstance(queue, dpctl.SyclQueue) or not _reaches(queue, array):
        raise FillError(
            "stream must be a dpctl.SyclQueue with the device and the context of the array's memory."
        )
    used = [array]
    if not isinstance(value, dpnp.ndarray):
        source: bytes | int = pattern_of(value, dtype)
    elif (value.size, value.dtype) == (1, array.dtype) and _reaches(queue, value):
        source, used = value.get_array()._pointer, [array, value]
    else:
        raise FillError(f"a value on a device must be one {dtype}, with the array's device and context.")
    boxes = [()] if regions is None else live_boxes(regions, array.shape)
    if regions is not None:
        # A template must serve any box, or it could refuse one after it has filled another.
        kernel_for(_SYCL, dtype, "any", isinstance(source, int), False, template)
    _require_one_runtime()

    # dpnp's queues are out of order. It keeps its work in order by these events.
    orders = [SequentialOrderManager[each.sycl_queue] for each in used]
    queue.submit_barrier([event for order in orders for event in order.submitted_events])
    for box in boxes:
        view = array.get_array()[tuple(cut.slice for cut in box)]
        launch(
            _SYCL,
            queue.addressof_ref(),
            dtype,
            view._pointer,
            view.shape,
            view.strides,
            view.itemsize,
            source,
            None,
            template,
        )
    done = queue.submit_barrier()
    released = queue._submit_keep_args_alive(used, [done])
    for each, order in zip(used, orders, strict=True):
        order.add_event_pair(released, done)
        if stream is not None:
            each.sycl_queue.submit_barrier(
                [done]
            )  # a read from the host waits for the array's own queue alone


def _reaches(queue: Any, array: Any) -> bool:
    return bool(queue.sycl_context == array.sycl_context and queue.sycl_device == array.sycl_device)


@functools.cache
def _require_one_runtime() -> None:
    """A queue of one release of the SYCL runtime would crash another."""
    kernel_for(_SYCL, "uint8", "any", False, False, None)
    loaded = sorted(set(re.findall(r"libsycl\.so\.\d+", Path("/proc/self/maps").read_text())))
    if len(loaded) > 1:
        raise FillError(
            f"dpnp and icpx use different runtimes ({', '.join(loaded)}). Install matching releases."
        )
