"""The element types and the names that they go by."""

import functools
import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from fillgen.errors import FillError, quoted, unknown

if TYPE_CHECKING:  # a type that is given by name needs no NumPy, which is slow to import
    import numpy


MAX_ELEMENT_BYTES = 4096


@dataclass(frozen=True)
class Element:
    name: str
    kind: Literal["bool", "int", "uint", "float", "complex", "lanes"]
    size: int
    c_type: str | None = None
    lane: "Element | None" = None  # of which it has several, if that is its kind

    def __str__(self) -> str:
        return self.name

    @property
    def alignment(self) -> int:
        """All that a pointer to this type promises."""
        return self.lane.alignment if self.lane else self.size // (2 if self.kind == "complex" else 1)

    @property
    def real_type(self) -> "Element":
        """The type of each half of a complex number. For another element, its own."""
        if self.kind != "complex":
            return self
        return ELEMENTS["bfloat16" if self.name == "bcomplex32" else f"float{8 * self.alignment}"]

    @property
    def word_count(self) -> int:
        """An element is so many unsigned words, each as large as its alignment."""
        return self.size // self.alignment

    @property
    def needs(self) -> tuple[str, ...]:
        """What a template must say that it serves, to be offered this type."""
        if self.name in ELEMENTS:
            return ()
        return ("narrow_floats",) if self.kind == "float" else ("any_element",)


