"""`numpy.full`, its kin and `ndarray.fill` as FillNodes, with NumPy's casting."""

import functools
import numbers
from collections.abc import Callable
from typing import Any

import dace
import numpy
import sympy
from dace import Memlet
from dace.frontend.common.op_repository import Replacements
from dace.frontend.python.common import DaceSyntaxError
from dace.frontend.python.replacements.utils import sym_type
from sympy.logic.boolalg import Boolean, BooleanAtom

from fillgen.dace.constants import element_of
from fillgen.dace.node import FillNode

# These have the error messages for what is no fill.
_dace_full, _dace_fill = Replacements.get("numpy.full"), Replacements.get_method("Array", "fill")


def full(
    pv: Any, sdfg: dace.SDFG, state: dace.SDFGState, shape: Any, fill_value: Any, dtype: Any = None
) -> str:
    extents = list(shape) if isinstance(shape, list | tuple) else [shape]
    value = _evaluated(pv, state, fill_value)
    own_type = _type_of(value, sdfg)
    if own_type is None or not extents or any(isinstance(extent, str) for extent in extents):
        return str(_dace_full(pv, sdfg, state, shape, fill_value, dtype))
    name, _ = sdfg.add_transient(pv.get_target_name(), extents, dtype or own_type, find_new_name=True)
    if _is_one_element(value, sdfg):
        _add_fill(pv, state, name, value, lambda element: numpy.full_like(element, value))
    else:
        _add_broadcast(pv, state, name, value)
    return str(name)


def full_like(
    pv: Any,
    sdfg: dace.SDFG,
    state: dace.SDFGState,
    a: str,
    fill_value: Any,
    dtype: Any = None,
    shape: Any = None,
) -> str:
    if a not in sdfg.arrays:
        raise DaceSyntaxError(pv, None, f"{a} is no array, so no array can be made like it.")
    like = sdfg.arrays[a]
    return full(pv, sdfg, state, shape or like.shape, fill_value, dtype or like.dtype)


def _full_of(value: float, pv: Any, sdfg: dace.SDFG, state: Any, shape: Any, dtype: Any = None) -> str:
    return full(pv, sdfg, state, shape, value, dtype)


def _full_like_of(
    value: float, pv: Any, sdfg: dace.SDFG, state: Any, a: str, dtype: Any = None, shape: Any = None
) -> str:
    return full_like(pv, sdfg, state, a, value, dtype, shape)


FUNCTIONS: dict[str, Callable[..., str]] = {
    "numpy.full": full,
    "numpy.full_like": full_like,
    "numpy.zeros": functools.partial(_full_of, 0.0),
    "numpy.zeros_like": functools.partial(_full_like_of, 0.0),
    "numpy.ones": functools.partial(_full_of, 1.0),
    "numpy.ones_like": functools.partial(_full_like_of, 1.0),
}


def fill(pv: Any, sdfg: dace.SDFG, state: dace.SDFGState, arr: str, value: Any) -> str:
    given = _evaluated(pv, state, value)

    def convert(element: Any) -> Any:
        element.fill(given)
        return element

    if _type_of(given, sdfg) is None or not _is_one_element(given, sdfg):
        return str(_dace_fill(pv, sdfg, state, arr, value))
    _add_fill(pv, state, arr, given, convert)
    return arr


def _evaluated(pv: Any, state: dace.SDFGState, value: Any) -> Any:
    """A condition on symbols, such as `N >= 4`, becomes a scalar. Any other value stays as it is."""
    if isinstance(value, BooleanAtom):
        return bool(value)
    if not isinstance(value, Boolean) or isinstance(value, sympy.Expr):
        return value
    name, _ = state.sdfg.add_scalar("__fill_condition", dace.bool_, transient=True, find_new_name=True)
    before = state.parent_graph.add_state_before(
        state, is_start_block=state is state.parent_graph.start_block
    )
    tasklet = before.add_tasklet("condition", {}, {"__out": None}, f"__out = {dace.symbolic.symstr(value)}")
    before.add_edge(tasklet, "__out", before.add_write(name), None, Memlet(data=name, subset="0"))
    return name


def _type_of(value: Any, sdfg: dace.SDFG) -> dace.typeclass | None:
    """None for anything but a number or an array."""
    if isinstance(value, sympy.Expr):
        return sym_type(value)
    if isinstance(value, numbers.Number | numpy.generic):
        return dace.dtypes.dtype_to_typeclass(type(value))
    array = sdfg.arrays.get(value) if isinstance(value, str) else None
    return array.dtype if isinstance(array, dace.data.Array | dace.data.Scalar) else None


def _is_one_element(value: Any, sdfg: dace.SDFG) -> bool:
    return not isinstance(value, str) or all(extent == 1 for extent in sdfg.arrays[value].shape)


def _add_broadcast(pv: Any, state: dace.SDFGState, name: str, source: str) -> None:
    """An array as the value is no fill, but DaCe alone would take its first element for all."""
    shape, given = (state.sdfg.arrays[each].shape for each in (name, source))
    indices = [f"__i{axis}" for axis in range(len(shape))]
    # As in NumPy, the last axes are matched. Extents that are different symbols are taken to be equal.
    matched = [*[(1, "0")] * len(given), *zip(shape, indices, strict=True)][-len(given) :]
    reads = []
    for own, (extent, index) in zip(given, matched, strict=True):
        difference = sympy.sympify(own - extent)
        if own != 1 and ((difference.is_number and difference != 0) or index == "0"):
            raise DaceSyntaxError(
                pv, None, f"cannot broadcast a value of shape {given} to the shape {shape}."
            )
        reads.append("0" if own == 1 else index)
    state.add_mapped_tasklet(
        f"broadcast_{name}",
        {index: f"0:{extent}" for index, extent in zip(indices, shape, strict=True)},
        {"__in": Memlet(data=source, subset=", ".join(reads))},
        "__out = __in",
        {"__out": Memlet(data=name, subset=", ".join(indices))},
        external_edges=True,
    )


def _add_fill(pv: Any, state: dace.SDFGState, name: str, value: Any, convert: Callable[[Any], Any]) -> None:
    """`convert` makes the user's call on a NumPy array of one element, so that NumPy's casting applies."""
    array = state.sdfg.arrays[name]
    node = FillNode(f"fill_{name}".replace(".", "_"))
    if isinstance(value, str):
        node.read_from(state, state.add_read(value), None, state.sdfg.make_array_memlet(value))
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
    node.write_to(state, state.add_write(name), None, Memlet.from_array(name, array))
