"""A fill as a tasklet that calls a rendered template."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import dace
import sympy
from dace.codegen.common import get_gpu_backend

from fillgen.catalog import Target, Template
from fillgen.choice import Offer, ask_with_defaults
from fillgen.dace import code
from fillgen.dace.constants import element_of
from fillgen.dace.site import HOST_STORAGE, Site
from fillgen.renderer import Unit, digest
from fillgen.spec import MAX_RANK, POINTER, Fill, Size
from fillgen.variables import fill_variables


def backend_of(target: Target) -> str | None:
    """Which of DaCe's back ends compiles the target's code."""
    backend: str | None = (target.settings.get("dace") or {}).get("backend")
    return backend


def backend_for(site: Site) -> str | None:
    if site.on_gpu or site.in_kernel:
        return str(get_gpu_backend())
    return "cpu" if site.array.storage in HOST_STORAGE else None


def offer_for(site: Site, template: Template) -> Offer:
    """The template's answer, as a refusal too if it does not fit the storage or the scope."""
    own: Mapping[str, str] = getattr(site.node, "options", {})
    if reason := _wrong_scope(site, template) or _wrong_data(site):
        return Offer(Fill(), template, {}, reason)
    defaults = template.target.settings["dace"].get("options", {})
    spec, _ = _spec(site)
    answers = [
        ask_with_defaults(template, spec, own, defaults | each) for each in _fragment_options(site, template)
    ]
    return min(answers, key=lambda offer: offer.rank)


def _wrong_scope(site: Site, template: Template) -> str:
    if template.kind == "function" and site.in_kernel:
        return "it is called from the host, and the node is inside a GPU kernel"
    if template.kind == "group" and not site.is_cooperative:
        return "it fills shared or global memory, from beside the thread-block maps of a kernel"
    if template.kind == "fragment" and not (site.in_kernel and site.fragment_use):
        return "it fills TensorCore storage, inside a kernel"
    if site.array.storage == dace.StorageType.CPU_ThreadLocal and not site.in_parallel_map:
        return "each thread has its own copy of the array, and the node is outside their map"
    if (backend := backend_of(template.target)) == (needed := backend_for(site)):
        return ""
    if needed in ("cpu", None):
        return f"it is {backend} code, and the array is in {site.array.storage.name}"
    return f"it is {backend} code, and DaCe's GPU backend is {needed}"


def _wrong_data(site: Site) -> str:
    if element_of(site.array.dtype) is None:
        return f"templates do not know the type {site.array.dtype.ctype}"
    if len(site.view[0]) > MAX_RANK:
        return f"templates serve up to {MAX_RANK} dimensions"
    if site.source and _by_pointer(site) and not (site.on_gpu and site.source.dtype == site.array.dtype):
        return "a value in GPU memory can only fill GPU memory of the same type"
    return ""


def _by_pointer(site: Site) -> bool:
    """Whether the value lies where the tasklet itself cannot read it."""
    return site.value_on_gpu and not site.in_kernel


def _fragment_options(site: Site, template: Template) -> list[dict[str, object]]:
    """The storage gives a fragment's use, and the strides its layout. Each tile is then a candidate."""
    if template.kind != "fragment":
        return [{}]
    layout = "row_major" if site.array.strides[-1] == 1 else "col_major"
    tiles = template.options["tile"].choices if "tile" in template.options else (None,)
    return [{"use": site.fragment_use, "layout": layout, "tile": tile} for tile in tiles]


def expand(site: Site, offer: Offer) -> dace.nodes.Tasklet:
    offer = replace(offer, spec=replace(offer.spec, name=f"dace_fill_{digest(Unit([offer]).source())}"))
    backend, from_host = backend_of(offer.template.target), offer.template.kind == "function"
    shared = {"fill": fill_variables(offer.spec, offer.template, offer.options), "backend": backend}

    # A tasklet's own global code always lands in the host's file, where device code cannot stand.
    root, location = site.sdfg.root_sdfg, "frame" if backend == "cpu" else "cuda"
    present = root.global_code[location].code if location in root.global_code else ""
    if offer.spec.name not in present:
        unit = Unit([offer])
        missing = [text for text in unit.prerequisites() if text not in present]
        source = "\n".join([*missing, unit.definitions(linkage="static")])
        root.append_global_code(code.frame("definition", source=source, definition=True, **shared), location)
        if from_host and backend != "cpu":
            root.append_global_code(code.frame("declaration", definition=False, **shared), "frame")

    sizes = _spec(site)[1]
    text = code.frame(
        "tasklet" if from_host else "device_tasklet",
        sizes=[code.size_text(sizes[name]) for name in offer.spec.symbols],
        given=_value_text(site),
        type=site.array.dtype.ctype,
        **shared,
    )
    inputs = {}
    if site.source:
        inputs[code.VALUE] = dace.pointer(site.source.dtype) if _by_pointer(site) else site.source.dtype
    site.rename_connectors(code.OUT, code.VALUE)
    return dace.nodes.Tasklet(
        "fill", inputs, {code.OUT: dace.pointer(site.array.dtype)}, text, dace.Language.CPP
    )


def _value_text(site: Site) -> str:
    if site.expression is not None:
        return code.value_text(site.expression)
    return code.OUT if site.repeats_first else code.VALUE


def _spec(site: Site) -> tuple[Fill, dict[str, sympy.Expr]]:
    """The site's spec, and the expression behind each of its names."""
    names: dict[sympy.Expr, str] = {}

    def size(expression: sympy.Expr) -> Size:
        return int(expression) if expression.is_Integer else names.setdefault(expression, f"size{len(names)}")

    shape, strides = site.view
    dense = all(stride == math.prod(shape[axis + 1 :]) for axis, stride in enumerate(strides))
    value: dict[str, Any] = {"value": POINTER if _by_pointer(site) or site.repeats_first else None}
    if site.pattern:
        value = {"bits": int.from_bytes(site.pattern, "little")}
    extents = [size(sympy.Max(extent, 0) if extent.is_Integer else extent) for extent in shape]
    spec = Fill(site.array.dtype, extents, None if dense else list(map(size, strides)), **value)
    return spec, {name: expression for expression, name in names.items()}
