"""`fillgen.fill` on PyTorch tensors."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from fillgen.errors import FillError
from fillgen.runtime import entry, hooks
from fillgen.runtime.adapters import foreign, holding, operands
from fillgen.runtime.kernels import Device
from fillgen.runtime.patterns import DeviceValue
from fillgen.spec import values
from fillgen.spec.elements import find_element, numpy_type

if torch.__version__ < "2.5":  # PyTorch compares these as versions
    raise FillError(f"cannot fill a tensor of PyTorch {torch.__version__}. Install 2.5 or later.")

_PLAIN = (Tensor, torch.nn.Parameter)
_NUMBERS = {int, float}
_GPU = hooks.ROCM if torch.version.hip else hooks.CUDA
_is_dynamo_compiling = torch.compiler.is_dynamo_compiling
_count_write = torch._C._increment_version
_is_tracing, _dispatch_modes = torch._C._is_tracing, torch._C._len_torch_dispatch_stack
_requires_grad = operator.attrgetter("requires_grad")
_TRACED = "cannot fill a tensor while PyTorch traces: the trace would miss the fill. Use fill_."


def why_not(kind: type) -> str:
    return "" if kind in _PLAIN else "only plain tensors are sure to own their memory"


def fill(tensor: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any) -> Any:
    if _is_dynamo_compiling():
        from fillgen.runtime.adapters import torch_operator

        return torch_operator.fill(tensor, value, where, regions, template, stream)
    if _is_tracing() or _dispatch_modes():
        raise FillError(_TRACED)
    if tensor.requires_grad or tensor.is_neg() or tensor.is_inference() or forward_ad._current_level >= 0:
        _check(tensor)
    if tensor.is_cpu and type(value) in _NUMBERS:
        _entry.launch(tensor, value, where, regions, template, stream)
    else:
        _launch_beside(tensor, tensor, (tensor,), value, where, regions, template, stream)
    _count_write((tensor,))
    return tensor


def fill_many(
    arrays: tuple[Any, ...], value: Any, where: Any, regions: Any, template: str | None, stream: Any
) -> None:
    if _is_tracing() or _dispatch_modes():
        raise FillError(_TRACED)
    try:
        tensors, is_any_negated = arrays, any(map(Tensor.is_neg, arrays))
    except TypeError:  # some are no tensors
        tensors, is_any_negated = tuple(each for each in arrays if isinstance(each, Tensor)), True
    # Each test takes about as long as the rest of the work for a tensor, so none is made in vain.
    if (
        is_any_negated
        or forward_ad._current_level >= 0
        or (torch.is_grad_enabled() and any(map(_requires_grad, tensors)))
        or (not torch.is_inference_mode_enabled() and any(map(Tensor.is_inference, tensors)))
    ):
        for position, each in enumerate(arrays):
            try:
                if isinstance(each, Tensor):
                    _check(each)
            except FillError as error:
                raise FillError(f"array {position} of the list: {error}") from None
    _launch_beside(tensors[0], arrays, arrays, value, where, regions, template, stream)
    _count_write(tensors)


def _check(tensor: Any) -> None:
    if (tensor.requires_grad and torch.is_grad_enabled()) or _has_tangent(tensor):
        raise FillError(
            "cannot fill a tensor that requires gradients. Fill it under torch.no_grad(), if you mean to."
        )
    if tensor.is_inference() and not torch.is_inference_mode_enabled():
        raise FillError("cannot fill an inference tensor outside inference mode.")
    if tensor.is_neg():
        _examine(tensor)


def _examine(tensor: Any) -> None:
    """Refuses a tensor whose memory does not simply hold its elements."""
    if tensor.is_conj() or tensor.is_neg():
        raise FillError("cannot use a lazily conjugated or negated view. Use the tensor behind it.")
    try:
        is_null = tensor.data_ptr() == tensor.storage_offset() * tensor.element_size()
    except RuntimeError:
        raise FillError(
            "cannot use a tensor without strided memory of its own, such as a sparse one."
        ) from None
    if is_null and tensor.numel():
        raise FillError("cannot use a tensor without memory, such as a meta, functional or freed one.")


def _describe(array: Any) -> Any:
    if not isinstance(array, Tensor):
        return foreign.describe(array, host_only=True)
    if reason := why_not(type(array)):
        raise FillError(f"cannot use a {type(array).__name__}: {reason}.")
    _examine(array)
    if array.is_nested or array.is_quantized or not (array.is_cpu or array.is_cuda):
        raise FillError(
            "cannot use a nested or quantized tensor, or one on another device than a CPU or a GPU."
        )
    device = (_GPU, array.get_device()) if array.is_cuda else (hooks.HOST, 0)
    return array.data_ptr(), array.shape, array.stride(), array.element_size(), array.dtype, *device


def _launch_beside(
    first: Any,
    given: Any,
    arrays: Sequence[Any],
    value: Any,
    where: Any,
    regions: Any,
    template: Any,
    stream: Any,
) -> None:
    """On the device of the tensor `first`."""
    number = first.get_device() if first.is_cuda else -1
    handle = stream
    if number >= 0 and stream is None:
        handle = torch._C._cuda_getCurrentRawStream(number)
    elif number >= 0:
        if not isinstance(stream, torch.cuda.Stream) or stream.device_index != number:
            raise FillError(f"stream must be a torch.cuda.Stream on the tensor's device, {first.device}.")
        handle = stream.cuda_stream
    source = value
    if isinstance(value, Tensor):
        value = _converted(value, first, stream)
        source = (
            _host_value(value)
            if value.is_cpu
            else DeviceValue(value.data_ptr(), operands.lanes_of(value, arrays))
        )
    _entry.launch(given, source, where, regions, template, handle)
    if number >= 0 and (handle or stream is not None or holding.held):
        used = [each for each in operands.arrays_among(Tensor, arrays, value, where) if each.is_cuda]
        _keep_alive(used, stream or _current_stream(number, handle))


def _converted(value: Any, tensor: Any, stream: Any) -> Any:
    """A value on a GPU is made what the fill can read, there and on its stream."""
    if torch._C._functorch.is_functorch_wrapped_tensor(value):
        raise FillError("a value under vmap or another transform has no memory of its own. Use fill_.")
    plain = not why_not(type(value)) and value.layout == torch.strided and not value.is_meta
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
    if element.name in ("complex32", "float4_e2m1fn_x2"):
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


_EXCHANGE = getattr(Tensor, "__dlpack_c_exchange_api__", None)
_entry = entry.Entry(
    hooks.Framework(_describe, _device, True, _EXCHANGE, _PLAIN, _examine),
    "hip" if torch.version.hip else "cpu",
)
