"""Renders, compiles and loads the few functions that serve all live arrays."""

import ctypes
import functools
from typing import NamedTuple

from fillgen.codegen.catalog import Catalog
from fillgen.codegen.choice import Offer, ask_with_defaults, choose
from fillgen.codegen.renderer import Unit
from fillgen.codegen.variables import fill_variables, target_variables
from fillgen.errors import FillError
from fillgen.runtime import cache
from fillgen.runtime.forks import no_fork
from fillgen.runtime.toolchain import Build
from fillgen.spec.elements import ELEMENTS
from fillgen.spec.fill import MAX_RANK, POINTER, Fill
from fillgen.spec.selections import RegionArguments

Kernel = ctypes.CDLL
"""The library of _harness/live.j2. Its `fill_live` takes a `Record`, and returns what went wrong."""


class Device(NamedTuple):
    target: str
    architecture: str = ""
    number: int = 0
    threaded: bool = False  # the framework reads its arrays on all of the host's threads
    ndarrays: bool = False  # its arrays are NumPy's, whose fields the library can read


# Shapes and strides. The first serves every array; a template that is named may take only the others.
_AXES = range(MAX_RANK)
FORMS = {
    "any": ([f"n{axis}" for axis in _AXES], [f"s{axis}" for axis in _AXES]),
    "three axes": ("n0,n1,n2", "s0,s1,s2"),
    "rows": ("rows,columns", "pitch,1"),
    "dense": ("n", None),
}


@functools.cache
def kernel_for(
    device: Device, dtype: str, form: str, by_pointer: bool, boxed: bool, template: str | None
) -> Kernel:
    with no_fork():
        return _prepare(device, dtype, form, by_pointer, boxed, template)


def _prepare(
    device: Device, dtype: str, form: str, by_pointer: bool, boxed: bool, template: str | None
) -> Kernel:
    if template is None:
        element = ELEMENTS[dtype]
        if element.kind not in ("uint", "complex"):  # bits have no type, so one kernel serves each size
            return kernel_for(device, f"uint{8 * element.size}", form, by_pointer, boxed, None)
    regions = RegionArguments() if boxed else None
    spec = Fill(dtype, *FORMS[form], value=POINTER if by_pointer else None, regions=regions)
    offer = choose(catalog(), spec, None if template and "/" in template else device.target, template, {})
    settings = offer.template.target.settings.live
    if offer.template.meta.kind != "function" or not settings.compile:
        raise FillError(f"{offer.template.name} cannot be called on a live array.")
    if (memory := settings.memory) != device.target:
        raise FillError(
            f"{offer.template.name} fills {memory} memory, and this array is in {device.target} memory."
        )
    if device.threaded:
        offer = ask_with_defaults(offer.template, spec, {}, settings.threaded_options)
    return _load(offer, device.architecture, takes_ndarrays=device.ndarrays and form == "any" and not boxed)


@functools.cache
def catalog() -> Catalog:
    return Catalog()


def _load(offer: Offer, architecture: str, takes_ndarrays: bool) -> Kernel:
    target = offer.template.target
    settings = target.settings.live
    command = tuple(word.replace("{architecture}", architecture) for word in settings.compile)
    build = Build(
        target=target,
        name="live",
        compile=command,
        environment=settings.environment,
        install=settings.install,
    )
    variables = {
        **target_variables(target),
        "source": Unit([offer]).source(linkage="static"),
        "fill": fill_variables(offer.spec, offer.template, offer.options),
        "is_host_memory": settings.memory == "cpu",
        "takes_ndarrays": takes_ndarrays,
    }
    path = cache.library(
        build, target.sandbox.render(target.file_or("_live.j2", "_harness/live.j2"), variables)
    )
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise FillError(f"cannot load the compiled fill: {error}") from None
    library.fill_live.restype = ctypes.c_char_p
    return library
