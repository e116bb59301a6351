"""Turns maps that only store one value into FillNodes."""

import ast
import copy
from typing import Any

import dace
import numpy
import sympy
from dace import Memlet, ScheduleType, nodes
from dace.sdfg.scope import is_devicelevel_gpu
from dace.sdfg.utils import node_path_graph
from dace.subsets import Range
from dace.transformation import PatternNode, SingleStateTransformation, explicit_cf_compatible

from fillgen.dace.constants import element_of
from fillgen.dace.node import FillNode
from fillgen.elements import ELEMENTS, numpy_type

_LIFTABLE = (
    ScheduleType.Default,
    ScheduleType.Sequential,
    ScheduleType.CPU_Multicore,
    ScheduleType.GPU_Device,
)
_ARITHMETIC = (ast.Name, ast.Load, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.USub)


def lift_fills(sdfg: dace.SDFG) -> int:
    """Makes a FillNode of each map that only stores one value into a box. Returns how many."""
    return int(sdfg.apply_transformations_repeated(LiftFill, validate=False))


@explicit_cf_compatible
class LiftFill(SingleStateTransformation):
    """Replaces a map that only stores one value into a box with a FillNode."""

    entry = PatternNode(nodes.MapEntry)
    tasklet = PatternNode(nodes.Tasklet)
    exit = PatternNode(nodes.MapExit)

    @classmethod
    def expressions(cls) -> list[Any]:
        return [node_path_graph(cls.entry, cls.tasklet, cls.exit)]

    def can_be_applied(
        self, graph: dace.SDFGState, expr_index: int, sdfg: dace.SDFG, permissive: bool = False
    ) -> bool:
        entry, tasklet = self.entry, self.tasklet
        if set(graph.scope_children()[entry]) != {tasklet, self.exit} or tasklet.has_side_effects(sdfg):
            return False
        if graph.out_degree(tasklet) != 1 or graph.out_degree(self.exit) != 1:
            return False
        store = graph.out_edges(tasklet)[0].data
        if (
            store.is_empty()
            or store.wcr is not None
            or store.dynamic
            or dace.sdfg.has_dynamic_map_inputs(graph, entry)
        ):
            return False
        array = sdfg.arrays[store.data]
        if not isinstance(array, dace.data.Array) or element_of(array.dtype) is None:
            return False
        # Inside a kernel, or as a kernel on other memory, a map also says which threads write.
        as_kernel = entry.schedule == ScheduleType.GPU_Device
        if entry.schedule not in _LIFTABLE or is_devicelevel_gpu(sdfg, graph, entry):
            return False
        if as_kernel and array.storage != dace.StorageType.GPU_Global:
            return False
        return _box(entry.map, store.subset) is not None and self._value(graph, array.dtype) is not None

    def apply(self, graph: dace.SDFGState, sdfg: dace.SDFG) -> None:
        entry, tasklet, exit_ = self.entry, self.tasklet, self.exit
        store, output = graph.out_edges(tasklet)[0].data, graph.out_edges(exit_)[0]
        value = self._value(graph, sdfg.arrays[store.data].dtype)
        node = FillNode(entry.label, 0 if isinstance(value, Memlet) else value, schedule=entry.schedule)
        node.instrument = entry.map.instrument
        graph.add_edge(
            node,
            "out",
            output.dst,
            output.dst_conn,
            Memlet(data=store.data, subset=_box(entry.map, store.subset)),
        )
        for edge in graph.in_edges(entry):
            if edge.data.is_empty():
                graph.add_nedge(edge.src, node, Memlet())
            else:
                node.add_in_connector("value")
                graph.add_edge(edge.src, edge.src_conn, node, "value", copy.deepcopy(value))
        graph.remove_nodes_from([entry, tasklet, exit_])

    def _value(self, graph: dace.SDFGState, dtype: dace.typeclass) -> Any:
        """What the tasklet stores, as a number, an expression or the memlet that it reads; else None."""
        tasklet, indices = self.tasklet, set(self.entry.map.params)
        match tasklet.code.code if tasklet.language == dace.Language.Python else None:
            case [ast.Assign(targets=[ast.Name(id=target)], value=stored)] if (
                target in tasklet.out_connectors
            ):
                pass
            case _:
                return None
        if tasklet.out_connectors[target].type is not None and tasklet.out_connectors[target] != dtype:
            return None
        match [edge for edge in graph.in_edges(tasklet) if not edge.data.is_empty()]:
            case []:
                number = _constant(stored, dtype)
                return (
                    number
                    if number is not None
                    else _symbolic(stored, graph.symbols_defined_at(self.entry), indices)
                )
            case [edge] if isinstance(stored, ast.Name) and stored.id == edge.dst_conn:
                read, source = edge.data, graph.sdfg.arrays[edge.data.data]
                plain = isinstance(source, dace.data.Array | dace.data.Scalar) and element_of(source.dtype)
                fixed = read.subset.num_elements_exact() == 1 and not indices & read.subset.free_symbols
                return read if plain and fixed and not read.dynamic else None
        return None


