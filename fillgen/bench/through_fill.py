"""A case through `fillgen.fill`, beside the same framework's own fill."""

import importlib.util
from collections.abc import Callable
from typing import Any

import numpy

import fillgen
from fillgen.bench import frameworks
from fillgen.bench.cases import Case
from fillgen.bench.harness import Work


def on_a_view(case: Case, buffer: frameworks.Buffer, ours: str) -> dict[str, Work]:
    """Nothing if the framework is not installed. For a halo, the peer gets its faces ready cut."""
    if (view := frameworks.views_of(case, buffer).get(case.live or "")) is None:
        return {}
    regions = fillgen.halo(view.ndim, case.halo) if case.halo else None
    fills = [frameworks.own_fill(view[box]) for box in regions or [...]]
    fill, value = fillgen.fill, case.value

    def with_fillgen(times: int) -> None:
        for _ in range(times):
            fill(view, value, regions=regions)

    def with_its_own(times: int) -> None:
        for _ in range(times):
            for own in fills:
                own(value)

    return {ours: with_fillgen, str(case.live): with_its_own}


def on_a_new_array(case: Case, ours: str) -> dict[str, Callable[[], Any]]:
    shape, value, dtype = case.array_shape, case.value, case.element.name
    makers = {
        ours: lambda: fillgen.fill(numpy.empty(shape, dtype), value),
        "NumPy": lambda: numpy.full(shape, value, dtype),
    }
    if importlib.util.find_spec("torch"):
        import torch

        makers["PyTorch"] = lambda: torch.full(shape, value, dtype=getattr(torch, dtype)).numpy()
    return makers
