"""The element types and the names that they go by."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from fillgen.errors import FillError, quoted, unknown

if TYPE_CHECKING:  # a type that is given by name needs no NumPy, which is slow to import
    import numpy


@dataclass(frozen=True)
class Element:
    name: str
    kind: Literal["bool", "int", "uint", "float", "complex"]
    size: int
    c_type: str | None = None

    @property
    def alignment(self) -> int:
        """All that a pointer to this type promises."""
        return self.size // self.word_count

    @property
    def word_count(self) -> int:
        """An element is so many unsigned words, each as large as its alignment."""
        return 2 if self.kind == "complex" else 1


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
MAX_ELEMENT_BYTES = max(element.size for element in ELEMENTS.values())

_SHORT_FORMS = {
    **{f"{prefix}{bits}": f"float{bits}" for prefix in ("f", "fp") for bits in (16, 32, 64)},
    **{f"{sign[0]}{bits}": f"{sign}{bits}" for sign in ("int", "uint") for bits in (16, 32, 64)},
    **{f"{sign}{bits}_t": f"{sign}{bits}" for sign in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"{prefix}{form}": "float8_e4m3fn" for prefix in ("", "fp8_") for form in ("e4m3", "e4m3fn")},
    **{f"{prefix}e5m2": "float8_e5m2" for prefix in ("", "fp8_")},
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
    name = _spelling(dtype).strip().lower()
    if name in _AMBIGUOUS:
        raise FillError(f"the type '{name}' is ambiguous: it is {_AMBIGUOUS[name]}. Name the one you mean.")
    name = _SHORT_FORMS.get(name, name)
    if name not in ELEMENTS:
        raise FillError(unknown("type", name, ELEMENTS, hints=_possible_misspellings(name)))
    return ELEMENTS[name]


def _possible_misspellings(name: str) -> list[str]:
    """A type of another width or float format is no slip of the pen: its bits mean other numbers."""
    if re.search(r"e\d+m\d", name):
        return []
    return [each for each in ELEMENTS if re.findall(r"\d+", each) == re.findall(r"\d+", name)]


def _spelling(dtype: Any) -> str:
    if isinstance(dtype, str):
        return dtype
    # The frameworks are told apart by module, so that none of them is imported.
    framework = type(dtype).__module__.partition(".")[0]
    if framework == "torch":
        return str(dtype).removeprefix("torch.")
    if framework == "dace" and type(dtype).__name__ == "typeclass":
        return str(dtype.to_string())
    import numpy

    if isinstance(dtype, numpy.dtype):
        if not dtype.isnative:
            raise FillError(f"the type '{dtype}' is byte-swapped. Use {dtype.name} with swapped bits.")
        return dtype.name
    if isinstance(dtype, type):
        concrete = issubclass(dtype, numpy.generic) and dtype in numpy.sctypeDict.values()
        return numpy.dtype(dtype).name if concrete else dtype.__name__
    raise FillError(f"dtype is {quoted(dtype)}, but must be a type's name or a NumPy, PyTorch or DaCe type.")
