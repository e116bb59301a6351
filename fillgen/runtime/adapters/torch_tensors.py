"""`fillgen.fill` on PyTorch tensors."""

import functools
from typing import Any

import torch
from torch.autograd import forward_ad

from fillgen.errors import FillError
from fillgen.runtime.adapters import holding
from fillgen.runtime.kernels import Device
from fillgen.runtime.launch import launch
from fillgen.runtime.patterns import pattern_of
from fillgen.spec.elements import ELEMENTS, find_element, numpy_type

if torch.__version__ < "2.5":  # PyTorch compares these as versions
    raise FillError(f"cannot fill a tensor of PyTorch {torch.__version__}. Install 2.5 or later.")

_HOST = Device("cpu", threaded=True)
_TYPES = {getattr(torch, name): (name, element.size) for name, element in ELEMENTS.items()}
_is_dynamo_compiling = torch.compiler.is_dynamo_compiling
_count_write = torch._C._increment_version
_is_tracing, _dispatch_modes = torch._C._is_tracing, torch._C._len_torch_dispatch_stack


def why_not(kind: type) -> str:
    return (
        ""
        if kind in (torch.Tensor, torch.nn.Parameter)
        else "only plain tensors are sure to own their memory"
    )


def fill(tensor: Any, value: Any, regions: Any, template: str | None, stream: Any) -> None:
    if _is_dynamo_compiling():  # breaks the graph, so that the fill runs as it is
        torch.compiler.disable(fill)(tensor, value, regions, template, stream)
        return
    if _is_tracing() or _dispatch_modes():
        raise FillError(
            "cannot fill a tensor while PyTorch traces: the trace would miss the fill. Use fill_."
        )
    dtype, size = _TYPES.get(tensor.dtype) or (find_element(tensor.dtype).name, 0)
    if tensor.requires_grad or (forward_ad._current_level >= 0 and _has_tangent(tensor)):
        raise FillError("cannot fill a tensor that requires gradients. Fill its .detach(), if you mean to.")
    if tensor.is_neg() or (size >= 8 and tensor.is_conj()):
        raise FillError("cannot fill a lazily conjugated or negated view. Fill the tensor behind it.")
    if tensor.is_inference() and not torch.is_inference_mode_enabled():
        raise FillError("cannot fill an inference tensor outside inference mode.")
    try:
        address, strides = tensor.data_ptr(), tensor.stride()
    except RuntimeError:
        raise FillError(
            "cannot fill a tensor without strided memory of its own, such as a sparse one."
        ) from None
    if address == tensor.storage_offset() * size and tensor.numel():  # the storage's own address is null
        raise FillError("cannot fill a tensor without memory, such as a meta, functional or freed one.")
    # The first test is the quicker.
    is_number = type(value) in (int, float) or not isinstance(value, torch.Tensor)
    source = pattern_of(value, dtype) if is_number else _value_from(value, tensor)

    if tensor.is_cuda:
        number = tensor.get_device()
        device, handle = _gpu(number), torch._C._cuda_getCurrentRawStream(number)
        if stream is not None:
            if not isinstance(stream, torch.cuda.Stream) or stream.device_index != number:
                raise FillError(
                    f"stream must be a torch.cuda.Stream on the tensor's device, {tensor.device}."
                )
            handle = stream.cuda_stream
    elif tensor.is_cpu and stream is None:
        device, handle = _HOST, 0
    else:
        raise FillError(
            f"cannot fill a tensor on {tensor.device}{'' if stream is None else ' with a stream'}."
        )
    launch(device, handle, dtype, address, tensor.shape, strides, size, source, regions, template)
    _count_write((tensor,))
    if handle or stream is not None or (holding.held and tensor.is_cuda):
        used = (tensor, value) if isinstance(source, int) else (tensor,)
        _keep_alive(used, stream or torch.cuda.current_stream(tensor.device))


def _keep_alive(tensors: tuple[Any, ...], stream: Any) -> None:
    """Otherwise the memory could be handed out again while the fill is under way."""
    # Memory from elsewhere, as through DLPack, cannot be resized. PyTorch's allocators do not know it.
    foreign = [tensor for tensor in tensors if not tensor.untyped_storage().resizable()]
    for tensor in tensors:
        if tensor.untyped_storage().resizable():
            tensor.record_stream(stream)
    if foreign or holding.held:
        with torch.cuda.stream(stream):
            if not torch.cuda.is_current_stream_capturing():
                holding.release_finished()
                if foreign:
                    holding.hold(stream.record_event().query, foreign)


@functools.cache
def _gpu(number: int) -> Device:
    if torch.version.hip:
        return Device("hip", torch.cuda.get_device_properties(number).gcnArchName, number)
    return Device("cuda", "sm_{}{}".format(*torch.cuda.get_device_capability(number)), number)


def _has_tangent(tensor: Any) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None


def _value_from(value: Any, tensor: Any) -> bytes | int:
    plain = not why_not(type(value)) and value.layout == torch.strided and not value.is_meta
    if torch._C._functorch.is_functorch_wrapped_tensor(value):
        raise FillError("a value under vmap or another transform has no memory of its own. Use fill_.")
    if not plain or value.numel() != 1 or value.requires_grad or _has_tangent(value):
        raise FillError("as a value, a tensor must be a plain one of one element, without gradients.")
    if value.is_cpu:
        raw = value.resolve_conj().resolve_neg().reshape(1).clone(memory_format=torch.contiguous_format)
        number = (
            raw.as_strided((1,), (1,)).view(torch.uint8).numpy().view(numpy_type(find_element(value.dtype)))
        )
        return pattern_of(number, _TYPES[tensor.dtype][0])
    if (value.device, value.dtype) != (tensor.device, tensor.dtype) or value.is_conj() or value.is_neg():
        raise FillError(f"a value on a GPU must be a resolved {tensor.dtype} on {tensor.device}.")
    return int(value.data_ptr())
