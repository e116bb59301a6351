"""The few-line Triton kernels that users write for selections. They store only what is selected."""

import math
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit
def _masked(
    data: tl.tensor, mask: tl.tensor, count: int, mask_count: int, value: int, block: tl.constexpr
) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(data + at, value, tl.load(mask + at % mask_count, at < count, other=0) != 0)


@triton.jit
def _row_ends(
    data: tl.tensor,
    lengths: tl.tensor,
    rows: int,
    columns: int,
    value: int,
    is_triangle: tl.constexpr,
    block: tl.constexpr,
) -> None:
    row, at = tl.program_id(0), tl.program_id(1) * block + tl.arange(0, block)
    start = row % rows + 1 if is_triangle else tl.load(lengths + row // rows)
    tl.store(data + row * columns + at, value, (at >= start) & (at < columns))


@triton.jit
def _rows(
    like: tl.tensor,
    addresses: tl.tensor,
    indices: tl.tensor,
    count: int,
    extent: int,
    length: int,
    value: int,
    block: tl.constexpr,
) -> None:
    """The grid runs over the listed rows of all planes, the blocks of a row, and the arrays."""
    item, at = tl.program_id(0), tl.program_id(1) * block + tl.arange(0, block)
    data = tl.multiple_of(tl.load(addresses + tl.program_id(2)).to(like.dtype), 16)
    tl.store(
        data + (item // count * extent + tl.load(indices + item % count)) * length + at, value, at < length
    )


def ways_for(scene: Any) -> dict[str, Callable[[], object]]:
    """They serve dense arrays of fewer than 2**31 elements."""
    workload, value, view = scene.workload, scene.value, scene.views[0]
    if not view.is_contiguous() or view.numel() >= 2**31 or (len(scene.views) > 1 and scene.indices is None):
        return {}
    if workload.select.endswith("mask"):
        mask, blocks = scene.mask.view(torch.uint8), triton.cdiv(view.numel(), 1024)
        return {"Triton": lambda: _masked[blocks,](view, mask, view.numel(), mask.numel(), value, 1024)}
    length = view.shape[-1] if scene.indices is None else math.prod(view.shape[workload.axis + 1 :])
    block = min(triton.next_power_of_2(length), 8192 // view.element_size())
    if scene.indices is None:
        is_triangle, grid = scene.lengths is None, (view.numel() // length, triton.cdiv(length, block))
        lengths, rows = (view, view.shape[-2]) if is_triangle else (scene.lengths, view[0].numel() // length)
        return {"Triton": lambda: _row_ends[grid](view, lengths, rows, length, value, is_triangle, block)}

    addresses = torch.tensor([each.data_ptr() for each in scene.views], device=view.device)
    listed, extent = scene.indices.tolist(), view.shape[workload.axis]
    shape = math.prod(view.shape[: workload.axis]) * len(listed), triton.cdiv(length, block), len(scene.views)

    def fill_rows() -> None:
        indices = scene.indices
        if workload.select == "listed indices":
            indices = torch.tensor(listed, pin_memory=True).to(view.device, non_blocking=True)
        _rows[shape](view, addresses, indices, len(listed), extent, length, value, block)

    return {"Triton": fill_rows} if shape[1] < 2**16 else {}
