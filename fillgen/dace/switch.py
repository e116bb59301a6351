"""Puts fillgen's replacements into DaCe, and takes them out."""

from contextlib import AbstractContextManager, ExitStack
from typing import Any

from dace.frontend.common.op_repository import Replacements
from dace.frontend.python.replacements import array_creation
from dace.transformation.auto import auto_optimize

from fillgen.dace import front_end, optimizer

_OURS: list[tuple[dict[Any, Any], Any, Any]] = [
    (Replacements._rep, "numpy.full", front_end.full),
    (vars(array_creation), "_numpy_full", front_end.full),
    *((Replacements._method_rep, (kind, "fill"), front_end.fill) for kind in ("Array", "Scalar", "View")),
    (vars(auto_optimize), "greedy_fuse", optimizer.greedy_fuse),
    (vars(auto_optimize), "find_fast_library", optimizer.find_fast_library),
    (vars(auto_optimize), "set_fast_implementations", optimizer.set_fast_implementations),
]
_DACES = [(table, key, table[key]) for table, key, _ in _OURS]


def enable() -> AbstractContextManager[object]:
    """From now on `numpy.full` and its kin make FillNodes, and `auto_optimize` keeps their speed.

    Programs that DaCe has already compiled stay as they are. In a `with`, the switch is put back at its end.
    """
    return _switch_to(_OURS)


def disable() -> AbstractContextManager[object]:
    """Undoes `enable`. In a `with`, the switch is put back at its end."""
    return _switch_to(_DACES)


def _switch_to(entries: list[tuple[dict[Any, Any], Any, Any]]) -> ExitStack:
    undo = ExitStack()
    for table, key, replacement in entries:
        undo.callback(table.__setitem__, key, table[key])
        table[key] = replacement
    return undo
