"""One call that `check` makes, and what it must leave."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy

from fillgen.spec.reference import Bytes, Placement, blank_for

Sizes = Mapping[str, int]


@dataclass(frozen=True)
class Case:
    fill: int  # which of the batch's specs
    sizes: Sizes  # each integer argument; for an array of the selection, its offset in `operands`
    placement: Placement  # for many arrays, their buffer as bytes
    pattern: bytes
    refused: bool = False  # its rows are shorter than the template can write, so the call must fail
    operands: bytes = b""
    arrays: tuple[tuple[Sizes, Placement], ...] | None = None  # if the function takes many

    def expected(self) -> Bytes:
        buffer = numpy.full(self.placement.buffer_bytes, blank_for(self.pattern), numpy.uint8)
        places = [self.placement] if self.arrays is None else [place for _, place in self.arrays]
        for place in [] if self.refused else places:
            place.fill(buffer, self.pattern)
        return buffer
