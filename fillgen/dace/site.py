"""What a fill node means where it stands: its view, its value, its storage and its scope."""

from typing import Any

import dace
import sympy
from dace import ScheduleType, StorageType
from dace.sdfg.scope import is_devicelevel_gpu, is_in_scope
from dace.symbolic import SymExpr, int_ceil, int_floor
from dace.transformation.helpers import get_parent_map, gpu_map_has_explicit_threadblocks

from fillgen.dace.constants import pattern_of
from fillgen.errors import FillError

HOST_STORAGE = (
    StorageType.Default,
    StorageType.Register,
    StorageType.CPU_Heap,
    StorageType.CPU_Pinned,
    StorageType.CPU_ThreadLocal,
)
GPU_MEMORY = (StorageType.GPU_Shared, StorageType.GPU_Global)
# DaCe has none of its own. These are the names that its sample of a tensor-core code generator registers.
_FRAGMENT_STORAGE = {
    "TensorCore_A": "matrix_a",
    "TensorCore_B": "matrix_b",
    "TensorCore_Accumulator": "accumulator",
}


class Site:
    """Reads a FillNode or DaCe's own FillLibraryNode, and raises if it is wired wrongly.

    The value comes from exactly one of `source`, `expression` and `pattern`, unless `repeats_first` says
    that the first element of the view already holds it.
    """

    def __init__(
        self, node: dace.nodes.LibraryNode, state: dace.SDFGState, repeats_first: bool = False
    ) -> None:
        self.node, self.state, self.sdfg, self.repeats_first = node, state, state.sdfg, repeats_first
        outputs = [edge for edge in state.out_edges(node) if not edge.data.is_empty()]
        inputs = [edge for edge in state.in_edges(node) if not edge.data.is_empty()]
        if [edge.src_conn for edge in outputs] != [node.OUTPUT_CONNECTOR_NAME]:
            raise self.error(f"it needs exactly one output edge, at '{node.OUTPUT_CONNECTOR_NAME}'.")
        if [edge.dst_conn for edge in inputs] not in ([], [node.VALUE_CONNECTOR_NAME]):
            raise self.error(f"it takes at most one input edge, at '{node.VALUE_CONNECTOR_NAME}'.")
        self.output, self.input = outputs[0], next(iter(inputs), None)
        self.array = self._container(self.output)
        self.source = self._container(self.input) if self.input else None
        if self.output.data.wcr is not None:
            raise self.error("a fill overwrites, so its output cannot have conflict resolution.")
        if self.input and self.input.data.subset.num_elements_exact() != 1:
            raise self.error(f"its value must be one element, not {self.input.data}.")

        if self.fragment_use and self.output.data.subset != dace.subsets.Range.from_array(self.array):
            raise self.error(f"a fragment is filled whole, but {self.output.data} is a part of one.")

        # An expression is converted as C++ does, even once its symbols have been replaced by numbers.
        expression = getattr(node, "expression", None)
        value = None if self.input or repeats_first else node.value if expression is None else expression
        self.expression = value if isinstance(value, sympy.Expr) else None
        try:
            is_constant = value is not None and self.expression is None
            self.pattern = pattern_of(value, self.array.dtype) if is_constant else None
        except FillError as error:
            raise self.error(str(error)) from None

    def error(self, message: str) -> FillError:
        return FillError(f"the fill '{self.node.label}': {message}")

    def rename_connectors(self, out: str, value: str) -> None:
        """Gives the node the connectors of its expansion, which then takes over its edges."""
        self.node.out_connectors, self.output.src_conn = {out: None}, out
        self.node.in_connectors = {value: None} if self.input else {}
        if self.input:
            self.input.dst_conn = value

    @property
    def has_map(self) -> bool:
        """Whether a map alone, with no copy beside it, can do what the node does."""
        subset = self.output.data.subset
        if self.fragment_use or set(subset.tile_sizes) != {1} or any(step.is_negative for *_, step in subset):
            return False
        is_argument = isinstance(self.source, dace.data.Scalar) and not self.value_on_gpu
        return not self.source or is_argument or self.in_kernel or self.value_on_gpu == self.on_gpu

    @property
    def is_cooperative(self) -> bool:
        """Whether the threads of a block can share the fill."""
        return self.array.storage in GPU_MEMORY and self.whole_block_arrives

    @property
    def leaves_choice_open(self) -> bool:
        """Whether a map would lose nothing that the automatic choice needs: options, or a block's threads."""
        return not getattr(self.node, "options", None) and not self.is_cooperative

    @property
    def view(self) -> tuple[list[Any], list[Any]]:
        """Extents and strides, without the extents of 1."""
        subset, axes = self.output.data.subset, []
        for (begin, end, step), tile, stride in zip(
            subset, subset.tile_sizes, self.array.strides, strict=True
        ):
            axes += [(_count(begin, end, step), stride * step), (tile, stride)]
        kept = [list(map(_in_integers, axis)) for axis in axes if axis[0] != 1]
        return [extent for extent, _ in kept], [stride for _, stride in kept]

    @property
    def in_kernel(self) -> bool:
        return bool(is_devicelevel_gpu(self.sdfg, self.state, self.node))

    @property
    def in_parallel_map(self) -> bool:
        schedules = [ScheduleType.CPU_Multicore, ScheduleType.CPU_Persistent, ScheduleType.Default]
        return bool(is_in_scope(self.sdfg, self.state, self.node, schedules))

    @property
    def whole_block_arrives(self) -> bool:
        """Whether the node stands in a kernel beside its thread-block maps, where all threads run alike."""
        state, node = self.state, self.node
        while parent := get_parent_map(state, node):
            node, state = parent
            if node.schedule in dace.dtypes.GPU_SCHEDULES:
                is_kernel = node.schedule == ScheduleType.GPU_Device
                return is_kernel and bool(gpu_map_has_explicit_threadblocks(state, node))
        return False

    @property
    def fragment_use(self) -> str | None:
        """The array's place in a tensor-core product, if its storage is that of a fragment."""
        return _FRAGMENT_STORAGE.get(self.array.storage.name)

    @property
    def on_gpu(self) -> bool:
        return bool(self.array.storage == StorageType.GPU_Global)

    @property
    def value_on_gpu(self) -> bool:
        return self.source is not None and self.source.storage == StorageType.GPU_Global

    def _container(self, edge: Any) -> dace.data.Data:
        container = self.sdfg.arrays[edge.data.data]
        if not isinstance(container, dace.data.Array | dace.data.Scalar):
            raise self.error(f"'{edge.data.data}' is a {type(container).__name__}, not an array or a scalar.")
        return container


def _count(*bounds: Any) -> sympy.Expr:
    """The length of an inclusive range."""
    begin, end, step = (sympy.sympify(b.expr if isinstance(b, SymExpr) else b) for b in bounds)
    span, step = (begin - end + 1, -step) if step.is_negative else (end - begin + 1, step)
    return span if step == 1 else int_ceil(span, step)


def _in_integers(size: Any) -> sympy.Expr:
    """The shape of a stepped view is the ceiling of a fraction, which C++ would truncate first."""
    size = sympy.sympify(size)
    for rounding, division in ((sympy.ceiling, int_ceil), (sympy.floor, int_floor)):
        size = size.replace(
            rounding, lambda ratio, divide=division: divide(*sympy.fraction(sympy.together(ratio)))
        )
    return size
