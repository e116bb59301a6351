"""PyTorch's adapter: a fill runs at once, or becomes an operator while `torch.compile` traces it."""

from typing import Any

import torch

from fillgen.runtime.adapters.torch_tensors import fill as fill_now
from fillgen.runtime.adapters.torch_tensors import why_not

__all__ = ["fill", "why_not"]

_is_dynamo_compiling = torch.compiler.is_dynamo_compiling


def fill(array: Any, value: Any, where: Any, regions: Any, template: str | None, stream: Any) -> Any:
    if _is_dynamo_compiling():
        from fillgen.runtime.adapters import torch_operator  # which registers it

        return torch_operator.fill(array, value, where, regions, template, stream)
    return fill_now(array, value, where, regions, template, stream)
