"""Which elements of a view a fill sets. Each kind has its parameters, its options and its NumPy reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from fillgen.spec.layout import EMPTY, Layout, Size, boxed_layout, dense_strides, merged_layout
from fillgen.spec.regions import Box


@dataclass(frozen=True)
class Selection:
    """The whole view. Each subclass selects a part of it."""

    kind: ClassVar[str] = ""  # the key with which a template's meta comment says that it serves these
    parameters: ClassVar[tuple[tuple[str, str], ...]] = ()  # C types and names, after the function's value

    @property
    def regions(self) -> Any:
        """What templates know as `regions`."""
        return None

    def command_words(self) -> list[str]:
        return []

    def layout(self, shape: Sequence[Size], strides: Sequence[Size] | None) -> Layout:
        return merged_layout(shape, strides)

    def known_views(self, shape: Sequence[int], strides: Sequence[int] | None) -> list[Layout] | None:
        """The views that are selected, where all sizes are known. None if only run time can tell."""
        return [merged_layout(shape, strides)]

    def assign(self, array: Any, value: Any) -> None:
        """Does the fill to a NumPy array. This is the reference that generated code is compared with."""
        array[...] = value


WHOLE = Selection()


@dataclass(frozen=True)
class Regions(Selection):
    """Boxes that are known when the code is rendered."""

    kind = "regions"
    boxes: tuple[Box, ...]

    @property
    def regions(self) -> Any:
        return self.boxes

    def command_words(self) -> list[str]:
        return [word for box in self.boxes for word in ("--region", ",".join(map(str, box)))] or [
            "--halo",
            "0",
        ]

    def layout(self, shape: Sequence[Size], strides: Sequence[Size] | None) -> Layout:
        return boxed_layout(shape, strides) if self.boxes else EMPTY

    def known_views(self, shape: Sequence[int], strides: Sequence[int] | None) -> list[Layout] | None:
        views = []
        for box in self.boxes:
            cuts = zip(box, shape, strides or dense_strides(shape), strict=True)
            axes = [(range(extent)[cut.slice], stride) for cut, extent, stride in cuts]
            start = sum(indices.start * stride for indices, stride in axes)
            extents, steps = [len(each) for each, _ in axes], [each.step * stride for each, stride in axes]
            views.append(merged_layout(extents, steps, start))
        return views

    def assign(self, array: Any, value: Any) -> None:
        for box in self.boxes:
            array[tuple(cut.slice for cut in box)] = value


@dataclass(frozen=True)
class RegionArguments(Selection):
    """Boxes that the function takes as arguments, so that one library serves all calls of `fillgen.fill`."""

    kind = "regions"
    parameters = (("const int64_t*", "boxes"), ("int64_t", "box_count"))

    @property
    def regions(self) -> Any:
        return "arguments"

    def layout(self, shape: Sequence[Size], strides: Sequence[Size] | None) -> Layout:
        return boxed_layout(shape, strides)

    def known_views(self, shape: Sequence[int], strides: Sequence[int] | None) -> list[Layout] | None:
        return None
