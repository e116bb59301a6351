"""The library node."""

import numbers
from collections.abc import Mapping
from typing import Any, ClassVar

import dace
import numpy
import sympy
from dace import properties

from fillgen.codegen.catalog.options import option_text
from fillgen.dace.passes import wrap_passes
from fillgen.dace.site import Site
from fillgen.errors import FillError, quoted


@dace.library.node
class FillNode(dace.nodes.LibraryNode):
    """Sets each element of the subset at `out` to one value.

    The value is the one element at the optional input `value`, or else the property `value`: a number or
    a symbolic expression. `options` go to the template.
    """

    implementations: ClassVar[dict[str, Any]] = {}
    default_implementation = "auto"
    bridges_storage = True  # a host value may fill device memory
    is_fill_node = True  # for `passes.py`, which cannot import this class

    OUTPUT_CONNECTOR_NAME = "out"
    VALUE_CONNECTOR_NAME = "value"

    # JSON and SymPy both lose NaN payloads and the sign of zero, so a number is kept as its bytes.
    constant = properties.Property(dtype=str, allow_none=True, default=None, desc="A number, as TYPE:HEX")
    expression = properties.SymbolicProperty(allow_none=True, default=None, desc="A symbolic value")
    options = properties.DictProperty(key_type=str, value_type=str, default={}, desc="Template options")
    # DaCe finds a program's arguments in a map's range, but not in the extents of a library node's memlet.
    extents = properties.SymbolicProperty(
        allow_none=True, default=None, desc="The symbols of its extents, added up"
    )

    def __new__(cls, *_: Any, **__: Any) -> "FillNode":
        wrap_passes()  # here, since a node that is loaded from a file skips __init__
        node: FillNode = super().__new__(cls)
        return node

    def __init__(
        self, name: str, value: Any = 0, options: Mapping[str, object] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(name, outputs={self.OUTPUT_CONNECTOR_NAME: None}, **kwargs)
        self.value = value
        self.options = {key: option_text(option) for key, option in (options or {}).items()}

    @property
    def value(self) -> Any:
        if self.expression is not None:
            return _as_number(self.expression) if self.expression.is_number else self.expression
        kind, _, digits = self.constant.partition(":")
        return int(digits, 16) if kind == "int" else numpy.frombuffer(bytes.fromhex(digits), kind)[0]

    @value.setter
    def value(self, value: Any) -> None:
        if isinstance(value, str):
            value = dace.symbolic.pystr_to_symbolic(value)
        if isinstance(value, sympy.Expr) and not value.is_number:
            self.constant, self.expression = None, value
            return
        number = _as_number(value) if isinstance(value, sympy.Expr) else value
        if isinstance(number, numbers.Integral):
            self.constant, self.expression = f"int:{int(number):#x}", None
        elif (scalar := numpy.asarray(number)).ndim == 0 and numpy.can_cast(scalar.dtype, numpy.clongdouble):
            self.constant, self.expression = f"{scalar.dtype.name}:{scalar.tobytes().hex()}", None
        else:
            raise FillError(f"a FillNode's value is a number or a symbolic expression, not {quoted(value)}.")

    def write_to(
        self, state: dace.SDFGState, to: dace.nodes.Node, connector: str | None, box: dace.Memlet
    ) -> None:
        symbols = {symbol for axis in box.subset for bound in axis for symbol in bound.free_symbols}
        self.extents = sympy.Add(*symbols) if symbols else None
        state.add_edge(self, self.OUTPUT_CONNECTOR_NAME, to, connector, box)

    def read_from(
        self, state: dace.SDFGState, source: dace.nodes.Node, connector: str | None, element: dace.Memlet
    ) -> None:
        self.add_in_connector(self.VALUE_CONNECTOR_NAME)
        state.add_edge(source, connector, self, self.VALUE_CONNECTOR_NAME, element)

    def validate(self, sdfg: dace.SDFG, state: dace.SDFGState) -> None:
        if Site(self, state).input:
            self.add_in_connector(self.VALUE_CONNECTOR_NAME)  # wiring the optional input is enough


def _as_number(expression: sympy.Expr) -> int | float | complex:
    if expression.is_Integer:
        return int(expression)
    return complex(expression) if expression.has(sympy.I) else float(expression)
