"""Reads the tasklets of a map: whether each iteration computes the same value, and which one."""

import ast
import math
from dataclasses import dataclass
from typing import Any

import dace
import numpy
import sympy
from dace import nodes
from dace.frontend.python.astutils import rname

from fillgen.dace import claims
from fillgen.dace.constants import element_of
from fillgen.spec.elements import ELEMENTS, Element, numpy_type

# A tasklet becomes C++, where `float` and `int` have 32 bits.
_CASTS = {
    **{element.c_type: element for element in ELEMENTS.values() if element.c_type},
    **{f"dace.{name}": element for name, element in ELEMENTS.items()},
    "dace.bool_": ELEMENTS["bool"],
    "int": ELEMENTS["int32"],
}
# Names whose meaning is the same in every thread and iteration. `rand` and `threadIdx` are not among them.
_PURE_NAMES = {
    *(name for name in vars(math) if not name.startswith("_")),
    *(name.removeprefix("dace.") for name in _CASTS),
    *("abs", "Abs", "min", "Min", "max", "Max", "round", "sign", "real", "imag", "conj", "ceiling"),
    *("Mod", "py_mod", "py_floor", "int_floor", "int_ceil", "ipow", "reciprocal", "dace", "math"),
}
_ARITHMETIC = (ast.Name, ast.Load, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.USub)


@dataclass(frozen=True)
class Read:
    """The value is one element, which this edge brings to the tasklet."""

    edge: Any


def is_repeatable(state: dace.SDFGState, tasklet: nodes.Tasklet, indices: set[str]) -> bool:
    """Whether the tasklet sets all its outputs, regardless of the `indices`, and does nothing else."""
    if tasklet.language != dace.Language.Python:
        is_ours = tasklet.label.startswith((claims.AUTOMATIC_LABEL, claims.PURE_LABEL))
        return is_ours and not dace.symbolic.symbols_in_code(tasklet.code.as_string, indices)
    if (
        tasklet.has_side_effects(state.sdfg)
        or tasklet.instrument != dace.InstrumentationType.No_Instrumentation
    ):
        return False
    extra_code = (tasklet.code_global, tasklet.code_init, tasklet.code_exit)
    if tasklet.state_fields or tasklet.environments or any(each.as_string for each in extra_code):
        return False
    for edge in state.out_edges(tasklet):  # such a connector writes more than one of the array's elements
        dtype = tasklet.out_connectors.get(edge.src_conn)
        if isinstance(dtype, dace.pointer | dace.vector) and dtype != state.sdfg.arrays[edge.data.data].dtype:
            return False
    outer = {*state.symbols_defined_at(tasklet), *state.sdfg.constants, *_PURE_NAMES} - indices
    known = (outer | tasklet.in_connectors.keys()) - tasklet.out_connectors.keys()
    for statement in tasklet.code.code:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=target)], value=value)
                | ast.AnnAssign(target=ast.Name(id=target), value=ast.expr() as value)
            ) if all(_is_known(part, known) for part in ast.walk(value)):
                known.add(target)
            case _:
                return False
    return bool(tasklet.out_connectors.keys() <= known)


def _is_known(part: ast.AST, known: set[str]) -> bool:
    if isinstance(part, ast.Attribute):
        return part.attr in _PURE_NAMES
    return part.id in known if isinstance(part, ast.Name) else not isinstance(part, ast.NamedExpr)


