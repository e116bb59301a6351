"""`enable` and `disable`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from dace.frontend.common.op_repository import Replacements, replaces, replaces_method

from fillgen.dace import claims, front_end, passes

_FILLABLE = ("Array", "Scalar", "View")
_replaced: list[Callable[[], Any]] = []  # each of these puts one of DaCe's own functions back


def enable() -> AbstractContextManager[object]:
    """From now on, every map that only fills gets a template, and `numpy.full` and its kin make FillNodes.

    Programs that DaCe has already compiled stay as they are. In a `with`, the switch is put back at its end.
    """
    return _switch_to(True)


def disable() -> AbstractContextManager[object]:
    """Undoes `enable`. In a `with`, the switch is put back at its end."""
    return _switch_to(False)


def _switch_to(on: bool) -> ExitStack:
    undo = ExitStack()
    undo.callback(_set, claims.switch.on)
    _set(on)
    return undo


def _set(on: bool) -> None:
    if on and not claims.switch.on:
        passes.wrap_passes()
        for name, function in front_end.FUNCTIONS.items():
            _replace(replaces(name), Replacements.get(name), function)
        for kind in _FILLABLE:
            _replace(replaces_method(kind, "fill"), Replacements.get_method(kind, "fill"), front_end.fill)
    while _replaced and not on:
        _replaced.pop()()
    claims.switch.on = on


def _replace(register: Callable[[Any], Any], original: Any, replacement: Any) -> None:
    register(replacement)
    _replaced.append(lambda: register(original))
