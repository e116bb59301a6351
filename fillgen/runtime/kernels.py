"""Renders, compiles and loads the few functions that serve all live arrays."""

import ctypes
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fillgen.codegen.catalog import Catalog, Target
from fillgen.codegen.catalog.search_path import BUILT_IN
from fillgen.codegen.choice import Offer, ask_with_defaults, choose
from fillgen.codegen.renderer import Unit
from fillgen.codegen.variables import fill_variables, target_variables
from fillgen.errors import FillError, RefusalError
from fillgen.runtime import cache
from fillgen.runtime.compilers import LiveBuild
from fillgen.runtime.forks import no_fork
from fillgen.spec.elements import SCALARS
from fillgen.spec.fill import JOBS, MAX_RANK, POINTER, Fill
from fillgen.spec.layout import merged_layout
from fillgen.spec.selections import RegionArguments

View = tuple[int, Sequence[int], Sequence[int]]  # an address, extents, and strides in bytes


class Device(NamedTuple):
    target: str
    architecture: str = ""  # or whatever else a library must suit
    threaded: bool = False  # the framework reads its arrays on all of the host's threads


_ANY_VIEW = {
    "shape": [f"n{axis}" for axis in range(MAX_RANK)],
    "strides": [f"s{axis}" for axis in range(MAX_RANK)],
}
# The spec for each way to fill. A template that is named may take only rows, or only dense arrays.
_METHODS: dict[str, dict[str, Any]] = {
    "any": _ANY_VIEW,
    "rows": {"shape": "rows,columns", "strides": "pitch,1"},
    "dense": {"shape": "n"},
    "boxes": _ANY_VIEW | {"regions": RegionArguments()},
    "boxes of three axes": {"shape": "n0,n1,n2", "strides": "s0,s1,s2", "regions": RegionArguments()},
    "many": _ANY_VIEW | {"many": JOBS},
    **{kind: _ANY_VIEW | {"many": JOBS, "where": kind} for kind in ("mask", "at", "between")},
}


@functools.cache
def kernel_for(device: Device, dtype: str, method: str, by_pointer: bool, template: str | None) -> int:
    """The address of `fill_live` in a library of _harness/live.j2."""

    @functools.cache
    def offer() -> Offer:
        return _choose(
            device, Fill(dtype, value=POINTER if by_pointer else None, **_METHODS[method]), template
        )

    with no_fork():
        target = offer().template.target if template else catalog().target(device.target)
        request = f"{device} {dtype} {method} {by_pointer} {template}"
        path = cache.library(
            live_build(target, device.architecture), *recipe(request, lambda: _source(offer()))
        )
        # ctypes never unloads a library.
        return ctypes.cast(load(path, ctypes.CDLL).fill_live, ctypes.c_void_p).value or 0


def fitting_kernel(
    device: Device, dtype: str, view: View, pattern: bytes | None, template: str
) -> tuple[int, View]:
    """For a template that is named: the most general form that it serves and that the array has."""
    for name, method, reduced in _forms_of(dtype, view, pattern):
        outcome = _kernel_or_refusal(device, name, method, pattern is None, template)
        if isinstance(outcome, int):
            return outcome, reduced
    raise FillError(outcome)


def merged_view(view: View, size: int) -> View:
    """The same bytes as rows of elements of this size, in the fewest axes."""
    address, shape, strides = view
    layout = merged_layout([*shape, size], [*strides, 1])
    axes = [*((axis.extent.factor, axis.stride.factor) for axis in reversed(layout.axes))]
    extents, steps = zip(*axes, (layout.row.factor // size, size), strict=True)
    return address + (layout.offset.known or 0), extents, steps


@functools.cache
def catalog() -> Catalog:
    return Catalog()


def live_build(target: Target, architecture: str) -> LiveBuild:
    if not target.settings.live.compile:
        raise FillError(f"the templates of {target.name} cannot be called on a live array.")
    return LiveBuild.of(target, architecture)


def recipe(request: str, render: Callable[[], str]) -> tuple[str, Callable[[], str]]:
    """What identifies a source, and how to get it. Built-in templates need no render for the first."""
    if catalog().roots == [BUILT_IN]:
        return f"{cache.own_fingerprint()} {request}", render
    source = render()
    return f"{request} {source}", lambda: source


def load[Library: ctypes.CDLL](path: Path, kind: type[Library]) -> Library:
    try:
        return kind(str(path))
    except OSError as error:
        raise FillError(f"cannot load the compiled fill: {error}") from None


def _choose(device: Device, spec: Fill, template: str | None) -> Offer:
    offer = choose(catalog(), spec, None if template and "/" in template else device.target, template, {})
    settings = offer.template.target.settings.live
    if offer.template.meta.kind != "function" or not settings.compile:
        raise FillError(f"{offer.template.name} cannot be called on a live array.")
    if (memory := settings.memory) != device.target:
        raise FillError(
            f"{offer.template.name} fills {memory} memory, and this array is in {device.target} memory."
        )
    return (
        ask_with_defaults(offer.template, spec, {}, settings.threaded_options) if device.threaded else offer
    )


def _source(offer: Offer) -> str:
    target = offer.template.target
    variables = {
        **target_variables(target),
        "source": Unit([offer]).source(linkage="static"),
        "fill": fill_variables(offer.spec, offer.template, offer.options),
        "is_host_memory": target.settings.live.memory == "cpu",
    }
    return target.sandbox.render(target.file_or("_live.j2", "_harness/live.j2"), variables)


def _forms_of(dtype: str, view: View, pattern: bytes | None) -> Iterator[tuple[str, str, View]]:
    """The view as it is given. Merging takes time, so merged views follow: typed ones, then bytes."""
    yield dtype, "any", view
    size = SCALARS[dtype].size
    address, (*extents, length), (*steps, _) = typed = merged_view(view, size)
    as_bytes = address, (*extents, length * size), (*steps, 1)
    methods = ["any"] * (len(extents) < MAX_RANK) + ["rows"] * (len(extents) <= 1) + ["dense"] * (not extents)
    yield from ((dtype, method, typed) for method in methods)
    if pattern and len(set(pattern)) == 1:
        yield from (("uint8", method, as_bytes) for method in methods)


@functools.cache
def _kernel_or_refusal(device: Device, dtype: str, method: str, by_pointer: bool, template: str) -> int | str:
    try:
        return kernel_for(device, dtype, method, by_pointer, template)
    except RefusalError as refusal:
        return str(refusal)
