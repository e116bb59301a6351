"""The C++ that goes into an SDFG, from the frames in `templates/_dace`."""

import functools
from typing import Any

import dace
import sympy
from dace.codegen.common import sym2cpp

from fillgen.catalog.sandbox import Sandbox
from fillgen.catalog.search_path import BUILT_IN

# A tasklet's connector may not share its name with an array, as `out` and `value` may.
OUT, VALUE = "__fill_out", "__fill_value"


@functools.cache
def _sandbox() -> Sandbox:
    return Sandbox([BUILT_IN], [])


def frame(name: str, /, **variables: Any) -> str:
    return _sandbox().render(f"_dace/{name}.j2", {"out": OUT, **variables})


def value_text(expression: sympy.Expr) -> str:
    """A symbolic value in C++, with Python's meaning of `/`."""
    fractions = any(not number.is_Integer for number in expression.atoms(sympy.Rational))
    quotients = any(power.exp.is_negative for power in expression.atoms(sympy.Pow))
    return str(sym2cpp(_in_doubles(expression) if fractions or quotients else expression))


def _in_doubles(expression: sympy.Expr) -> sympy.Expr:
    if expression.is_Rational and not expression.is_Integer:
        return sympy.Float(expression, 17)
    if expression.is_Add or expression.is_Mul or expression.is_Pow:
        return expression.func(*map(_in_doubles, expression.args))
    is_complex = isinstance(expression, dace.symbol) and expression.dtype.as_numpy_dtype().kind == "c"
    return expression if expression.is_number or is_complex else sympy.Function("double")(expression)
