"""The `pure` expansion: a nested SDFG around the fill's map, with the copies and barriers that it needs."""

import dace
from dace import Memlet, ScheduleType, StorageType
from dace.subsets import Range

from fillgen.dace import claims, code, maps
from fillgen.dace.site import Site


def expand(site: Site) -> dace.SDFG:
    sdfg = dace.SDFG("fill_pure")
    shape, strides = site.view
    in_sizes = {str(symbol) for size in (*shape, *strides) for symbol in size.free_symbols}
    in_value = {str(symbol) for symbol in getattr(site.expression, "free_symbols", ())}
    for name, dtype in site.state.symbols_defined_at(site.node).items():
        if name in in_sizes | in_value:
            # Sizes are signed, because an empty range may go below zero.
            sdfg.add_symbol(name, dace.int64 if name in in_sizes else dtype)
    array, storage = code.OUT + "_array", site.array.storage
    sdfg.add_array(array, shape or [1], site.array.dtype, storage, strides=strides or [1])

    state, whole = sdfg.add_state("fill"), sdfg.make_array_memlet(array)
    source, value = _read_value(site, sdfg, state) if site.source else (None, None)
    entry, _, exit_ = maps.add_store_map(site, state, whole, value, _schedule(site), claims.PURE_LABEL)
    state.add_edge(exit_, "OUT_array", state.add_write(array), None, whole)
    if source:
        state.add_edge(source, None, entry, "IN_value", value)
    if storage == StorageType.GPU_Shared and site.whole_block_arrives:
        # Every thread writes every element, so none may use the array until all are done.
        for fence in (sdfg.add_state_before(state, is_start_block=True), sdfg.add_state_after(state)):
            fence.add_tasklet("barrier", {}, {}, code.frame("barrier"), dace.Language.CPP, side_effects=True)
    site.rename_connectors(array, code.VALUE + "_array")
    return sdfg


def _schedule(site: Site) -> ScheduleType:
    if site.in_kernel:
        return ScheduleType.Sequential
    if site.on_gpu:
        return ScheduleType.GPU_Device
    serial = site.array.storage == StorageType.Register or not site.view[0] or site.in_parallel_map
    return ScheduleType.Sequential if serial else ScheduleType.CPU_Multicore


def _read_value(site: Site, sdfg: dace.SDFG, state: dace.SDFGState) -> tuple[dace.nodes.AccessNode, Memlet]:
    assert site.source
    name, _ = sdfg.add_array(code.VALUE + "_array", [1], site.source.dtype, site.source.storage)
    value = state.add_read(name)
    if not site.in_kernel and site.value_on_gpu != site.on_gpu:
        # Through a host scalar, which a kernel gets as an argument and a device value can be copied to.
        name, _ = sdfg.add_scalar(
            code.VALUE + "_copy", site.source.dtype, StorageType.Register, transient=True
        )
        state.add_nedge(value, value := state.add_access(name), Memlet(data=name, subset=Range([(0, 0, 1)])))
    return value, Memlet(data=name, subset=Range([(0, 0, 1)]))
