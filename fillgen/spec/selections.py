"""Which elements of a view a fill sets. Each kind has its parameters, its options and its NumPy reference."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fillgen.spec.layout import EMPTY, Layout, Size, boxed_layout, dense_strides, merged_layout
from fillgen.spec.regions import Box, NamedBound


@dataclass(frozen=True)
class Selection:
    """The whole view. Each subclass selects a part of it."""

    @property
    def needs(self) -> tuple[str, ...]:
        """What a template must say that it serves, to be offered this selection."""
        return ()

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names that join the named extents and strides."""
        return ()

    @property
    def parameters(self) -> tuple[tuple[str, str], ...]:
        """The C types and names of the function's parameters after the value."""
        return ()

    def variables(self, shape: Sequence[Size]) -> dict[str, Any] | None:
        """What templates know as `where`."""
        return None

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

    def assign(self, array: Any, value: Any, arguments: Mapping[str, Any]) -> None:
        """Does the fill to a NumPy array. This is the reference that generated code is compared with."""
        array[...] = value


WHOLE = Selection()


@dataclass(frozen=True)
class Regions(Selection):
    """Boxes whose number is known when the code is rendered. Their bounds may be names."""

    boxes: tuple[Box, ...]

    @property
    def needs(self) -> tuple[str, ...]:
        return ("regions", "named_regions") if self.symbols else ("regions",)

    @functools.cached_property
    def symbols(self) -> tuple[str, ...]:
        ends = (end for box in self.boxes for cut in box for end in cut)
        return tuple(dict.fromkeys(end.name for end in ends if isinstance(end, NamedBound)))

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
        if self.symbols:
            return None
        views = []
        for box in self.boxes:
            cuts = zip(box, shape, strides or dense_strides(shape), strict=True)
            axes = [(range(extent)[cut.as_slice({})], stride) for cut, extent, stride in cuts]
            start = sum(indices.start * stride for indices, stride in axes)
            extents, steps = [len(each) for each, _ in axes], [each.step * stride for each, stride in axes]
            views.append(merged_layout(extents, steps, start))
        return views

    def assign(self, array: Any, value: Any, arguments: Mapping[str, Any]) -> None:
        for box in self.boxes:
            array[tuple(cut.as_slice(arguments) for cut in box)] = value


@dataclass(frozen=True)
class RegionArguments(Selection):
    """Boxes that the function takes as arguments, so that one library serves all calls of `fillgen.fill`."""

    @property
    def needs(self) -> tuple[str, ...]:
        return ("regions",)

    @property
    def parameters(self) -> tuple[tuple[str, str], ...]:
        return ("const int64_t*", "boxes"), ("int64_t", "box_count")

    @property
    def regions(self) -> Any:
        return "arguments"

    def layout(self, shape: Sequence[Size], strides: Sequence[Size] | None) -> Layout:
        return boxed_layout(shape, strides)

    def known_views(self, shape: Sequence[int], strides: Sequence[int] | None) -> list[Layout] | None:
        return None
