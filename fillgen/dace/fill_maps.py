"""Recognises maps that only fill: every iteration stores the same values, and together they cover boxes."""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dace
import sympy
from dace import Memlet, data, nodes
from dace.sdfg.utils import get_last_view_node
from dace.subsets import Range
from dace.symbolic import SymExpr

from fillgen.dace.order import in_place_of
from fillgen.dace.stored_values import Read, is_repeatable

_Bounds = tuple[sympy.Expr, sympy.Expr, sympy.Expr]  # the first index, the last, and the step
_ROUNDINGS = (sympy.floor, sympy.ceiling)
_ORDINARY_SETTINGS = {"label", "params", "range", "schedule", "debuginfo", "instrument", "is_collapsed"}


@dataclass(frozen=True)
class Store:
    """What a map writes to one array."""

    edge: Any  # from the node that makes the value
    output: Any  # the same memlet path, where it leaves the outermost map
    array: data.Data
    box: Range
    ascends: bool  # whether the first iteration writes the first element of the box

    @property
    def memlet(self) -> Memlet:
        return Memlet(data=self.edge.data.data, subset=copy.deepcopy(self.box))


@dataclass(frozen=True)
class FillMap:
    state: dace.SDFGState
    entries: list[nodes.MapEntry]  # the outermost first
    body: list[nodes.Node]  # tasklets, and the scalars between them
    exits: list[nodes.MapExit]
    stores: list[Store]

    @property
    def entry(self) -> nodes.MapEntry:
        return self.entries[0]

    @property
    def is_untuned(self) -> bool:
        """Whether it is one map, with no setting that a node would lose, such as a block size."""
        map_, plain = self.entry.map, nodes.Map("plain", [], Range([]))
        settings = (setting.attr_name for setting, _ in map_.properties())
        same = (
            getattr(map_, name) == getattr(plain, name) for name in settings if name not in _ORDINARY_SETTINGS
        )
        return len(self.entries) == 1 and all(same)

    def can_take(self, values: Sequence[Any]) -> bool:
        """Whether nodes with these values, one for each store, would use all that flows into the map."""
        used = [self._outer_edge(value) for value in values if isinstance(value, Read)]
        unused = [edge for edge in self.state.in_edges(self.entry) if edge not in used]
        return None not in used and all(edge.data.is_empty() for edge in unused)

    def replace_with(self, fill_nodes: Sequence[Any], values: Sequence[Any]) -> None:
        """Puts one FillNode for each store in the map's place. A value of None leaves the node its own."""
        with in_place_of(self.state, self.entry):
            self._add_nodes(fill_nodes, values)
            self.state.remove_nodes_from([*self.entries, *self.body, *self.exits])

    def _add_nodes(self, fill_nodes: Sequence[Any], values: Sequence[Any]) -> None:
        state, exit_ = self.state, self.exits[0]
        for node, store, value in zip(fill_nodes, self.stores, values, strict=True):
            node.schedule, node.instrument = self.entry.schedule, self.entry.map.instrument
            node.in_connectors = {}
            node.write_to(state, store.output.dst, store.output.dst_conn, store.memlet)
            source = self._outer_edge(value) if isinstance(value, Read) else None
            if source:
                read = Memlet(data=value.edge.data.data, subset=copy.deepcopy(value.edge.data.subset))
                node.read_from(state, source.src, source.src_conn, read)
            elif value is not None:
                node.value = value
            # Edges without data keep the node in its scope, and in order with its neighbours.
            for edge in state.in_edges(self.entry):
                if edge is not source:
                    state.add_nedge(edge.src, node, Memlet())
            for edge in state.out_edges(exit_):
                if edge.data.is_empty():
                    state.add_nedge(node, edge.dst, Memlet())

    def keep_first_iteration(self) -> None:
        """Leaves the map one iteration, or none if it had none."""
        for entry in self.entries:
            # DaCe's loops test against the last index plus 1, which does not wrap for an unsigned symbol.
            axes = _exact(entry.map.range)
            entry.map.range = Range([(begin, sympy.Min(begin + 1, end + 1) - 1, 1) for begin, end, _ in axes])

    def _outer_edge(self, read: Read) -> Any:
        """None if the value is made within the map."""
        return next((edge for edge in self.state.memlet_path(read.edge) if edge.dst is self.entry), None)


