"""Fills with selections, colours and lists of arrays, from `_cases.toml` or drawn from a seed."""

import re
from dataclasses import dataclass
from typing import Literal

from fillgen.spec.elements import ELEMENTS
from fillgen.spec.fill import Fill

Select = Literal["", "causal mask", "random mask", "triangle", "lengths", "indices", "listed indices"]
Model = Literal["", "ResNet-50", "EfficientNet-B4", "ViT-L/16"]
_TORCHVISION_NAMES = {"ResNet-50": "resnet50", "EfficientNet-B4": "efficientnet_b4", "ViT-L/16": "vit_l_16"}


@dataclass(frozen=True)
class Workload:
    """A `[[workload]]` table: one whole call of `fillgen.fill`."""

    suite: str = "workloads"
    name: str = ""
    dtype: str = "float32"
    shape: tuple[int, ...] = (2**20,)
    view: str = ""
    value: tuple[int, ...] = (3,)  # several go along the last axis
    select: Select = ""
    per_mille: int = 500  # of a random mask that is set
    indices: int = 8
    axis: int = 0
    arrays: int = 0  # a list of so many, in place of one array
    model: Model = ""  # a list with the shapes of this model's parameters
    in_graph: bool = False  # time the replay of a captured graph
    view_bytes: int = 0  # that are selected, once they have been counted

    def shapes(self) -> list[tuple[int, ...]]:
        if not self.model:
            return [self.shape] * (self.arrays or 1)
        import torch
        import torchvision

        with torch.device("meta"):
            return [
                tuple(each.shape)
                for each in torchvision.models.get_model(_TORCHVISION_NAMES[self.model]).parameters()
            ]


@dataclass(frozen=True)
class RenderedWorkload(Workload):
    """The same work as a call of rendered source from C++. It has three axes, and then any lanes."""

    @property
    def spec(self) -> Fill:
        """All sizes and the value come at run time. Only the size of the type matters."""
        dtype = f"uint{8 * ELEMENTS[self.dtype].size}x{len(self.value)}"
        where = {
            "": None,
            "causal mask": "mask[0,n2,1]",
            "random mask": "mask",
            "triangle": "triu(1)",
            "lengths": "between(lengths[1,0],None)",
        }.get(self.select, f"at(indices,axis={self.axis})")
        name = "_".join(re.findall(r"\w+", f"workload {dtype} {where} {bool(self.arrays)}"))
        return Fill(dtype, "n0,n1,n2", "s0,s1,s2", name=name, where=where, many=bool(self.arrays))
