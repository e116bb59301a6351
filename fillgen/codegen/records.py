"""The records that Python and the C++ harnesses pass to each other. Each is defined here and nowhere else.

`record` in _harness/calls.j2 writes the C++ struct, and `Record.packer` gives the same layout to Python.
"""

import struct
from typing import Any, NamedTuple

from fillgen.spec.elements import MAX_ELEMENT_BYTES
from fillgen.spec.fill import MAX_RANK

_FORMATS = {"integer": "q", "address": "Q", "constant address": "Q", "byte": "s"}


class Field(NamedTuple):
    name: str
    meaning: str
    kind: str = "integer"
    length: int = 0  # of an array; 0 for a single number


class Record(NamedTuple):
    fields: tuple[Field, ...]

    def packer(self, tail: str = "") -> struct.Struct:
        """Takes the fields in order. `tail` is the format of what follows them in memory."""
        return struct.Struct(
            "".join(f"{field.length or 1}{_FORMATS[field.kind]}" for field in self.fields) + tail
        )

    def line(self, **values: Any) -> str:
        """The fields as decimal integers on one line. An array's length comes before its integers."""
        given = [(field.length, values[field.name]) for field in self.fields]
        parts = ([len(value), *value] if length else [int(value)] for length, value in given)
        return " ".join(str(number) for part in parts for number in part) + "\n"

    def numbers(self, **values: Any) -> list[list[int]]:
        """The integers of each field. An array is padded with zeros."""
        given = [(field.length, values[field.name]) for field in self.fields]
        return [[*value, *[0] * length][:length] if length else [int(value)] for length, value in given]


_SIZES = Field("sizes", "the named extents and strides, in the order of the arguments", length=2 * MAX_RANK)
_VALUE = Field("value", "the bytes of one element", "byte", MAX_ELEMENT_BYTES)

ARGUMENTS = Record(
    (
        Field("data", "element [0, 0, ...]", "address"),
        _SIZES,
        Field(
            "value", "in host memory, or in the target's for a fill that reads it there", "constant address"
        ),
    )
)

CASE = Record(
    (
        Field("number", "of the case"),
        Field("fill", "which function to call, counted from 0"),
        Field("buffer_bytes", "the size of the buffer"),
        Field("offset", "of element [0, 0, ...] in the buffer, in bytes"),
        Field("lowest", "the view's first byte in the buffer"),
        Field("end", "the byte after the view's last"),
        Field("blank", "the byte that the buffer starts with; no byte of the value equals it"),
        Field("value_in_target", "whether the function reads the value from the target's memory"),
        Field("refused", "whether the function must fail, and write nothing"),
        _SIZES,
        _VALUE,
    )
)

# In memory, ARGUMENTS come first.
BENCH_CALL = Record(
    (
        Field("bytes", "of the view"),
        Field("element_bytes", "the size of one element"),
        Field("rank", "of the array"),
        Field("dense", "whether the view is `bytes` adjacent bytes from `arguments.data`"),
        Field("uniform", "whether all bytes of the value are equal"),
        Field("read_after", "whether each fill is followed by a read of the array"),
        Field("fresh_pages", "whether each fill must meet pages that were never touched"),
    )
)

# In memory, the array's extents and strides follow, and then the boxes.
LIVE_CALL = Record(
    (
        _VALUE,
        Field("data", "element [0, 0, ...]", "address"),
        Field("value_in_target", "the value's address on the device, or null", "constant address"),
        Field("stream", "or a SYCL queue", "address"),
        Field("device", "the number of the array's device"),
        Field("stride_unit", "the bytes that a stride of 1 stands for"),
        Field("rank", "of the array"),
        Field("box_count", "the number of regions"),
    )
)

NDARRAY_CALL = Record((_VALUE, Field("array", "the fields of a NumPy array", "constant address")))

RECORDS = {
    "Arguments": ARGUMENTS.fields,
    "Case": CASE.fields,
    "Call": BENCH_CALL.fields,
    "Record": LIVE_CALL.fields,
    "NdarrayCall": NDARRAY_CALL.fields,
}
