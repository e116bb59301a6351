"""`fillgen.fill` on PyTorch tensors, when it really runs."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from fillgen.errors import FillError
from fillgen.runtime import entry, hooks
from fillgen.runtime.adapters import foreign, holding, operands, torch_functions
from fillgen.runtime.kernels import Device
from fillgen.runtime.patterns import DeviceValue
from fillgen.spec import values
from fillgen.spec.elements import PACKED_FLOAT4, find_element, numpy_type

if torch.__version__ < "2.5":  # PyTorch compares these as versions
    raise FillError(f"cannot fill a tensor of PyTorch {torch.__version__}. Install 2.5 or later.")

_PLAIN = (Tensor, torch.nn.Parameter)
_HOST_VALUES = {int, float, bool, complex, tuple, list}
_GPU = hooks.ROCM if torch.version.hip else hooks.CUDA
_is_tracing, _dispatch_modes = torch._C._is_tracing, torch._C._len_torch_dispatch_stack
_HAS_GRADIENTS = (
    "cannot fill a tensor that requires gradients. Fill it under torch.no_grad(), if you mean to."
)


def why_not(kind: type) -> str:
    return "" if kind in _PLAIN else "only plain tensors are sure to own their memory"


def fill(array: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any) -> Any:
    """Takes a tensor, or a tuple with at least one."""
    if _is_tracing() or _dispatch_modes():
        raise FillError(
            "cannot fill a tensor while PyTorch traces: the trace would miss the fill. Use fill_."
        )
    source, handle = value, stream
    if type(value) not in _HOST_VALUES or stream is not None or forward_ad._current_level >= 0:
        value, source, handle = _prepared(array, value, stream)
    handle = _entry.launch(array, source, where, regions, template, handle)
    if not _FUNCTIONS:
        torch._C._increment_version(_tensors_of(array))
    if handle or stream is not None or holding.held:
        used = [
            each for each in operands.arrays_among(Tensor, _tensors_of(array), value, where) if each.is_cuda
        ]
        if used:
            _keep_alive(used, stream or _current_stream(used[0].get_device(), handle))
    return array


def _tensors_of(array: Any) -> list[Any]:
    return [each for each in array if isinstance(each, Tensor)] if type(array) is tuple else [array]


def _prepared(array: Any, value: Any, stream: Any) -> tuple[Any, Any, Any]:
    """The value, what the entry point takes for it, and the stream's handle."""
    arrays = array if type(array) is tuple else (array,)
    first, handle = next(each for each in arrays if isinstance(each, Tensor)), stream
    for position, each in enumerate(arrays if forward_ad._current_level >= 0 else ()):
        if isinstance(each, Tensor) and _has_tangent(each):
            raise FillError(f"array {position} of the list: " * (array is arrays) + _HAS_GRADIENTS)
    if stream is not None and first.is_cuda:
        if not isinstance(stream, torch.cuda.Stream) or stream.device != first.device:
            raise FillError(f"stream must be a torch.cuda.Stream on the tensor's device, {first.device}.")
        handle = stream.cuda_stream
    if not isinstance(value, Tensor):
        return value, value, handle
    value = _converted(value, first, stream)
    source = (
        _host_value(value)
        if value.is_cpu
        else DeviceValue(value.data_ptr(), operands.lanes_of(value, arrays))
    )
    return value, source, handle


def _describe(array: Any, is_written: int) -> Any:
    """The entry point asks here about each tensor that may have to be refused."""
    if not isinstance(array, Tensor):
        return foreign.describe(array, host_only=True)
    if reason := why_not(type(array)):
        raise FillError(f"cannot use a {type(array).__name__}: {reason}.")
    if is_written and array.requires_grad and torch.is_grad_enabled():
        raise FillError(_HAS_GRADIENTS)
    if is_written and array.is_inference() and not torch.is_inference_mode_enabled():
        raise FillError("cannot fill an inference tensor outside inference mode.")
    if array.is_conj() or array.is_neg():
        raise FillError("cannot use a lazily conjugated or negated view. Use the tensor behind it.")
    try:
        address, size = array.data_ptr(), array.element_size()
    except RuntimeError:
        raise FillError(
            "cannot use a tensor without strided memory of its own, such as a sparse one."
        ) from None
    if array.is_nested or array.is_quantized:
        raise FillError("cannot use a nested or a quantized tensor.")
    if address == array.storage_offset() * size and array.numel():  # the storage's own address is null
        raise FillError("cannot use a tensor without memory, such as a meta, functional or freed one.")
    if not (array.is_cpu or array.is_cuda):
        raise FillError(f"cannot use a tensor on {array.device}.")
    device = (_GPU, array.get_device()) if array.is_cuda else (hooks.HOST, 0)
    return address, array.shape, array.stride(), size, array.dtype, *device