def _box(map_: nodes.Map, element: Range) -> Range | None:
    """All that `element` covers as the map runs, if that is a box."""
    ranges = dict(zip(map_.params, map_.range, strict=True))
    if map_.range.free_symbols & ranges.keys() or element.num_elements_exact() != 1:
        return None
    if any(isinstance(bound, dace.symbolic.SymExpr) for each in ranges.values() for bound in each):
        return None
    box, unused = [], set(ranges)
    for index, _, _ in element:
        match [symbol for symbol in index.free_symbols if symbol.name in ranges]:
            case []:
                box.append((index, index, 1))
            case [symbol] if symbol.name in unused and (slope := index.diff(symbol)).is_Integer and slope:
                unused.remove(symbol.name)
                begin, end, step = ranges[symbol.name]
                # DaCe's subsets count right only upwards, or downwards by 1.
                if not index.is_polynomial(symbol) or (step * slope).is_negative or step.is_negative:
                    return None
                box.append((index.subs(symbol, begin), index.subs(symbol, end), step * slope))
            case _:
                return None
    # An index that the store ignores still decides whether it happens at all.
    sizes = dict(zip(map_.params, map_.range.size_exact(), strict=True))
    return Range(box) if all(sizes[name].is_Integer and sizes[name] > 0 for name in unused) else None


def _constant(stored: ast.expr, dtype: dace.typeclass) -> Any:
    """A literal, perhaps within one of DaCe's casts, converted as C++ would convert it."""
    match stored:
        case ast.Call(func=ast.Attribute(value=ast.Name(id="dace"), attr=name), args=[inner]) if (
            name in ELEMENTS
        ):
            number = _constant(inner, getattr(dace, name))
        case ast.Name(id="inf") | ast.UnaryOp(op=ast.USub(), operand=ast.Name(id="inf")):
            number = float(ast.unparse(stored))
        case _:
            try:
                number = ast.literal_eval(stored)
            except ValueError:
                return None
    element = element_of(dtype)
    if element is None or not isinstance(number, int | float | complex | numpy.generic):
        return None
    if numpy.iscomplexobj(number) and element.kind != "complex":
        return None
    try:
        # Where C++ leaves the result undefined, such as NaN as an integer, the map stays.
        with numpy.errstate(all="raise"):
            return numpy.array(number, numpy_type(element))[()]
    except (ArithmeticError, ValueError):
        return None


def _symbolic(stored: ast.expr, types: dict[str, dace.typeclass], indices: set[str]) -> sympy.Expr | None:
    """Only what SymPy cannot reorder into another result: a symbol, or integer arithmetic on one."""
    parts = list(ast.walk(stored))
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    integers = all(type(part.value) is int for part in parts if isinstance(part, ast.Constant))
    if (
        len(names) != 1
        or names[0] in indices
        or not integers
        or not all(isinstance(p, _ARITHMETIC) for p in parts)
    ):
        return None
    if names[0] not in types or not (
        isinstance(stored, ast.Name) or types[names[0]].as_numpy_dtype().kind == "i"
    ):
        return None
    expression = dace.symbolic.pystr_to_symbolic(ast.unparse(stored))
    return expression if expression.free_symbols else None
