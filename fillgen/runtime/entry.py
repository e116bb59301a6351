"""Builds and loads the compiled entry point of `fillgen.fill`, whose source is templates/_entry."""

import contextlib
import ctypes
import functools
import sys
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any

from fillgen.runtime import cache, hooks, kernels
from fillgen.runtime.forks import no_fork
from fillgen.spec.elements import MAX_ELEMENT_BYTES
from fillgen.spec.fill import MAX_RANK
from fillgen.spec.regions import MAX_REGIONS

MAX_ARRAYS = 2**20


class Entry:
    """`launch` takes the arguments of `fillgen.fill` by position, with a stream's handle as an integer.

    Its first call loads the compiled function, which then takes its place. If there is no compiler
    for the CPU, that of `target` builds it.
    """

    def __init__(self, framework: hooks.Framework, target: str = "cpu") -> None:
        self._framework, self._target = framework, target
        self.launch: Callable[..., Any] = self._first_launch

    def _first_launch(self, array: Any, value: Any, *options: Any) -> Any:
        with no_fork():
            if self.launch == self._first_launch:
                is_plain = type(value) in (int, float) and all(option is None for option in options[:3])
                self._load(array if is_plain else None)
        return self.launch(array, value, *options)

    def _load(self, plain_array: Any) -> None:
        """The first fill needs two libraries. If the second is easy to foresee, they compile side by side."""
        size = getattr(plain_array, "itemsize", None)
        if size in (1, 2, 4, 8) and hasattr(plain_array, "__dlpack_device__"):
            kernels.catalog()
            thread = threading.Thread(target=_try, args=(_library, self._target))
            thread.start()
            _try(
                lambda: hooks.kernel(
                    self._framework, *_device_of(plain_array), "any", f"uint{8 * size}", 0, None
                )
            )
            thread.join()
        function = _library(self._target).bind_framework(hooks, self._framework)
        self.launch = function if _has_gil() else _one_at_a_time(function)

    def take_calls_of(self, fill: Callable[..., Any], fillers: dict[type, Callable[..., Any]]) -> None:
        """From now on, a call of `fill` goes to the filler for its array's type without a step in Python."""
        # A tool that decorates functions as they are imported leaves a wrapper, whose own code must run.
        is_bare = type(fill) is FunctionType and fill.__code__.co_argcount == 6
        if is_bare and not hasattr(fill, "__wrapped__") and _has_gil():
            _library(self._target).take_calls(fill, fill.__code__.co_varnames, fillers)


def _has_gil() -> bool:
    return getattr(sys, "_is_gil_enabled", lambda: True)()


def _device_of(array: Any) -> tuple[int, int]:
    kind, number = array.__dlpack_device__()
    return int(kind), number


def _try(work: Callable[..., object], *arguments: object) -> None:
    """What fails here is tried again if it is needed, and then gives its error."""
    with contextlib.suppress(Exception):
        work(*arguments)


@functools.cache
def _library(target: str) -> ctypes.PyDLL:
    variables = {
        "object_header_bytes": object.__basicsize__,
        "max_rank": MAX_RANK,
        "most_arrays": MAX_ARRAYS,
        "most_regions": MAX_REGIONS,
        "most_element_bytes": MAX_ELEMENT_BYTES,
    }
    builds = [kernels.live_build(kernels.catalog().target(name), "") for name in ("cpu", target)]
    build = next((each for each in builds if each.compiler), builds[0])

    def render() -> str:
        return build.target.sandbox.render("_entry/entry.j2", variables)

    library = kernels.load(cache.library(build, *kernels.recipe(f"entry {variables}", render)), ctypes.PyDLL)
    library.bind_framework.argtypes = [ctypes.py_object] * 2
    library.bind_framework.restype = ctypes.py_object
    library.take_calls.argtypes, library.take_calls.restype = [ctypes.py_object] * 3, None
    return library


def _one_at_a_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """The entry point's tables rely on the GIL."""

    def locked(*arguments: Any) -> Any:
        with no_fork():
            return function(*arguments)

    return locked
