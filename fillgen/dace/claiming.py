"""Replaces the maps that only fill with calls of templates, as the last step before DaCe writes code.

By then library nodes are expanded and every schedule and storage is settled, and the graph is DaCe's own
copy. So the initial fills of reductions and products are found too, and no pass ever meets a call.
"""

from collections.abc import Iterator

import dace
import sympy
from dace import Memlet, ScheduleType, StorageType, nodes, registry
from dace.codegen.target import TargetCodeGenerator

from fillgen.dace import claims, expansions, lifting, templated
from fillgen.dace.constants import carrier_of
from fillgen.dace.fill_maps import FillMap, Store, fill_map_at
from fillgen.dace.node import FillNode
from fillgen.dace.site import Site
from fillgen.dace.stored_values import Read
from fillgen.spec.fill import MAX_RANK

# Up to this known size, a loop that the compiler can see through is as fast as a call, and adds no helpers.
SMALL_BYTES = 4096

# A thread-local array is missing here because each thread of a map writes to its own copy.
_STORAGE_FOR = {
    ScheduleType.CPU_Multicore: {StorageType.CPU_Heap, StorageType.CPU_Pinned},
    ScheduleType.GPU_Device: {StorageType.GPU_Global},
}
_SCHEDULES_WITHIN = {
    ScheduleType.CPU_Multicore: {ScheduleType.CPU_Multicore, ScheduleType.Sequential},
    ScheduleType.GPU_Device: {ScheduleType.GPU_Device, ScheduleType.GPU_ThreadBlock, ScheduleType.Sequential},
}


@registry.autoregister_params(name="fillgen")
class FillClaimer(TargetCodeGenerator):
    """DaCe constructs every registered code generator just before it asks which ones a program needs.

    This one does its work then, and generates nothing itself.
    """

    target_name = "fillgen"

    def __init__(self, _frame: object, sdfg: dace.SDFG) -> None:
        sites = list(_claim_in(sdfg, all_maps=False))
        ranks = templated.common_ranks(sites)
        for site in sites:
            expansions.replace_with_best_call(site, ranks[site.array.dtype.bytes, site.on_gpu])


def _claim_in(sdfg: dace.SDFG, all_maps: bool) -> Iterator[Site]:
    for state in sdfg.states():
        yield from _claim_in_scope(state, None, all_maps or claims.covers_all_maps(sdfg))


def _claim_in_scope(state: dace.SDFGState, scope: nodes.MapEntry | None, all_maps: bool) -> Iterator[Site]:
    """Looks into no parallel map and no kernel. A fill in there is part of one thread's hot loop."""
    for node in list(state.scope_children()[scope]):
        if isinstance(node, nodes.NestedSDFG):
            yield from _claim_in(node.sdfg, all_maps)
        elif isinstance(node, nodes.MapEntry):
            fill = fill_map_at(state, node) if _may_claim(state, node, all_maps) else None
            if fill and (sites := _claim(fill)):
                yield from sites
            elif node.schedule == ScheduleType.Sequential:
                yield from _claim_in_scope(state, node, all_maps)


def _may_claim(state: dace.SDFGState, entry: nodes.MapEntry, all_maps: bool) -> bool:
    inside = state.scope_subgraph(entry).nodes()
    labels = {node.label for node in inside if isinstance(node, nodes.Tasklet)}
    if claims.PURE_LABEL in labels or claims.AUTOMATIC_LABEL in labels:
        return claims.PURE_LABEL not in labels
    # Whoever times a map, or sets its number of threads, wants that map.
    maps = [node.map for node in inside if isinstance(node, nodes.MapEntry)]
    return all_maps and not any(_is_timed(each) or each.omp_num_threads for each in maps)


def _claim(fill: FillMap) -> list[Site]:
    """If a call pays, puts FillNodes in the map's place and returns where they stand."""
    schedule = _parallel_schedule(fill)
    if schedule is None or not all(_suits_templates(store, schedule) for store in fill.stores):
        return []
    if all(map(_is_small, fill.stores)):
        if schedule == ScheduleType.CPU_Multicore:
            _reschedule(fill, ScheduleType.Sequential)  # starting threads takes far longer than these stores
        return []
    values = lifting.known_values(fill)
    if values and all(_can_pass(fill, *each) for each in zip(fill.stores, values, strict=True)):
        return [Site(node, fill.state) for node in lifting.lift(fill)]
    return _repeat_first_elements(fill, schedule) if _can_repeat_first_elements(fill) else []


def _parallel_schedule(fill: FillMap) -> ScheduleType | None:
    """None for a serial map, which is already a plain loop that the compiler vectorizes in place."""
    schedules = {entry.schedule for entry in fill.entries}
    fitting = (each for each, within in _SCHEDULES_WITHIN.items() if each in schedules <= within)
    return next(fitting, None)


def _suits_templates(store: Store, schedule: ScheduleType) -> bool:
    is_known_type = carrier_of(store.array.dtype) is not None
    return is_known_type and store.array.storage in _STORAGE_FOR[schedule] and store.box.dims() <= MAX_RANK


def _is_small(store: Store) -> bool:
    size = sympy.sympify(store.box.num_elements_exact() * store.array.dtype.bytes)
    return bool(size.is_number and size <= SMALL_BYTES)


def _is_timed(map_: nodes.Map) -> bool:
    return bool(map_.instrument != dace.InstrumentationType.No_Instrumentation)


def _can_pass(fill: FillMap, store: Store, value: object) -> bool:
    """Whether a launch can take the value: as an argument from the host, or by its address on the GPU."""
    if store.array.storage != StorageType.GPU_Global or not isinstance(value, Read):
        return True
    source = fill.state.sdfg.arrays[value.edge.data.data]
    if source.storage == StorageType.GPU_Global:
        return bool(source.dtype == store.array.dtype)
    return isinstance(source, dace.data.Scalar)


def _can_repeat_first_elements(fill: FillMap) -> bool:
    scalars = [node.desc(fill.state.sdfg) for node in fill.body if isinstance(node, nodes.AccessNode)]
    in_registers = all(scalar.storage == StorageType.Register for scalar in scalars)
    return in_registers and all(store.ascends for store in fill.stores) and not _is_timed(fill.entry.map)


def _repeat_first_elements(fill: FillMap, schedule: ScheduleType) -> list[Site]:
    """The map's own code computes the first element of each box, and a template copies it to the others.

    So any expression gives the very bits that it would have given, on the processor that it was meant for.
    """
    fill.keep_first_iteration()
    _reschedule(fill, schedule if schedule == ScheduleType.GPU_Device else ScheduleType.Sequential)
    sites = []
    for store in fill.stores:
        node = FillNode(fill.entry.label)
        node.write_to(fill.state, store.output.dst, store.output.dst_conn, store.memlet)
        fill.state.add_nedge(fill.exits[0], node, Memlet())
        for edge in fill.state.out_edges(fill.exits[0]):
            if edge.data.is_empty() and not isinstance(edge.dst, FillNode):
                fill.state.add_nedge(node, edge.dst, Memlet())
        sites.append(Site(node, fill.state, repeats_first=True))
    return sites


def _reschedule(fill: FillMap, outermost: ScheduleType) -> None:
    for entry in fill.entries:
        entry.map.schedule = outermost if entry is fill.entry else ScheduleType.Sequential
