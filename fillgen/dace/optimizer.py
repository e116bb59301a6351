"""Steps of `auto_optimize`, wrapped so that fills neither block its fusions nor lose their expansion."""

import copy
from typing import Any

import dace
from dace import nodes
from dace.transformation.auto import auto_optimize

from fillgen.dace import pure
from fillgen.dace.expansions import AUTOMATIC, is_ours
from fillgen.dace.lifting import lift_fills
from fillgen.dace.node import FillNode
from fillgen.dace.site import Site

_dace_fuse = auto_optimize.greedy_fuse
_dace_find = auto_optimize.find_fast_library
_dace_set = auto_optimize.set_fast_implementations


def greedy_fuse(graph_or_subgraph: Any, *args: Any, **kwargs: Any) -> None:
    """A fill that a map reads is fastest fused into that map, which only a map can be."""
    if isinstance(graph_or_subgraph, dace.SDFG):
        graph_or_subgraph.simplify()  # brings fills into the states of their readers
        for node, state in list(graph_or_subgraph.all_nodes_recursive()):
            if isinstance(node, FillNode) and _may_fuse(site := Site(node, state)):
                _replace_with_map(site)
    _dace_fuse(graph_or_subgraph, *args, **kwargs)


def find_fast_library(device: dace.DeviceType) -> list[str]:
    return [AUTOMATIC, *_dace_find(device)]


def set_fast_implementations(sdfg: dace.SDFG, *args: Any, **kwargs: Any) -> None:
    """Fusion is over, so the maps that still only fill become nodes (again)."""
    lift_fills(sdfg)
    chosen = {node: node.implementation for node, _ in sdfg.all_nodes_recursive() if is_ours(node)}
    _dace_set(sdfg, *args, **kwargs)
    for node, implementation in chosen.items():
        node.implementation = implementation


def _may_fuse(site: Site) -> bool:
    node, state, array = site.node, site.state, site.output.dst
    if (
        node.implementation not in (None, "auto", AUTOMATIC)
        or node.options
        or pure.python_value(site) is None
    ):
        return False
    if state.entry_node(node) or site.in_kernel or state.degree(node) != 1 + bool(site.input):
        return False
    if site.source and site.value_on_gpu != site.on_gpu and not isinstance(site.source, dace.data.Scalar):
        return False
    subset = site.output.data.subset
    as_range = all(tile == 1 for tile in subset.tile_sizes) and not any(
        step.is_negative for *_, step in subset
    )
    read_by_map = any(
        isinstance(edge.dst, nodes.MapEntry) and edge.dst_conn for edge in state.out_edges(array)
    )
    return as_range and isinstance(array, nodes.AccessNode) and read_by_map


def _replace_with_map(site: Site) -> None:
    value = (site.input.src, copy.deepcopy(site.input.data)) if site.input else None
    pure.add_store_map(site, site.state, site.output.dst, site.output.data.subset, value, site.node.schedule)
    site.state.remove_node(site.node)