def _converted(value: Any, tensor: Any, stream: Any) -> Any:
    """A value on a GPU is made what the fill can read, there and on its stream."""
    if torch._C._functorch.is_functorch_wrapped_tensor(value):
        raise FillError("a value under vmap or another transform has no memory of its own. Use fill_.")
    plain = (
        not why_not(type(value)) and value.layout == torch.strided and not (value.is_meta or value.is_nested)
    )
    if not plain or (value.requires_grad and torch.is_grad_enabled()) or _has_tangent(value):
        raise FillError("as a value, a tensor must be a plain one, without gradients.")
    if value.is_cpu:
        return value
    if value.device != tensor.device:
        raise FillError(f"the value is on {value.device}, but the tensor on {tensor.device}.")
    is_alone = value.numel() == 1 or value.untyped_storage().data_ptr() != tensor.untyped_storage().data_ptr()
    if (
        value.dtype == tensor.dtype
        and value.is_contiguous()
        and is_alone
        and not (value.is_conj() or value.is_neg())
    ):
        return value
    with torch.cuda.stream(stream):
        if stream is not None:
            _keep_alive([value], stream)
        return tensor.new_empty(value.shape).copy_(value)


def _host_value(value: Any) -> Any:
    """Its elements as NumPy has them, so that the usual rules for values apply."""
    element, shape = find_element(value.dtype), value.shape
    dense = torch.empty(value.numel(), dtype=value.dtype, device="cpu").copy_(value.detach().reshape(-1))
    raw = dense.view(torch.uint8).numpy()
    if element.name == PACKED_FLOAT4:
        return [values.decode(each.tobytes(), element) for each in raw.reshape(-1, element.size)]
    return raw.view(numpy_type(element)).reshape(shape)


def _keep_alive(tensors: Sequence[Any], stream: Any) -> None:
    """Otherwise the memory could be handed out again while the fill is under way."""
    borrowed = []
    for tensor in tensors:
        # Memory from elsewhere, as through DLPack, cannot be resized. PyTorch's allocators do not know it.
        if tensor.untyped_storage().resizable():
            tensor.record_stream(stream)
        else:
            borrowed.append(tensor)
    if borrowed or holding.held:
        with torch.cuda.stream(stream):
            if not torch.cuda.is_current_stream_capturing():
                holding.release_finished()
                if borrowed:
                    holding.hold(stream.record_event().query, borrowed)


@functools.lru_cache(64)
def _current_stream(number: int, _handle: int) -> Any:
    """To make the object takes longer than a fill."""
    return torch.cuda.current_stream(number)


@functools.cache
def _device(kind: int, number: int) -> Device:
    if kind == hooks.HOST:
        return Device("cpu", threaded=True)
    if kind != _GPU:
        raise FillError("cannot fill a tensor on another device than a CPU or a GPU.")
    if torch.version.hip:
        return Device("hip", torch.cuda.get_device_properties(number).gcnArchName)
    return Device("cuda", "sm_{}{}".format(*torch.cuda.get_device_capability(number)))


def _has_tangent(tensor: Any) -> bool:
    return forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None


def _no_stream(_number: int) -> int:
    raise FillError("cannot fill a tensor on another device than a CPU or a GPU.")


_FUNCTIONS = torch_functions.find(_PLAIN)
_entry = entry.Entry(
    hooks.Framework(
        _describe, _device, getattr(torch._C, "_cuda_getCurrentRawStream", _no_stream), _FUNCTIONS
    ),
    "hip" if torch.version.hip else "cpu",
)
