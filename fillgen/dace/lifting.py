"""Turns maps that only store known values into FillNodes, for users who want to see or to configure them."""

from typing import Any

import dace
from dace import ScheduleType, nodes
from dace.sdfg.scope import is_devicelevel_gpu
from dace.sdfg.utils import node_path_graph
from dace.transformation import PatternNode, SingleStateTransformation, explicit_cf_compatible

from fillgen.dace import claims
from fillgen.dace.fill_maps import FillMap, fill_map_at
from fillgen.dace.node import FillNode
from fillgen.dace.stored_values import stored_value

_ON_HOST = {ScheduleType.Default, ScheduleType.Sequential, ScheduleType.CPU_Multicore}


def lift_fills(sdfg: dace.SDFG) -> int:
    """Makes FillNodes of each map that only stores known values into boxes. Returns how many maps."""
    count = 0
    for node, state in list(sdfg.all_nodes_recursive()):
        if isinstance(node, nodes.Tasklet) and node in state.nodes() and (fill := _liftable(state, node)):
            lift(fill)
            count += 1
    return count


@explicit_cf_compatible
class LiftFill(SingleStateTransformation):
    """Replaces a map that only stores known values into boxes with FillNodes."""

    entry = PatternNode(nodes.MapEntry)
    tasklet = PatternNode(nodes.Tasklet)
    exit = PatternNode(nodes.MapExit)

    @classmethod
    def expressions(cls) -> list[Any]:
        return [node_path_graph(cls.entry, cls.tasklet, cls.exit)]

    def can_be_applied(
        self, graph: dace.SDFGState, expr_index: int, sdfg: dace.SDFG, permissive: bool = False
    ) -> bool:
        stands_for_a_node = self.tasklet.label.startswith(f"{claims.AUTOMATIC_LABEL}_")
        return not stands_for_a_node and _liftable(graph, self.tasklet) is not None

    def apply(self, graph: dace.SDFGState, sdfg: dace.SDFG) -> None:
        if fill := _liftable(graph, self.tasklet):
            lift(fill)


def known_values(fill: FillMap) -> list[Any] | None:
    """The value of each store, if nodes can say them all."""
    values = [stored_value(fill.state, store.edge) for store in fill.stores]
    return values if all(value is not None for value in values) and fill.can_take(values) else None


def lift(fill: FillMap) -> list[FillNode]:
    fill_nodes = [FillNode(fill.entry.label) for _ in fill.stores]
    fill.replace_with(fill_nodes, known_values(fill) or [])
    return fill_nodes


def _liftable(state: dace.SDFGState, tasklet: nodes.Tasklet) -> FillMap | None:
    """The outermost map around the tasklet that nodes can replace."""
    found, entry = None, tasklet
    while entry := state.entry_node(entry):
        if (fill := fill_map_at(state, entry)) and _has_no_thread_roles(fill) and known_values(fill):
            found = fill
    return found


def _has_no_thread_roles(fill: FillMap) -> bool:
    """Inside a kernel, or as a kernel on other memory, a map also says which threads write."""
    if fill.entry.schedule == ScheduleType.GPU_Device:
        fits = all(store.array.storage == dace.StorageType.GPU_Global for store in fill.stores)
    else:
        fits = all(entry.schedule in _ON_HOST for entry in fill.entries)
    return fits and not is_devicelevel_gpu(fill.state.sdfg, fill.state, fill.entry)
