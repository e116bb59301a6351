"""Draws the named strides of a view, or of a selection's array."""

import random
from collections.abc import Sequence

from fillgen.check.case import Sizes
from fillgen.spec.layout import Size, dense_strides


def with_strides(
    shape: Sequence[Size], strides: Sequence[Size] | None, extents: Sizes, draw: random.Random
) -> dict[str, int]:
    """Adds the named strides: dense, padded, stepped, transposed, reversed, repeated or overlapping."""
    sizes = dict(extents)
    axes = list(zip(shape, strides or (), strict=False))[::-1]
    if draw.random() < 0.3:
        draw.shuffle(axes)
    reach = 1
    for extent, stride in sorted(axes, key=lambda axis: isinstance(axis[1], str)):
        if isinstance(stride, str):
            padded = [reach + 1, reach + draw.randint(1, 9), -(-(reach + 1) // 32) * 32, 2 * reach]
            choices = [1] * 12 + [2, 3, 4, 9, 0] if reach == 1 else [reach] * 2 + padded * 3 + [reach // 2, 0]
            stride = sizes.setdefault(stride, draw.choice(choices) * draw.choice((1, 1, 1, -1)))
        reach = max(reach, abs(stride) * (sizes[extent] if isinstance(extent, str) else extent))
    return sizes


def known(given: Sequence[Size], sizes: Sizes) -> list[int]:
    return [sizes[size] if isinstance(size, str) else size for size in given]


def known_strides(strides: Sequence[Size] | None, shape: Sequence[int], sizes: Sizes) -> Sequence[int]:
    return dense_strides(shape) if strides is None else known(strides, sizes)
