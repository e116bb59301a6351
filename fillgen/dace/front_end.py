"""`numpy.full` and `ndarray.fill` as FillNodes. DaCe's zeros, ones and their kin all go through the first."""

import numbers
from collections.abc import Callable
from typing import Any

import dace
import numpy
import sympy
from dace import Memlet
from dace.frontend.python.common import DaceSyntaxError
from dace.frontend.python.replacements import array_creation
from dace.frontend.python.replacements.utils import sym_type

from fillgen.dace.constants import element_of
from fillgen.dace.node import FillNode

_dace_full, _dace_fill = array_creation._numpy_full, array_creation._ndarray_fill


def full(
    pv: Any, sdfg: dace.SDFG, state: dace.SDFGState, shape: Any, fill_value: Any, dtype: Any = None
) -> str:
    extents = list(shape) if isinstance(shape, list | tuple) else [shape]
    own_type = _type_of(fill_value, sdfg)
    if own_type is None or any(isinstance(extent, str) for extent in extents):
        return str(_dace_full(pv, sdfg, state, shape, fill_value, dtype))  # which has the error messages
    name, _ = sdfg.add_transient(pv.get_target_name(), extents, dtype or own_type, find_new_name=True)
    _add_fill(pv, state, name, fill_value, lambda element: numpy.full_like(element, fill_value))
    return str(name)


def fill(pv: Any, sdfg: dace.SDFG, state: dace.SDFGState, arr: str, value: Any) -> str:
    def convert(element: Any) -> Any:
        element.fill(value)
        return element

    if _type_of(value, sdfg) is None:
        return str(_dace_fill(pv, sdfg, state, arr, value))
    _add_fill(pv, state, arr, value, convert)
    return arr


def _type_of(value: Any, sdfg: dace.SDFG) -> dace.typeclass | None:
    """None for anything but one number."""
    if isinstance(value, sympy.Expr):
        return sym_type(value)
    if isinstance(value, numbers.Number | numpy.generic):
        return dace.dtypes.dtype_to_typeclass(type(value))
    if isinstance(value, str) and value in sdfg.arrays and sdfg.arrays[value].total_size == 1:
        return sdfg.arrays[value].dtype
    return None


def _add_fill(pv: Any, state: dace.SDFGState, name: str, value: Any, convert: Callable[[Any], Any]) -> None:
    """`convert` makes the user's call on a NumPy array of one element, so that NumPy's casting applies."""
    array = state.sdfg.arrays[name]
    node = FillNode(f"fill_{name}".replace(".", "_"))
    if isinstance(value, str):
        node.add_in_connector("value")
        state.add_edge(state.add_read(value), None, node, "value", state.sdfg.make_array_memlet(value))
    elif isinstance(value, sympy.Expr) and value.free_symbols:
        node.value = value
    elif element_of(array.dtype):
        try:
            node.value = convert(numpy.empty((), array.dtype.as_numpy_dtype()))[()]
        except (OverflowError, TypeError, ValueError) as error:
            raise DaceSyntaxError(
                pv, None, f"cannot fill {array.dtype.to_string()} with {value}: {error}"
            ) from None
    else:
        node.value = value
    state.add_edge(node, "out", state.add_write(name), None, Memlet.from_array(name, array))
