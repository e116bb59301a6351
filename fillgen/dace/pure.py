"""A fill from SDFG components alone: a map around a tasklet that stores one element."""

import copy
import itertools
import math
from collections.abc import Iterator

import dace
from dace import Memlet, ScheduleType, StorageType
from dace.subsets import Range

from fillgen.dace import code
from fillgen.dace.constants import element_of
from fillgen.dace.site import Site
from fillgen.values import decode


def expand(site: Site) -> dace.SDFG:
    sdfg = dace.SDFG("fill_pure")
    shape, strides = site.view
    in_sizes = {str(symbol) for size in (*shape, *strides) for symbol in size.free_symbols}
    in_value = {str(symbol) for symbol in getattr(site.expression, "free_symbols", ())}
    for name, dtype in site.state.symbols_defined_at(site.node).items():
        if name in in_sizes | in_value:
            sdfg.add_symbol(
                name, dace.int64 if name in in_sizes else dtype
            )  # an empty range may go below zero
    array, storage = code.OUT + "_array", site.array.storage
    sdfg.add_array(array, shape or [1], site.array.dtype, storage, strides=strides or [1])

    state = sdfg.add_state("fill")
    value = _read_value(site, sdfg, state) if site.source else None
    add_store_map(
        site, state, state.add_write(array), Range.from_array(sdfg.arrays[array]), value, _schedule(site)
    )
    if storage == StorageType.GPU_Shared and site.whole_block_arrives:
        # Every thread writes every element, so none may use the array until all are done.
        for fence in (sdfg.add_state_before(state, is_start_block=True), sdfg.add_state_after(state)):
            fence.add_tasklet("barrier", {}, {}, code.frame("barrier"), dace.Language.CPP, side_effects=True)
    rename_connectors(site, array, code.VALUE + "_array")
    return sdfg


def rename_connectors(site: Site, out: str, value: str) -> None:
    """Gives the node the connectors of its expansion, which DaCe then moves the edges to."""
    site.node.out_connectors, site.output.src_conn = {out: None}, out
    site.node.in_connectors = {value: None} if site.input else {}
    if site.input:
        site.input.dst_conn = value


def add_store_map(
    site: Site,
    state: dace.SDFGState,
    output: dace.nodes.AccessNode,
    subset: Range,
    value: tuple[dace.nodes.AccessNode, Memlet] | None,
    schedule: ScheduleType,
) -> None:
    """Adds the map that writes `subset` of `output`."""
    taken = {*site.state.symbols_defined_at(site.node), *site.sdfg.arrays}
    names = (name for number in itertools.count() if (name := f"__fill{number}") not in taken)
    ranges = {name: Range([bounds]) for bounds, name in zip(subset, names, strict=False)}
    entry, exit_ = state.add_map("fill", ranges, schedule)

    tasklet = _store_tasklet(site, state)
    element = Memlet(
        data=output.data, subset=Range([(index, index, 1) for index in map(dace.symbol, ranges)])
    )
    state.add_edge_pair(
        exit_,
        tasklet,
        output,
        element,
        Memlet(data=output.data, subset=copy.deepcopy(subset)),
        internal_connector=code.OUT,
    )
    if value:
        state.add_edge_pair(
            entry, tasklet, value[0], value[1], copy.deepcopy(value[1]), internal_connector=code.VALUE
        )
    else:
        state.add_nedge(entry, tasklet, Memlet())


def python_value(site: Site) -> str | None:
    """The value for a Python tasklet, which DaCe can analyse and fuse; None if that might not be exact."""
    if site.source:
        return code.VALUE if site.source.dtype == site.array.dtype else None
    element = element_of(site.array.dtype)
    if site.expression is not None:
        return str(site.expression) if site.expression.is_Symbol and element and element.c_type else None
    if not (site.pattern and element and element.c_type):
        return None
    number = decode(site.pattern, element)
    negative_zero = number == 0 and any(site.pattern)
    past_literals = isinstance(number, int) and abs(number) >= 2**63
    return None if math.isnan(number) or negative_zero or past_literals else repr(number)


def _schedule(site: Site) -> ScheduleType:
    if site.in_kernel:
        return ScheduleType.Sequential
    if site.on_gpu:
        return ScheduleType.GPU_Device
    small = site.array.storage == StorageType.Register or not site.view[0]
    # Another thread would see its own copy of a thread-local array.
    serial = small or site.in_parallel_map or site.array.storage == StorageType.CPU_ThreadLocal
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


def _store_tasklet(site: Site, state: dace.SDFGState) -> dace.nodes.Tasklet:
    inputs = {code.VALUE: site.source.dtype} if site.source else {}
    if (value := python_value(site)) is not None:
        return state.add_tasklet("store", inputs, {code.OUT: None}, f"{code.OUT} = {value}")
    if pattern := site.pattern:
        width = math.gcd(len(pattern), 8)
        words = [f"0x{pattern[at : at + width][::-1].hex()}u" for at in range(0, len(pattern), width)]
        text = code.frame("store", words=words, word_bytes=width)
    else:
        given = code.VALUE if site.source else code.value_text(site.expression)
        text = code.frame("store", words=None, parts=list(_parts(site.array.dtype)), given=given)
    return state.add_tasklet(
        "store", inputs, {code.OUT: dace.pointer(site.array.dtype)}, text, dace.Language.CPP
    )


def _parts(dtype: dace.typeclass, path: str = "") -> Iterator[tuple[str, str]]:
    """Each number within an element: how to reach it, and its C++ type."""
    if isinstance(dtype, dace.vector):
        for lane in range(int(dtype.veclen)):
            yield from _parts(dtype.vtype, f"{path}[{lane}]")
    elif isinstance(dtype, dace.struct):
        for name, field in dtype.fields.items():
            yield from _parts(field, f"{path}.{name}")
    else:
        yield path, dtype.ctype