def fill_map_at(state: dace.SDFGState, entry: nodes.Node | None) -> FillMap | None:
    """The map that starts at `entry`, with the maps inside it, if they only fill."""
    if not isinstance(entry, nodes.MapEntry):
        return None
    entries, body = [entry], []
    for each in entries:
        if dace.sdfg.has_dynamic_map_inputs(state, each):
            return None
        for node in state.scope_children()[each]:
            if isinstance(node, nodes.MapEntry):
                entries.append(node)
            elif isinstance(node, nodes.Tasklet) or _is_private_scalar(state, node):
                body.append(node)
            elif not isinstance(node, nodes.MapExit):
                return None
    indices = {index for each in entries for index in each.map.params}
    if not all(_is_the_same_each_time(state, node, indices) for node in body):
        return None
    leaves = [edge for node in body for edge in state.out_edges(node) if isinstance(edge.dst, nodes.MapExit)]
    stores = [_store(state, entry, edge) for edge in leaves if not edge.data.is_empty()]
    found = [store for store in stores if store]
    if not found or len(found) < len(stores) or _may_overlap(state, body, found):
        return None
    return FillMap(state, entries, body, [state.exit_node(each) for each in entries], found)


def _is_private_scalar(state: dace.SDFGState, node: nodes.Node) -> bool:
    """Whether the node only carries a value from one tasklet to the next, or to the array."""
    if not isinstance(node, nodes.AccessNode) or state.in_degree(node) != 1:
        return False
    scalar = node.desc(state.sdfg)
    if type(scalar) not in (data.Scalar, data.Array) or not scalar.transient or scalar.total_size != 1:
        return False
    uses = sum(other.data == node.data for each in state.sdfg.states() for other in each.data_nodes())
    return uses == 1 and isinstance(state.in_edges(node)[0].src, nodes.Tasklet)


def _is_the_same_each_time(state: dace.SDFGState, node: nodes.Node, indices: set[str]) -> bool:
    if any(edge.data.wcr is not None for edge in state.all_edges(node)):
        return False
    for read in (edge.data for edge in state.in_edges(node) if not edge.data.is_empty()):
        is_memory = isinstance(state.sdfg.arrays[read.data], data.Array | data.Scalar)
        if not is_memory or indices & set(map(str, read.free_symbols)):
            return False
    return not isinstance(node, nodes.Tasklet) or is_repeatable(state, node, indices)


def _store(state: dace.SDFGState, outermost: nodes.MapEntry, edge: Any) -> Store | None:
    path = state.memlet_path(edge)
    path = path[path.index(edge) :]
    output = next(each for each in path if each.src is state.exit_node(outermost))
    array = state.sdfg.arrays[edge.data.data]
    # The memlet must name the array that is written, and not the scalar that it is copied from.
    written = getattr(path[-1].dst, "data", None) == edge.data.data and path[-1].dst_conn != "set"
    if edge.data.dynamic or not written or not isinstance(array, data.Array | data.Scalar):
        return None
    ranges: dict[str, _Bounds] = {}
    for each in path[: path.index(output)]:
        if ranges.keys() & each.dst.map.params:
            return None
        ranges |= zip(each.dst.map.params, _exact(each.dst.map.range), strict=True)
    remaining, element = _without_single_indices(ranges, _exact(edge.data.subset))
    if edge.data.subset.num_elements_exact() != 1 or _has_fraction([*ranges.values(), *element]):
        return None
    box = _box(_without_tiles(remaining), [index for index, _, _ in element], set(ranges))
    return Store(edge, output, array, *box) if box else None


def _exact(range_: Range) -> list[Any]:
    """A tiled map's bounds also hold an estimate, which is of no use here."""
    return [
        tuple(sympy.sympify(each.expr if isinstance(each, SymExpr) else each) for each in axis)
        for axis in range_
    ]


def _has_fraction(axes: list[_Bounds]) -> bool:
    """C++ truncates each bound on its own, so SymPy would count such a range differently."""
    bounds = (bound for axis in axes for bound in axis)
    rounded = (
        each.replace(lambda part: isinstance(part, _ROUNDINGS), lambda _: sympy.Dummy()) for each in bounds
    )
    return any(
        part.is_Float or sympy.denom(part) != 1 for each in rounded for part in sympy.preorder_traversal(each)
    )


