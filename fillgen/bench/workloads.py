"""Whole calls of `fillgen.fill` with selections, colours and lists of arrays, from `_cases.toml`."""

from dataclasses import dataclass
from typing import Literal

Select = Literal["", "causal mask", "random mask", "triangle", "lengths", "indices", "listed indices"]
Model = Literal["", "ResNet-50", "EfficientNet-B4", "ViT-L/16"]


@dataclass(frozen=True)
class Workload:
    """A `[[workload]]` table."""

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

        name = {"ResNet-50": "resnet50", "EfficientNet-B4": "efficientnet_b4", "ViT-L/16": "vit_l_16"}[
            self.model
        ]
        with torch.device("meta"):
            return [tuple(each.shape) for each in torchvision.models.get_model(name).parameters()]