# The types that every template is offered.
ELEMENTS = {
    element.name: element
    for element in (
        Element("bool", "bool", 1, "bool"),
        *(Element(f"int{8 * size}", "int", size, f"int{8 * size}_t") for size in (1, 2, 4, 8)),
        *(Element(f"uint{8 * size}", "uint", size, f"uint{8 * size}_t") for size in (1, 2, 4, 8)),
        Element("float8_e4m3fn", "float", 1),
        Element("float8_e5m2", "float", 1),
        Element("float16", "float", 2),
        Element("bfloat16", "float", 2),
        Element("float32", "float", 4, "float"),
        Element("float64", "float", 8, "double"),
        Element("complex64", "complex", 8),
        Element("complex128", "complex", 16),
    )
}
PACKED_FLOAT4 = "float4_e2m1fn_x2"  # two numbers in one byte
_NARROW_FLOATS = (
    *(f"float8_{form}" for form in ("e4m3fnuz", "e5m2fnuz", "e8m0fnu", "e4m3", "e4m3b11fnuz", "e3m4")),
    *("float8_e5m3fnu", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn", PACKED_FLOAT4),
)
SCALARS = {
    **ELEMENTS,
    **{name: Element(name, "float", 1) for name in _NARROW_FLOATS},
    **{name: Element(name, "complex", 4) for name in ("complex32", "bcomplex32")},
}

_SHORT_FORMS = {
    **{f"{prefix}{bits}": f"float{bits}" for prefix in ("f", "fp") for bits in (16, 32, 64)},
    **{f"{sign[0]}{bits}": f"{sign}{bits}" for sign in ("int", "uint") for bits in (16, 32, 64)},
    **{f"{sign}{bits}_t": f"{sign}{bits}" for sign in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"{prefix}{form}": "float8_e4m3fn" for prefix in ("", "fp8_") for form in ("e4m3", "e4m3fn")},
    **{f"{prefix}e5m2": "float8_e5m2" for prefix in ("", "fp8_")},
    **{form: f"float8_{form}" for form in ("e4m3fnuz", "e5m2fnuz")},
    **dict.fromkeys(("e8m0", "e8m0fnu", "float8_e8m0"), "float8_e8m0fnu"),
    "bool_": "bool",
    "bf16": "bfloat16",
    "half": "float16",
    "single": "float32",
    "double": "float64",
    "c64": "complex64",
    "c128": "complex128",
}

_AMBIGUOUS = {
    "float": "float32 in C and float64 in NumPy",
    "int": "int32 in C and int64 in NumPy",
    "uint": "uint32 in C and uint64 in NumPy",
    "long": "int32 or int64, by platform",
    "complex": "complex64 in Fortran and complex128 in NumPy",
    "i8": "int8 to a C programmer and int64 in NumPy",
    "u8": "uint8 to a C programmer and uint64 in NumPy",
    **dict.fromkeys(("f8", "fp8", "float8"), "float8_e4m3fn or float8_e5m2 (and f8 is float64 in NumPy)"),
}


def numpy_type(element: Element) -> "numpy.dtype[Any]":
    import numpy

    if not hasattr(numpy, element.name):
        # Teaches NumPy the name. Only here, since few fills need it.
        import ml_dtypes  # noqa: F401
    return numpy.dtype(element.name)


def find_element(dtype: object) -> Element:
    """The element type for a name, or for a NumPy, PyTorch or DaCe type object."""
    return _named(_spelling(dtype).strip().lower())


@functools.lru_cache(256)
def _named(name: str) -> Element:
    if raw := re.fullmatch(r"bytes(\d{1,30})", name, re.ASCII):
        return _of_lanes(f"bytes{int(raw[1])}", ELEMENTS["uint8"], int(raw[1]))
    if name not in SCALARS and (lanes := re.fullmatch(r"(.+?) *(?<!comple)x *(\d{1,30})", name, re.ASCII)):
        lane, count = _scalar(lanes[1]), int(lanes[2])
        return lane if count == 1 else _of_lanes(f"{lane.name}x{count}", lane, count)
    return _scalar(name)


def _of_lanes(name: str, lane: Element, count: int) -> Element:
    if not 0 < count * lane.size <= MAX_ELEMENT_BYTES:
        raise FillError(f"{name} has {count * lane.size} bytes, but an element has 1 to {MAX_ELEMENT_BYTES}.")
    return Element(name, "lanes", count * lane.size, lane=lane)


def _scalar(name: str) -> Element:
    if name in _AMBIGUOUS:
        raise FillError(f"the type '{name}' is ambiguous: it is {_AMBIGUOUS[name]}. Name the one you mean.")
    name = _SHORT_FORMS.get(name, name)
    if name not in SCALARS:
        message = unknown("type", name, SCALARS, hints=_possible_misspellings(name))
        raise FillError(f"{message} Or give lanes, as in uint8x3, or raw bytes, as in bytes21.")
    return SCALARS[name]


def _possible_misspellings(name: str) -> list[str]:
    """A type of another width or float format is no slip of the pen: its bits mean other numbers."""
    if re.search(r"e\d+m\d", name):
        return []
    return [each for each in SCALARS if re.findall(r"\d+", each) == re.findall(r"\d+", name)]


def _spelling(dtype: Any) -> str:
    if isinstance(dtype, str):
        return dtype
    # The frameworks are told apart by module, so that none of them is imported.
    framework = type(dtype).__module__.partition(".")[0]
    if framework == "torch":
        return str(dtype).removeprefix("torch.")
    if framework == "dace" and type(dtype).__name__ == "typeclass":
        return str(dtype.to_string())
    if framework == "dace" and type(dtype).__name__ == "vector":
        return f"{_spelling(dtype.vtype)}x{dtype.veclen}"
    import numpy

    if isinstance(dtype, numpy.dtype):
        if dtype.subdtype:
            return f"{_spelling(dtype.base)}x{math.prod(dtype.shape)}"
        if dtype.kind == "S" or dtype.type is numpy.void:
            if dtype.names:
                raise FillError(f"a spec has no records. Give the type bytes{dtype.itemsize}, and its bytes.")
            return f"bytes{dtype.itemsize}"
        if not dtype.isnative:
            raise FillError(f"the type '{dtype}' is byte-swapped. Use {dtype.name} with swapped bits.")
        return dtype.name
    if isinstance(dtype, type):
        concrete = issubclass(dtype, numpy.generic) and dtype in numpy.sctypeDict.values()
        return numpy.dtype(dtype).name if concrete else dtype.__name__
    raise FillError(f"dtype is {quoted(dtype)}, but must be a type's name or a NumPy, PyTorch or DaCe type.")
