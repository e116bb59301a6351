"""The C++ that goes into an SDFG, from the frames in `templates/_dace`."""

import functools
from typing import Any

import dace
import sympy
from dace.codegen.common import sym2cpp
from dace.symbolic import int_floor

from fillgen.codegen.catalog.sandbox import Sandbox
from fillgen.codegen.catalog.search_path import BUILT_IN

# A tasklet's connector may not share its name with an array, as `out` and `value` may.
OUT, VALUE = "__fill_out", "__fill_value"


@functools.cache
def _sandbox() -> Sandbox:
    return Sandbox([BUILT_IN], [])


def frame(name: str, /, **variables: Any) -> str:
    return _sandbox().render(f"_dace/{name}.j2", {"out": OUT, **variables})


def size_text(expression: sympy.Expr) -> str:
    """An extent or a stride in C++. An unsigned symbol would wrap where an empty range goes below zero."""
    signed = expression.xreplace({each: _call("int64_t", each) for each in expression.free_symbols})
    return str(sym2cpp(signed))


def value_text(expression: sympy.Expr) -> str:
    """A symbolic value in C++, with Python's meaning of `/`, `//`, `**` and SymPy's `Mod`."""
    if expression.is_Float:
        return repr(float(expression))
    for operation, name in ((int_floor, "py_floor"), (sympy.Mod, "py_mod")):
        expression = expression.replace(operation, functools.partial(_integer_call, name))
    numerator, denominator = sympy.fraction(sympy.together(expression))
    if denominator != 1:
        return f"({sym2cpp(_in_doubles(numerator))}) / (1.0 * ({sym2cpp(_in_doubles(denominator))}))"
    roots = any(not power.exp.is_Integer for power in expression.atoms(sympy.Pow))
    return str(sym2cpp(_in_doubles(expression) if roots else expression))


def _call(name: str, *arguments: sympy.Expr) -> sympy.Expr:
    return sympy.Function(name)(*arguments)


def _integer_call(name: str, *arguments: sympy.Expr) -> sympy.Expr:
    integers = all(each.is_integer for argument in arguments for each in argument.atoms())
    return _call(name, *(_call("int64_t" if integers else "double", argument) for argument in arguments))


def _in_doubles(expression: sympy.Expr) -> sympy.Expr:
    if expression.is_Add or expression.is_Mul or expression.is_Pow:
        return expression.func(*map(_in_doubles, expression.args))
    is_complex = isinstance(expression, dace.symbol) and expression.dtype.as_numpy_dtype().kind == "c"
    return expression if expression.is_number or is_complex else _call("double", expression)