def stored_value(state: dace.SDFGState, edge: Any) -> Any:
    """What `edge` carries out of a map, as a number, a symbolic expression or a `Read`.

    None if that might differ, by even a bit, from what the map's own code computes.
    """
    dtype, tasklet = state.sdfg.arrays[edge.data.data].dtype, edge.src
    if isinstance(tasklet, nodes.AccessNode):
        return (
            stored_value(state, state.in_edges(tasklet)[0])
            if tasklet.desc(state.sdfg).dtype == dtype
            else None
        )
    element, connector = element_of(dtype), tasklet.out_connectors[edge.src_conn]
    if not element or tasklet.language != dace.Language.Python or (connector.type and connector != dtype):
        return None
    statements = tasklet.code.code
    assigned = {
        ast.unparse(each.targets[0]): each.value for each in statements if isinstance(each, ast.Assign)
    }
    # With a local variable, or an output that is set twice, one statement does not tell the whole value.
    if len(assigned) != len(statements) or assigned.keys() != tasklet.out_connectors.keys():
        return None
    stored = assigned[edge.src_conn]
    symbols = state.symbols_defined_at(tasklet)
    variables = {*symbols, *tasklet.in_connectors, *state.sdfg.constants}  # one of them may be named `inf`
    has_variables = any(isinstance(part, ast.Name) and part.id in variables for part in ast.walk(stored))
    if not has_variables:
        return _constant(stored, element)
    match stored:
        case ast.Call(func=cast, args=[inner]) if _CASTS.get(rname(cast)) == element:
            stored = inner  # a node converts its value to the array's type anyway
    if isinstance(stored, ast.Name) and stored.id in tasklet.in_connectors:
        return _read(state, next(state.in_edges_by_connector(tasklet, stored.id)))
    return _symbolic(stored, {name: symbols[name] for name in symbols.keys() - tasklet.in_connectors.keys()})


def _read(state: dace.SDFGState, edge: Any) -> Read | None:
    dtype, connector = state.sdfg.arrays[edge.data.data].dtype, edge.dst.in_connectors[edge.dst_conn]
    from_outside = isinstance(edge.src, nodes.MapEntry) and edge.data.subset.num_elements_exact() == 1
    as_stored = element_of(dtype) and (connector.type is None or connector == dtype)
    return Read(edge) if from_outside and as_stored and not edge.data.dynamic else None


def _constant(stored: ast.expr, element: Element) -> Any:
    """A literal, perhaps within casts, converted as C++ would convert it."""
    number: Any
    match stored:
        case ast.Call(func=cast, args=[inner]) if rname(cast) in _CASTS:
            number = _constant(inner, _CASTS[rname(cast)])
        case ast.Call(func=cast, args=[real, imag]) if rname(cast) == f"dace.{element.name}":
            parts = [_constant(part, ELEMENTS["float64"]) for part in (real, imag)]
            number = None if any(part is None for part in parts) else complex(*parts)
        case ast.Name(id="inf" | "nan") | ast.UnaryOp(op=ast.USub(), operand=ast.Name(id="inf")):
            number = float(ast.unparse(stored))
        case _:
            try:
                number = ast.literal_eval(stored)
            except ValueError:
                return None
    if not isinstance(number, int | float | complex | numpy.generic):
        return None
    if numpy.iscomplexobj(number) and element.kind != "complex":
        return None
    try:
        # Where C++ leaves the result undefined, as for NaN or 300.0 in a byte, there is no such number.
        with numpy.errstate(all="raise"):
            plain: Any = number.item() if isinstance(number, numpy.generic) else number
            converted = numpy.array(int(plain) if "int" in element.kind else number, numpy_type(element))[()]
    except (ArithmeticError, ValueError):
        return None
    # DaCe rounds twice on the way to a narrow float, and GPUs do it in their own way.
    is_narrow = element.kind == "float" and not element.c_type
    exact = converted.item() == plain and (element.size > 1 or math.isfinite(plain))
    return converted if exact or not is_narrow else None


def _symbolic(stored: ast.expr, types: dict[str, dace.typeclass]) -> sympy.Expr | None:
    """Only what SymPy cannot reorder into another result: a symbol, or integer arithmetic on one."""
    parts = list(ast.walk(stored))
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    integers = all(type(part.value) is int for part in parts if isinstance(part, ast.Constant))
    if len(names) != 1 or names[0] not in types or not integers:
        return None
    is_signed = types[names[0]].as_numpy_dtype().kind == "i"
    if not (isinstance(stored, ast.Name) or (is_signed and all(isinstance(p, _ARITHMETIC) for p in parts))):
        return None
    expression = dace.symbolic.pystr_to_symbolic(ast.unparse(stored))
    return expression if expression.free_symbols else None
