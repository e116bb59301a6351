"""A workload as tensors, and each way that a user has to do it."""

import importlib.util
from collections.abc import Callable
from typing import Any

import numpy
import torch

import fillgen
from fillgen.bench.workloads import Workload
from fillgen.spec.regions import parse_region

Way = Callable[[], object]


class Scene:
    """The arrays and the selection. Whatever a peer needs, such as a mask, is made before it is timed."""

    def __init__(self, workload: Workload, device: str) -> None:
        self.workload, self.device = workload, device
        dtype, index = getattr(torch, workload.dtype), tuple(parse_region(workload.view or "..."))
        self.buffers = [torch.empty(shape, dtype=dtype, device=device) for shape in workload.shapes()]
        self.views = [each[index] for each in self.buffers]
        self.value: Any = workload.value if len(workload.value) > 1 else workload.value[0]
        self.colour = torch.tensor(self.value, dtype=dtype, device=device)
        self.mask = self.lengths = self.indices = None
        shape, draw = self.views[0].shape, torch.Generator(device).manual_seed(0)
        match workload.select:
            case "causal mask" | "triangle":
                self.mask = torch.ones(shape[-2:], dtype=torch.bool, device=device).triu(1)
            case "random mask":
                self.mask = torch.rand(shape, generator=draw, device=device) < workload.per_mille / 1000
            case "lengths":
                each = (shape[0], *[1] * (len(shape) - 2))
                self.lengths = torch.randint(
                    shape[-1] // 4, shape[-1] + 1, each, generator=draw, device=device
                )
                self.mask = torch.arange(shape[-1], device=device) >= self.lengths[..., None]
            case "indices" | "listed indices":
                self.indices = torch.randperm(shape[workload.axis], generator=draw, device=device)[
                    : workload.indices
                ]

    def ours(self) -> Way:
        """On the host it gets NumPy's views of the same memory."""

        def own(tensor: Any) -> Any:
            return tensor.numpy() if self.device == "cpu" else tensor

        select, value, fill = self.workload.select, self.value, fillgen.fill
        where: Any = (
            own(self.mask) if select.endswith("mask") else fillgen.triu(1) if select == "triangle" else None
        )
        if select == "lengths":
            where = fillgen.between(own(self.lengths))
        elif self.indices is not None:
            where = fillgen.at(
                own(self.indices) if select == "indices" else self.indices.tolist(), self.workload.axis
            )
        views = list(map(own, self.views))
        given = views if self.workload.arrays or self.workload.model else views[0]
        return lambda: fill(given, value, where=where)

    def peers(self) -> dict[str, Way]:
        """The first is the reference for all results."""
        views, ways = self.views, {"PyTorch": self._in_pytorch(compiled=False)}
        if len(views) == 1:
            torch.compiler.reset()
            ways["torch.compile"] = self._in_pytorch(compiled=True)
        if self.value == 0 and self.workload.select == "triangle":
            ways["tril_"] = lambda: [each.tril_() for each in views]
        if self.device == "cpu":
            return ways | self._on_the_host()
        if self.workload.select and importlib.util.find_spec("triton"):
            from fillgen.bench import triton_peers

            ways |= triton_peers.ways_for(self)
        return ways

    def _in_pytorch(self, compiled: bool) -> Way:
        views, value, colour, axis = self.views, self.value, self.colour, self.workload.axis
        select, listed = self.workload.select, None if self.indices is None else self.indices.tolist()

        def fill_one(view: Any, mask: Any, lengths: Any, indices: Any) -> None:
            if compiled and select in ("triangle", "lengths"):  # the compiler needs no mask in memory
                rows, columns = (torch.arange(extent, device=view.device) for extent in view.shape[-2:])
                mask = columns > rows[:, None] if lengths is None else columns >= lengths[..., None]
            if mask is not None:
                view.masked_fill_(mask, value)
            elif indices is not None:
                view.index_fill_(axis, indices, value)
            else:
                view.copy_(colour) if colour.ndim else view.fill_(value)

        function = torch.compile(fill_one, dynamic=False) if compiled else fill_one

        def fill_all() -> None:
            indices = torch.tensor(listed, device=self.device) if select == "listed indices" else self.indices
            for view in views:
                function(view, self.mask, self.lengths, indices)

        return (
            (lambda: torch._foreach_zero_(views))
            if len(views) > 1 and value == 0 and not select
            else fill_all
        )

    def _on_the_host(self) -> dict[str, Way]:
        ways, image, value = {"NumPy": self._in_numpy()}, self.views[0].numpy(), self.value
        is_image = self.colour.ndim and image.ndim == 3 and len(value) <= 4 and image[0].flags.c_contiguous
        if is_image and len(self.views) == 1 and importlib.util.find_spec("cv2"):
            import cv2

            ways["OpenCV"] = lambda: cv2.rectangle(image, (0, 0), image.shape[1::-1], value, cv2.FILLED)
        return ways

    def _in_numpy(self) -> Way:
        arrays, value = [each.numpy() for each in self.views], self.colour.numpy()
        places: list[Any] = [...]
        if self.lengths is not None:  # a slice for each length is quicker than a mask
            places = [numpy.s_[i, ..., length:] for i, length in enumerate(self.lengths.flatten().tolist())]
        elif self.indices is not None:
            places = [(*[slice(None)] * self.workload.axis, self.indices.numpy())]
        elif self.mask is not None:
            mask = self.mask.numpy()
            return lambda: [numpy.copyto(each, value, where=mask) for each in arrays]  # type: ignore[func-returns-value]
        elif not value.ndim:
            return lambda: [each.fill(self.value) for each in arrays]
        return lambda: [each.__setitem__(place, value) for each in arrays for place in places]
