"""The map that stands for a fill node: a tasklet that stores one element, as DaCe's front end writes it."""

import copy
import itertools
import math
from collections.abc import Iterator
from typing import Any

import dace
import sympy
from dace import Memlet, ScheduleType, StorageType, nodes
from dace.subsets import Range

from fillgen.dace import code
from fillgen.dace.constants import element_of
from fillgen.dace.order import in_place_of
from fillgen.dace.site import Site
from fillgen.spec.elements import Element
from fillgen.spec.values import decode, encode


def replace_with_map(site: Site, label: str) -> tuple[nodes.MapEntry, nodes.Tasklet]:
    """Puts the map in the node's place. `label` is for its tasklet."""
    state, node, output = site.state, site.node, site.output
    # The threads of a kernel cannot share the work on registers, since each has its own.
    in_registers = site.array.storage == StorageType.Register and site.in_kernel
    schedule = ScheduleType.Sequential if in_registers else node.schedule
    value = site.input.data if site.input else None
    with in_place_of(state, node):
        entry, tasklet, exit_ = add_store_map(site, state, output.data, value, schedule, label)
        entry.map.instrument = node.instrument
        for edge in state.in_edges(node):
            connector = "IN_value" if edge is site.input else None
            state.add_edge(edge.src, edge.src_conn, entry, connector, edge.data)
        for edge in state.out_edges(node):
            state.add_edge(exit_, "OUT_array" if edge is output else None, edge.dst, edge.dst_conn, edge.data)
        state.remove_node(node)
    return entry, tasklet


def add_store_map(
    site: Site, state: dace.SDFGState, box: Memlet, value: Memlet | None, schedule: ScheduleType, label: str
) -> tuple[nodes.MapEntry, nodes.Tasklet, nodes.MapExit]:
    """Adds the map that writes `box`. The caller connects `OUT_array`, and `IN_value` for a value."""
    ranges, element = _iteration(site, box.subset, state.sdfg.arrays[box.data])
    entry, exit_ = state.add_map(f"{site.node.label}_map", ranges, schedule, debuginfo=site.node.debuginfo)
    tasklet = _store_tasklet(site, state, label)
    exit_.add_scope_connectors("array")
    state.add_edge(tasklet, code.OUT, exit_, "IN_array", Memlet(data=box.data, subset=element))
    if value:
        entry.add_scope_connectors("value")
        read = Memlet(data=value.data, subset=copy.deepcopy(value.subset))
        state.add_edge(entry, "OUT_value", tasklet, code.VALUE, read)
    else:
        state.add_nedge(entry, tasklet, Memlet())
    return entry, tasklet, exit_


def _iteration(site: Site, box: Range, array: dace.data.Data) -> tuple[dict[str, Range], Range]:
    """The map's ranges, and the element that an iteration writes.

    As in the front end's maps, ranges start at 0, and an axis of which a slice picks one place has no range.
    Only maps with equal ranges are fused.
    """
    taken = {*site.state.symbols_defined_at(site.node), *site.sdfg.arrays}
    names = (name for number in itertools.count() if (name := f"__i{number}") not in taken)
    keeps_all_axes = box == Range.from_array(array) or all(begin == end for begin, end, _ in box)
    ranges, indices = {}, []
    for begin, end, step in box:
        if begin == end and not keeps_all_axes:
            indices.append(begin)
            continue
        name, offset = next(names), begin if step == 1 else 0
        ranges[name] = Range([(begin - offset, end - offset, step)])
        indices.append(dace.symbolic.pystr_to_symbolic(name) + offset)
    return ranges, Range([(index, index, 1) for index in indices])


def _store_tasklet(site: Site, state: dace.SDFGState, label: str) -> nodes.Tasklet:
    """The output has no type, so that the value is converted if a pass sends it to an array of another."""
    inputs, outputs = {code.VALUE: None} if site.source else {}, {code.OUT: None}
    if (value := _python_value(site)) is not None:
        return state.add_tasklet(label, inputs, outputs, f"{code.OUT} = {value}")
    variables: dict[str, Any] = {"type": site.array.dtype.ctype, "words": None}
    if pattern := site.pattern:
        width = math.gcd(len(pattern), 8)
        words = [f"0x{pattern[at : at + width][::-1].hex()}u" for at in range(0, len(pattern), width)]
        variables |= {"words": words, "word_bytes": width}
    else:
        given = code.VALUE if site.source else code.value_text(site.expression)
        variables |= {"parts": list(_parts(site.array.dtype)), "given": given}
    return state.add_tasklet(label, inputs, outputs, code.frame("store", **variables), dace.Language.CPP)


def _python_value(site: Site) -> str | None:
    """The value for a Python tasklet, which DaCe can analyse. None if Python cannot say it exactly."""
    dtype = site.array.dtype
    if site.source and site.source.dtype == dtype:
        return code.VALUE
    if (element := element_of(dtype)) is None:
        return None
    if site.pattern:
        return _literal(site.pattern, element)
    if element.c_type and (site.source or isinstance(site.expression, sympy.Symbol)):
        return f"dace.{'bool_' if element.kind == 'bool' else element.name}({site.expression or code.VALUE})"
    return None


def _literal(pattern: bytes, element: Element) -> str | None:
    number = decode(pattern, element)
    parts = [number.real, number.imag] if element.kind == "complex" else [number]
    # DaCe compiles with -fno-signed-zeros, and -2**63 is no literal in C++.
    if number == -(2**63) or any(part == 0 and math.copysign(1, part) < 0 for part in parts):
        return None
    if any(map(math.isnan, parts)) and not (element.c_type and pattern == encode("nan", element)):
        return None
    if element.c_type:
        return repr(number)
    if element.kind == "complex":
        return f"dace.{element.name}({number.real!r}, {number.imag!r})"
    # A GPU's conversion to 8 bits turns infinity into the largest number.
    return (
        f"dace.{element.name}(dace.float32({number!r}))"
        if element.size > 1 or math.isfinite(number)
        else None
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