def _without_single_indices(
    ranges: dict[str, _Bounds], element: list[_Bounds]
) -> tuple[dict[str, _Bounds], list[_Bounds]]:
    """The front end writes `A[i, :]` as a map whose first index runs from `i` to `i`."""
    single = {name: begin for name, (begin, end, _) in ranges.items() if begin == end}

    def settled(bounds: _Bounds) -> Any:
        return tuple(
            each.xreplace({s: single[s.name] for s in each.free_symbols if s.name in single})
            for each in bounds
        )

    return {name: settled(bounds) for name, bounds in ranges.items() if name not in single}, list(
        map(settled, element)
    )


def _without_tiles(ranges: dict[str, _Bounds]) -> dict[str, _Bounds]:
    """Joins each range of tiles with the range within a tile, which ends with the tile or with the whole."""
    joined = dict(ranges)
    for name, (begin, end, step) in ranges.items():
        if step != 1 or str(begin) not in joined:
            continue
        first, last, size = joined[str(begin)]
        minimum = next(iter(end.atoms(sympy.Min)), None)
        ends = [end.subs(minimum, limit) for limit in minimum.args] if minimum else [end]
        divides_evenly = not minimum and sympy.Mod(last - first + 1, size) == 0
        expected = [begin + size - 1] if divides_evenly else [begin + size - 1, last]
        if {str(sympy.expand(each)) for each in ends} == {str(sympy.expand(each)) for each in expected}:
            del joined[str(begin)]
            joined[name] = first, last, step
    return joined


def _box(
    ranges: dict[str, _Bounds], element: list[sympy.Expr], indices: set[str]
) -> tuple[Range, bool] | None:
    """All that `element` covers as the map runs, if that is a box, and whether it starts at the corner."""
    in_bounds = {str(symbol) for bounds in ranges.values() for each in bounds for symbol in each.free_symbols}
    in_element = {str(symbol) for index in element for symbol in index.free_symbols}
    if indices & (in_bounds | (in_element - ranges.keys())):
        return None
    box, unused, ascends = [], dict(ranges), True
    for index in element:
        match [symbol for symbol in index.free_symbols if symbol.name in ranges]:
            case []:
                box.append((index, index, 1))
            case [symbol] if symbol.name in unused and index.is_polynomial(symbol):
                (begin, end, step), slope = unused.pop(symbol.name), index.diff(symbol)
                # The box runs upwards, and only a step of 1 is sure to reach the last index of a range.
                if not slope.is_Integer or slope == 0 or (slope < 0 and step != 1):
                    return None
                low, high = (
                    index.subs(symbol, each) for each in ((begin, end) if slope > 0 else (end, begin))
                )
                box.append((low, high, step * abs(slope)))
                ascends = ascends and bool(slope > 0)
            case _:
                return None
    # An index that the store ignores still decides whether it happens at all.
    runs = all((end - begin).is_Integer and end >= begin for begin, end, _ in unused.values())
    return (Range(box), ascends) if runs else None


def _may_overlap(state: dace.SDFGState, body: list[nodes.Node], stores: list[Store]) -> bool:
    """Whether the map may write an element twice with different values, or read one that it writes."""
    written = [(state.memlet_path(store.edge)[-1].dst, store.box) for store in stores]
    inputs = [edge for node in body for edge in state.in_edges(node) if isinstance(edge.src, nodes.MapEntry)]
    read = [(state.memlet_path(edge)[0].src, edge.data.subset) for edge in inputs if not edge.data.is_empty()]
    pairs = [*itertools.combinations(written, 2), *itertools.product(written, read)]
    return not all(_are_apart(state, *one, *other) for one, other in pairs)


def _are_apart(state: dace.SDFGState, one: Any, one_box: Range, other: Any, other_box: Range) -> bool:
    if not (isinstance(one, nodes.AccessNode) and isinstance(other, nodes.AccessNode)):
        return False
    if one.data == other.data:
        axes = zip(_exact(one_box), _exact(other_box), strict=True)
        gaps = (gap for first, second in axes for gap in (first[0] - second[1], second[0] - first[1]))
        return any(gap.is_Integer and gap > 0 for gap in gaps)
    owners = [
        get_last_view_node(state, node) if isinstance(node.desc(state.sdfg), data.View) else node
        for node in (one, other)
    ]
    if None in owners or owners[0].data == owners[1].data:
        return False
    arrays = [owner.desc(state.sdfg) for owner in owners]
    if any(isinstance(array, data.Reference) for array in arrays):
        return False
    return not all(getattr(array, "may_alias", False) for array in arrays)
