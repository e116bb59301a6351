"""Shows DaCe's passes a map wherever a fill node stands.

DaCe's passes treat a library node differently from the map that its own front end makes: they fuse less,
and some of them go wrong. So while a pass runs, each fill node is replaced by its map. Afterwards the node
comes back, unless the pass has turned the map into something else. A node with a template of the user's
choice must not be fused away, so it stays in place unless the pass would go wrong on it.
"""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dace
from dace import nodes
from dace.transformation import pass_pipeline
from dace.transformation.auto import auto_optimize
from dace.transformation.passes import pattern_matching

from fillgen.dace import claims, fill_maps, maps
from fillgen.dace.site import Site
from fillgen.dace.stored_values import Read, stored_value
from fillgen.errors import FillError

_numbers = itertools.count()


@functools.cache
def wrap_passes() -> None:
    """Wraps DaCe's passes for the rest of the process, since a node can outlive any `with` block.

    The wrappers do nothing to an SDFG that has no fill node.
    """
    wrappers: list[tuple[Any, str, Callable[..., Any]]] = [
        (dace.SDFG, "simplify", _around_method),
        (dace.SDFG, "apply_gpu_transformations", _around_method),
        (pass_pipeline.Pipeline, "apply_pass", _around_pass),
        (pattern_matching.PatternMatchAndApply, "apply_pass", _around_pass),
        (pattern_matching.PatternMatchAndApplyRepeated, "apply_pass", _around_pass),
        (pattern_matching.PatternApplyOnceEverywhere, "apply_pass", _around_pass),
        (auto_optimize, "greedy_fuse", _around_fusion),
        (auto_optimize, "set_fast_implementations", _around_library_choice),
    ]
    missing = [f"{owner.__name__}.{name}" for owner, name, _ in wrappers if not hasattr(owner, name)]
    if not hasattr(dace.SDFGState(), "_nodes"):  # which order.py sorts
        missing.append("SDFGState._nodes")
    if missing:
        raise FillError(
            f"DaCe {dace.__version__} has no {missing[0]}, which fillgen needs. "
            "Install a release of DaCe that fillgen requires, or upgrade fillgen."
        )
    for owner, name, around in wrappers:
        setattr(owner, name, _wrapped(getattr(owner, name), around))


