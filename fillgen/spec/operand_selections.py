"""The selections that a spec's `where` gives. Each reads operands: numbers, names or arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from fillgen.spec.elements import ELEMENTS
from fillgen.spec.layout import Layout, Size, boxed_layout, given_axes
from fillgen.spec.selections import Selection


@dataclass(frozen=True)
class ArrayArgument:
    """An array in the target's memory, which is read when the fill executes."""

    name: str
    dtype: str
    strides: tuple[Size, ...] | None = None  # in elements; dense if None

    def __str__(self) -> str:
        text = f"{self.name}[{','.join(map(str, self.strides)) if self.strides else '...'}]"
        return text if self.dtype in ("bool", "int64") else f"{self.dtype}({text})"


Operand = ArrayArgument | tuple[int, ...] | str | int | None


@dataclass(frozen=True)
class OperandSelection(Selection):
    kind: ClassVar[str]
    operands: tuple[Operand, ...]
    axis: int = 0  # counted from the first

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.kind,)

    @property
    def parameters(self) -> tuple[tuple[str, str], ...]:
        found: list[tuple[str, Any]] = []
        for operand in self.operands:
            if isinstance(operand, ArrayArgument):
                found.append((f"const {ELEMENTS[operand.dtype].c_type}*", operand.name))
            sizes = operand.strides or () if isinstance(operand, ArrayArgument) else [operand]
            found += [("int64_t", size) for size in sizes if isinstance(size, str)]
        return tuple(dict.fromkeys(found))

    def operand_shape(self, shape: Sequence[Size]) -> Sequence[Size]:
        """That of an array among the operands."""
        return shape

    def variables(self, shape: Sequence[Size]) -> dict[str, Any]:
        operands = [self._described(operand, self.operand_shape(shape)) for operand in self.operands]
        return {
            "kind": self.kind,
            "axis": self.axis,
            "text": self.command_words()[1][:200],
            "operands": operands,
        }

    @staticmethod
    def _described(operand: Operand, shape: Sequence[Size]) -> dict[str, Any]:
        if not isinstance(operand, ArrayArgument):
            is_list = isinstance(operand, tuple)
            return {
                "array": None,
                "list": operand if is_list else None,
                "number": None if is_list else operand,
            }
        element, axes = ELEMENTS[operand.dtype], given_axes(shape, operand.strides)[::-1]
        facts = {"size": element.size, "signed": element.kind == "int", "axes": axes}
        return {"array": operand.name, "list": None, "number": None, **facts}

    def command_words(self) -> list[str]:
        texts = (
            str(list(each) if isinstance(each, tuple) else each).replace(" ", "") for each in self.operands
        )
        return ["--where", f"{self.kind}({','.join(texts)},axis={self.axis})"]

    def layout(self, shape: Sequence[Size], strides: Sequence[Size] | None) -> Layout:
        return boxed_layout(shape, strides)

    def known_views(self, shape: Sequence[int], strides: Sequence[int] | None) -> list[Layout] | None:
        return None

    def assign(self, array: Any, value: Any, arguments: Mapping[str, Any]) -> None:
        import numpy

        names = (each.name if isinstance(each, ArrayArgument) else each for each in self.operands)
        given = [arguments[name] if isinstance(name, str) else name for name in names]
        if array.size:
            numpy.copyto(array, value, where=self.mask(array.shape, *given))

    def mask(self, shape: Sequence[int], *operands: Any) -> Any:
        """What is selected, as booleans that broadcast to `shape`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Mask(OperandSelection):
    kind = "mask"

    def command_words(self) -> list[str]:
        return ["--where", str(self.operands[0]).removesuffix("[...]")]

    def mask(self, shape: Sequence[int], *operands: Any) -> Any:
        return operands[0] != 0


@dataclass(frozen=True)
class At(OperandSelection):
    kind = "at"

    @property
    def parameters(self) -> tuple[tuple[str, str], ...]:
        return (*super().parameters, *(("int64_t", count) for count in self.operand_shape(())))

    def operand_shape(self, shape: Sequence[Size]) -> list[str]:
        return [f"{each.name}_count" for each in self.operands if isinstance(each, ArrayArgument)]

    def mask(self, shape: Sequence[int], *operands: Any) -> Any:
        import numpy

        extent, indices = shape[self.axis], map(int, operands[0])
        chosen = numpy.zeros(extent, bool)
        chosen[[index for index in indices if -extent <= index < extent]] = True
        return _along(chosen, self.axis + 1, len(shape))


@dataclass(frozen=True)
class Between(OperandSelection):
    kind = "between"

    def operand_shape(self, shape: Sequence[Size]) -> Sequence[Size]:
        return shape[: self.axis]

    def mask(self, shape: Sequence[int], *operands: Any) -> Any:
        import numpy

        indices = numpy.arange(shape[self.axis])
        start, stop = (
            numpy.asarray(default if bound is None else bound)[..., None]
            for bound, default in zip(operands, (0, len(indices)), strict=True)
        )
        return _along((start <= indices) & (indices < stop), self.axis + 1, len(shape))


@dataclass(frozen=True)
class UpperTriangle(OperandSelection):
    kind = "triu"

    @property
    def needs(self) -> tuple[str, ...]:
        return ("triangles",)

    def command_words(self) -> list[str]:
        return ["--where", f"{self.kind}({self.operands[0]})"]

    def mask(self, shape: Sequence[int], *operands: Any) -> Any:
        import numpy

        rows, columns = shape[-2:]
        k = min(max(operands[0], -rows), columns)  # NumPy cannot take the wildest
        return getattr(numpy, self.kind)(numpy.ones((rows, columns), bool), k)


@dataclass(frozen=True)
class LowerTriangle(UpperTriangle):
    kind = "tril"


def _along(booleans: Any, leading: int, rank: int) -> Any:
    """They stand for the leading axes, and are the same along all later ones."""
    return booleans.reshape(booleans.shape + (1,) * (rank - leading))
