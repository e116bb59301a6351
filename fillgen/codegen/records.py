"""The records that Python and the C++ harnesses pass to each other. Each is defined here and nowhere else.

`fields` in _harness/calls.j2 writes the C++ struct, and `Record` gives the same layout to Python.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

OPEN = -1  # the length of a list that the struct holds as a pointer and a count
_BYTE_TEXTS = [str(byte) for byte in range(256)]


class Field(NamedTuple):
    name: str
    meaning: str
    kind: str = "integer"
    length: int = 0  # of a list; 0 for a single number


class Record(NamedTuple):
    fields: tuple[Field, ...]

    def line(self, **values: Any) -> str:
        """The fields as decimal integers on one line. A list's length comes before its integers."""
        given = [(field.length, values[field.name]) for field in self.fields]
        return " ".join(_list_text(value) if length else str(int(value)) for length, value in given) + "\n"

    def numbers(self, **values: Any) -> list[int]:
        """The struct as 64-bit integers. What is not given is 0."""
        given = [(field.length, values.get(field.name, () if field.length else 0)) for field in self.fields]
        parts = ([*value, *[0] * length][:length] if length else [int(value)] for length, value in given)
        return [number for part in parts for number in part]


def _list_text(numbers: Sequence[int]) -> str:
    # A mask has up to millions of bytes, which are quicker to look up than to format.
    words = [_BYTE_TEXTS[byte] for byte in numbers] if isinstance(numbers, bytes) else map(str, numbers)
    return " ".join([str(len(numbers)), *words])


_SIZES = Field("sizes", "the function's named sizes, and then its arguments after the value", length=56)

ARGUMENTS = Record(
    (
        Field("data", "element [0, 0, ...]; for many arrays, the start of their buffer", "address"),
        _SIZES,
        Field(
            "value", "in host memory, or in the target's for a fill that reads it there", "constant address"
        ),
        Field("operands", "the selection's arrays in the target's memory", "constant address"),
        Field("table", "as in a Case", "constant address"),
        Field("table_length", "in integers"),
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
        Field("value", "the bytes of one element", "byte", 16),
        Field("operands", "the selection's arrays; an argument for one is its offset here", "byte", OPEN),
        Field("table", "for each of many arrays, its offset and then its named sizes", length=OPEN),
    )
)

# In memory, ARGUMENTS come first.
BENCH_CALL = Record(
    (
        Field("bytes", "of the view"),
        Field("element_bytes", "the size of one element"),
        Field("rank", "of the array"),
        Field("dense", "whether the view is `bytes` adjacent bytes from `arguments.data`"),
        Field("rows", "how many rows at one pitch the view is; 0 if it has no such form"),
        Field("row_bytes", "of each of those"),
        Field("pitch", "from one to the next, in bytes"),
        Field("first_row", "from `arguments.data` to the lowest, in bytes"),
        Field("uniform", "whether all bytes of the value are equal"),
        Field("read_after", "whether each fill is followed by a read of the array"),
        Field("fresh_pages", "whether each fill must meet pages that were never touched"),
    )
)

RECORDS = {"Arguments": ARGUMENTS.fields, "Case": CASE.fields, "Call": BENCH_CALL.fields}
