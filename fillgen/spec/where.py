"""What users give as `where`: to `fillgen.fill` with arrays and numbers, and to a spec with names too."""

from typing import Any, NamedTuple


class Where(NamedTuple):
    """The entry point of `fillgen.fill` reads these fields by their position."""

    kind: str
    first: Any
    second: Any = None
    axis: Any = -1


def at(indices: Any = "indices", axis: int = 0) -> Where:
    """Selects these indices of an axis, as `array[:, indices]` does for axis 1.

    Repeats are fine, and negative indices count from the end. One outside the axis is refused if the indices
    are on the host. On a device it selects nothing.
    """
    return Where("at", indices, None, axis)


def between(start: Any = None, stop: Any = None, axis: int = -1) -> Where:
    """Selects the indices `start <= i < stop` of an axis, and all of each later axis.

    A bound is None, an integer, or an integer array that broadcasts to the axes before `axis`. Bounds are
    clamped to the axis, so a negative one does not count from the end.
    """
    return Where("between", start, stop, axis)


def triu(k: Any = 0) -> Where:
    """Selects the k-th diagonal of the last two axes and all above it, which `numpy.triu` keeps."""
    return Where("triu", k)


def tril(k: Any = 0) -> Where:
    """Selects the k-th diagonal of the last two axes and all below it, which `numpy.tril` keeps."""
    return Where("tril", k)
