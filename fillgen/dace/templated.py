"""A fill as a tasklet that calls a rendered template."""

import collections
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import dace
import sympy
from dace.codegen.common import get_gpu_backend

from fillgen.codegen.catalog import Target, Template
from fillgen.codegen.choice import Offer, ask, ask_with_defaults
from fillgen.codegen.renderer import Unit, digest
from fillgen.codegen.variables import fill_variables
from fillgen.dace import code
from fillgen.dace.constants import carrier_of, element_of
from fillgen.dace.site import HOST_STORAGE, Site
from fillgen.spec.fill import MAX_RANK, POINTER, Fill
from fillgen.spec.layout import Size


def backend_of(target: Target) -> str | None:
    """Which of DaCe's back ends compiles the target's code."""
    return target.settings.dace.backend


def backend_for(site: Site) -> str | None:
    if site.on_gpu or site.in_kernel:
        return str(get_gpu_backend())
    return "cpu" if site.array.storage in HOST_STORAGE else None


def offer_for(site: Site, template: Template) -> Offer:
    """The template's answer, as a refusal too if it does not fit the storage or the scope."""
    own: Mapping[str, str] = getattr(site.node, "options", {})
    if reason := _wrong_scope(site, template) or _wrong_data(site):
        return Offer(Fill(), template, {}, reason)
    defaults = dict(template.target.settings.dace.options)
    spec, _ = _spec(site)
    answers = [
        ask_with_defaults(template, spec, own, defaults | each) for each in _fragment_options(site, template)
    ]
    return min(answers, key=lambda offer: offer.rank)


def _wrong_scope(site: Site, template: Template) -> str:
    if template.meta.kind == "function" and site.in_kernel:
        return "it is called from the host, and the node is inside a GPU kernel"
    if template.meta.kind == "group" and not site.is_cooperative:
        return "it fills shared or global memory, from beside the thread-block maps of a kernel"
    if template.meta.kind == "fragment" and not (site.in_kernel and site.fragment_use):
        return "it fills TensorCore storage, inside a kernel"
    if site.array.storage == dace.StorageType.CPU_ThreadLocal and not site.in_parallel_map:
        return "each thread has its own copy of the array, and the node is outside their map"
    if (backend := backend_of(template.target)) == (needed := backend_for(site)):
        return ""
    if needed in ("cpu", None):
        return f"it is {backend} code, and the array is in {site.array.storage.name}"
    return f"it is {backend} code, and DaCe's GPU backend is {needed}"


def _wrong_data(site: Site) -> str:
    if carrier_of(site.array.dtype) is None:
        return f"templates do not know the type {site.array.dtype.ctype}"
    is_whole = site.pattern or site.repeats_first or (site.source and site.source.dtype == site.array.dtype)
    if element_of(site.array.dtype) is None and not is_whole:
        return f"the value of a {site.array.dtype.ctype} must be a constant, or of that very type"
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
    if template.meta.kind != "fragment":
        return [{}]
    layout = "row_major" if site.array.strides[-1] == 1 else "col_major"
    tiles = template.options["tile"].choices if "tile" in template.options else (None,)
    return [{"use": site.fragment_use, "layout": layout, "tile": tile} for tile in tiles]


def common_ranks(sites: Iterable[Site]) -> dict[tuple[int, bool], int]:
    """For each element size and side of the machine, the rank of a function that serves all these fills.

    It is 0 if they are all dense.
    """
    ranks: dict[tuple[int, bool], int] = collections.defaultdict(int)
    for site in sites:
        key = site.array.dtype.bytes, site.on_gpu
        ranks[key] = max(ranks[key], 0 if _is_dense(site) else len(site.view[0]))
    return ranks


def expand(site: Site, offer: Offer, rank: int | None = None) -> dace.nodes.Tasklet:
    """With a `rank` from `common_ranks`, all sizes become arguments, so that fills share their helpers."""
    spec, sizes = _spec(site)
    if rank is not None and Unit([offer]).functions[0].helpers:
        general, general_sizes = _general_spec(site, spec, rank)
        if not (answer := ask(offer.template, general, offer.options)).refusal:
            offer, sizes = answer, general_sizes
    offer = replace(offer, spec=replace(offer.spec, name=f"dace_fill_{digest(Unit([offer]).source())}"))
    backend, from_host = backend_of(offer.template.target), offer.template.meta.kind == "function"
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
    value: dict[str, Any] = {"value": POINTER if _by_pointer(site) or site.repeats_first else None}
    if site.pattern:
        value = {"bits": int.from_bytes(site.pattern, "little")}
    extents = [size(sympy.Max(extent, 0) if extent.is_Integer else extent) for extent in shape]
    spec = Fill(
        str(carrier_of(site.array.dtype)),
        extents,
        None if _is_dense(site) else list(map(size, strides)),
        **value,
    )
    return spec, {name: expression for expression, name in names.items()}


def _general_spec(site: Site, spec: Fill, rank: int) -> tuple[Fill, dict[str, sympy.Expr]]:
    shape, strides = site.view
    if rank == 0 or _is_dense(site):
        shape, strides = [math.prod(map(_at_least_zero, shape), start=sympy.S.One)], [sympy.S.One]
    padding = max(rank - len(shape), 0)
    extents = {f"n{axis}": size for axis, size in enumerate([sympy.S.One] * padding + shape)}
    steps = {f"s{axis}": size for axis, size in enumerate([sympy.S.Zero] * padding + strides) if rank}
    return replace(spec, shape=tuple(extents), strides=tuple(steps) or None), extents | steps


def _at_least_zero(extent: sympy.Expr) -> sympy.Expr:
    """Two empty ranges must not multiply to a positive count. SymPy's own `Max` refuses the casts to come."""
    return sympy.Max(extent, 0) if extent.is_Integer else sympy.Function("Max")(extent, 0)


def _is_dense(site: Site) -> bool:
    shape, strides = site.view
    return all(stride == math.prod(shape[axis + 1 :]) for axis, stride in enumerate(strides))
