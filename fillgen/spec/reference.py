"""What a fill must leave in a buffer, according to NumPy."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy
from numpy.typing import DTypeLike, NDArray

from fillgen.spec.selections import WHOLE, Selection

Bytes = NDArray[numpy.uint8]


@dataclass(frozen=True)
class Placement:
    """A view with all its sizes known, somewhere in a buffer."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    element_bytes: int
    offset: int  # of element [0, 0, ...], in bytes
    buffer_bytes: int
    selection: Selection = WHOLE
    # The numbers and the arrays that the selection names.
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def around(
        cls, shape: Sequence[int], strides: Sequence[int], size: int, before: int, after: int
    ) -> "Placement":
        """The view in a buffer with so many spare bytes before its lowest and after its highest element."""
        reach = [max(extent - 1, 0) * stride * size for extent, stride in zip(shape, strides, strict=True)]
        offset = before - sum(step for step in reach if step < 0)
        end = offset + sum(step for step in reach if step > 0) + size
        return cls(tuple(shape), tuple(strides), size, offset, end + after)

    @property
    def bounds(self) -> tuple[int, int]:
        """The view's first byte, and the one after its last."""
        if 0 in self.shape:
            return self.offset, self.offset
        reach = [
            (extent - 1) * stride * self.element_bytes
            for extent, stride in zip(self.shape, self.strides, strict=True)
        ]
        lowest = self.offset + sum(step for step in reach if step < 0)
        return lowest, lowest + sum(map(abs, reach)) + self.element_bytes

    def view(self, buffer: Bytes, dtype: DTypeLike) -> NDArray[numpy.generic]:
        strides = [stride * self.element_bytes for stride in self.strides]
        return numpy.ndarray(self.shape, dtype, buffer, self.offset, strides)

    def expect(self, buffer: Bytes, blank: int, pattern: bytes) -> Bytes:
        """Makes `buffer` what it should be after the fill, if each byte was `blank` before."""
        buffer.fill(blank)
        return self.fill(buffer, pattern)

    def fill(self, buffer: Bytes, pattern: bytes) -> Bytes:
        # A plain copy of bytes: through a float, a signalling NaN might change.
        carrier = f"{'u' if self.element_bytes in (1, 2, 4, 8) else 'V'}{self.element_bytes}"
        self.selection.assign(
            self.view(buffer, carrier), numpy.frombuffer(pattern, carrier)[0], self.arguments
        )
        return buffer


def blank_for(pattern: bytes) -> int:
    """A byte that cannot be mistaken for part of the pattern."""
    return next(byte for byte in itertools.chain(range(0xA5, 0x100), range(0xA5)) if byte not in pattern)
