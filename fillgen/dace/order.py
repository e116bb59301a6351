"""Keeps a fill's place among the nodes of its state.

DaCe's state fusion can leave two writes to one array without an edge between them. The program is then right
only because code is generated in the order in which nodes and edges were added. A new node would come last.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import dace
from dace import nodes


@contextmanager
def in_place_of(state: dace.SDFGState, old: nodes.Node) -> Iterator[None]:
    """The nodes that are added within this block take the position of `old`, which the block removes."""
    positions = {node: position for position, node in enumerate(state.nodes())}
    readers = {edge.src: [each.dst for each in state.out_edges(edge.src)] for edge in state.in_edges(old)}
    yield
    for node in sorted(state.nodes(), key=lambda node: positions.get(node, positions[old])):
        state._nodes.move_to_end(node)
    for source, before in readers.items():
        ranks = {node: rank for rank, node in enumerate(dict.fromkeys(before))}
        for edge in sorted(state.out_edges(source), key=lambda edge: ranks.get(edge.dst, ranks[old])):
            state.remove_edge(edge)
            state.add_edge(source, edge.src_conn, edge.dst, edge.dst_conn, edge.data)
    # To remove a node makes DaCe forget the numbers and the scopes that it has cached.
    state.add_node(spare := nodes.AccessNode("spare"))
    state.remove_node(spare)