def _wrapped(function: Callable[..., Any], around: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with around(*args, **kwargs):
            return function(*args, **kwargs)

    return wrapper


# Each of these takes the arguments of the function that it wraps, under DaCe's names for them.


def _around_method(sdfg: dace.SDFG, *_: Any, host_data: Any = None, host_maps: Any = None, **__: Any) -> Any:
    """With either of these two arguments, `apply_gpu_transformations` fails on any library node."""
    return _fills_as_maps(sdfg, even_named=bool(host_data or host_maps))


def _around_pass(self: pass_pipeline.Pass, sdfg: dace.SDFG, *_: Any, **__: Any) -> Any:
    return _fills_as_maps(None if _only_reads(self) else sdfg)


def _only_reads(pass_: pass_pipeline.Pass) -> bool:
    """An analysis sees the nodes, because its caller will look at the graph that has them."""
    try:
        return isinstance(pass_, pass_pipeline.Pipeline) and not pass_.modifies()
    except NotImplementedError:  # some of DaCe's analyses do not say
        return True


def _around_fusion(graph_or_subgraph: Any, *_: Any, **__: Any) -> Any:
    return _fills_as_maps(graph_or_subgraph)


@contextmanager
def _around_library_choice(sdfg: dace.SDFG, *_: Any, **__: Any) -> Iterator[None]:
    """DaCe would set each of our nodes to `pure`."""
    chosen = {node: node.implementation for node, _ in sdfg.all_nodes_recursive() if _is_set_to_ours(node)}
    yield
    for node, implementation in chosen.items():
        node.implementation = implementation


def _is_set_to_ours(node: nodes.Node) -> bool:
    if not isinstance(node, nodes.LibraryNode):
        return False
    expansion = node.implementations.get(node.implementation or node.default_implementation)
    return getattr(expansion, "__module__", "").startswith("fillgen.")


def _may_be_fused(site: Site) -> bool:
    return site.node.implementation in (None, "auto", "fillgen") and site.leaves_choice_open


def _may_be_converted(site: Site) -> bool:
    """Where a library node's result is copied to another type, DaCe may make it a view of the wrong type."""
    for edge, state in site.sdfg.root_sdfg.all_edges_recursive():
        if isinstance(edge.src, nodes.AccessNode) and isinstance(edge.dst, nodes.AccessNode):
            source, copied = edge.src.desc(state.sdfg), edge.dst.desc(state.sdfg)
            if source.dtype == site.array.dtype != copied.dtype and not edge.data.is_empty():
                return True
    return False


@dataclass(frozen=True)
class _Absent:
    """A node, and what its map looked like before the pass."""

    node: Any
    may_be_fused: bool
    parameters: list[str]
    code: str
    dtype: dace.typeclass


@contextmanager
def _fills_as_maps(sdfg: Any, even_named: bool = False) -> Iterator[None]:
    absent: dict[str, _Absent] = {}  # by the label of the map's tasklet
    if isinstance(sdfg, dace.SDFG):
        claims.remember_switch(sdfg)
        for site in _sites(sdfg):
            if site.has_map and (even_named or _may_be_fused(site) or _may_be_converted(site)):
                label, may_be_fused = f"{claims.AUTOMATIC_LABEL}_{next(_numbers)}", _may_be_fused(site)
                entry, tasklet = maps.replace_with_map(site, label)
                parameters, text = list(entry.map.params), tasklet.code.as_string
                absent[label] = _Absent(site.node, may_be_fused, parameters, text, site.array.dtype)
    old_nodes = {node for node, _ in sdfg.all_nodes_recursive()} if absent else set()
    try:
        yield
    finally:
        if absent:
            _bring_back(sdfg, absent, old_nodes)


def _sites(sdfg: dace.SDFG) -> Iterator[Site]:
    for node, state in [each for each in sdfg.all_nodes_recursive() if hasattr(each[0], "is_fill_node")]:
        try:
            yield Site(node, state)
        except FillError:
            continue  # DaCe's validation reports it


def _bring_back(sdfg: dace.SDFG, absent: dict[str, _Absent], old_nodes: set[Any]) -> None:
    returned = set()
    for tasklet, state in list(sdfg.all_nodes_recursive()):
        if not (isinstance(tasklet, nodes.Tasklet) and (before := absent.get(tasklet.label))):
            continue
        tasklet.label = claims.PURE_LABEL if before.node.implementation == "pure" else claims.AUTOMATIC_LABEL
        fill = fill_maps.fill_map_at(state, state.entry_node(tasklet))
        if not fill or not _is_still_the_nodes_map(fill, before, old_nodes):
            continue
        # The node's own value is exact even where no tasklet can be read back, as for a NaN's payload.
        keeps_value = tasklet.code.as_string == before.code and fill.stores[0].array.dtype == before.dtype
        value = _value_now(fill, tasklet, keeps_value)
        if (keeps_value or value is not None) and fill.can_take([value]):
            # A pass that unrolls or splits a loop makes several maps of one.
            fill.replace_with(
                [copy.deepcopy(before.node) if before.node in returned else before.node], [value]
            )
            returned.add(before.node)


def _is_still_the_nodes_map(fill: fill_maps.FillMap, before: _Absent, old_nodes: set[Any]) -> bool:
    outer = fill.state.entry_node(fill.entry)
    # Within a new map, such as one over tiles, it may be part of a larger fill that is claimed whole.
    if before.may_be_fused and outer is not None and outer not in old_nodes:
        return False
    is_alone = len(fill.body) == len(fill.stores) == 1
    return is_alone and fill.is_untuned and fill.entry.map.params == before.parameters


def _value_now(fill: fill_maps.FillMap, tasklet: nodes.Tasklet, keeps_value: bool) -> Any:
    if not keeps_value:
        return stored_value(fill.state, fill.stores[0].edge)
    return next((Read(edge) for edge in fill.state.in_edges(tasklet) if edge.dst_conn), None)
