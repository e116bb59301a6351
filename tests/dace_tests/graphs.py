"""Builds and runs small SDFGs."""

import re

import dace
import numpy
from dace.libraries.standard.nodes.fill import FillLibraryNode

from fillgen.dace import FillNode


def add_fill(state, memlet, value=0, implementation=None, source=None, node_type=FillNode):
    node = node_type("init", value=value)
    node.implementation = implementation
    memlet = dace.Memlet(memlet)
    state.add_edge(node, node.OUTPUT_CONNECTOR_NAME, state.add_write(memlet.data), None, memlet)
    if source:
        source = dace.Memlet(source)
        node.add_in_connector(node.VALUE_CONNECTOR_NAME)
        state.add_edge(state.add_read(source.data), None, node, node.VALUE_CONNECTOR_NAME, source)
    return node


def fills_in(sdfg):
    return [node for node, _ in sdfg.all_nodes_recursive() if isinstance(node, FillNode | FillLibraryNode)]


def code_of(sdfg):
    return "\n".join(unit.clean_code for unit in sdfg.generate_code())


def calls_in(sdfg):
    """How many fills the generated code hands to templates."""
    return len(re.findall(r"dace_fill_\w+_call\(__fill_out", code_of(sdfg)))


def ran(sdfg, device, **arguments):
    """Runs the SDFG, or only builds it. Returns whether there are results to look at."""
    if device != "cuda-compiled":
        sdfg(**arguments)
        return True
    sdfg.compile(return_program_handle=False)
    return False


def same_bytes(actual, expected):
    numpy.testing.assert_array_equal(actual.view("u1"), numpy.ascontiguousarray(expected).view("u1"))
