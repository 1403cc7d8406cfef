"""The mutable graph that learners work on. Variables are indexes."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from operator import index
from typing import Self

import numpy as np

from repro._support.errors import InputError
from repro.jit.bitsets import create_bitsets, unpack_bits
from repro.jit.reachability import has_path
from repro.model.arcs import Arc, Node, convert_arcs_to_indexes, index_nodes
from repro.model.dag import DAG


def check_variables(variable_count: int, *variables: object) -> None:
    """Raise `InputError` for an index out of range, which a kernel would not detect."""
    for variable in variables:
        if type(variable) is int and 0 <= variable < variable_count:
            continue
        if not isinstance(variable, int | Integral) or not 0 <= int(variable) < variable_count:
            raise InputError(
                f"variables are numbered 0 to {variable_count - 1}; there is no {variable!r}"
            )


def _list_bits(bitset: np.ndarray) -> list[int]:
    """Return the elements of a sparse `bitset`, in ascending order."""
    remaining_bits = int.from_bytes(bitset.tobytes(), "little")
    elements = []
    while remaining_bits:
        lowest_bit = remaining_bits & -remaining_bits
        elements.append(lowest_bit.bit_length() - 1)
        remaining_bits ^= lowest_bit
    return elements


class Graph:
    """A mutable directed graph on the variables 0 to `size` - 1, as a learner sees it.

    `add`, `remove` and `reverse` check neither cycles nor constraints. Call the constraints'
    ``can_add``, ``can_remove`` or ``can_reverse`` first.

    Parameters
    ----------
    size : int
        The number of variables.
    arcs : iterable of (int, int), default ()
        The initial (parent, child) pairs.

    Attributes
    ----------
    size : int
        The number of variables.
    bits : ndarray of int64, shape (size, word_count)
        The parents of each variable as a bitset.

    Examples
    --------
    >>> import repro
    >>> graph = repro.Graph(3, [(0, 1)])
    >>> graph.add(1, 2)
    >>> graph.arcs
    [(0, 1), (1, 2)]
    >>> graph.creates_cycle(2, 0)
    True
    """

    size: int
    bits: np.ndarray

    def __init__(self, size: int, arcs: Iterable[tuple[int, int]] = ()) -> None:
        self.size = size
        self.bits = create_bitsets(size, bit_count=size)
        if arcs := list(arcs):
            parents, children = np.array(arcs).T
            check_variables(size, parents.min(), parents.max(), children.min(), children.max())
            np.bitwise_or.at(self.bits, (children, parents >> 6), np.int64(1) << (parents & 63))

    @classmethod
    def from_bits(cls, bits: np.ndarray) -> Self:
        """Wrap an array of parent bitsets without copying it.

        Parameters
        ----------
        bits : ndarray of int64, shape (size, word_count)
            The array that the graph reads and modifies.

        Returns
        -------
        Graph
        """
        graph = cls.__new__(cls)
        graph.size = len(bits)
        graph.bits = bits
        return graph

    def copy(self) -> Self:
        """Return an independent copy.

        Returns
        -------
        Graph
        """
        return self.from_bits(self.bits.copy())

    @property
    def arcs(self) -> list[tuple[int, int]]:
        """The (parent, child) pairs, sorted by child and then by parent."""
        children, parents = unpack_bits(self.bits, self.size).nonzero()
        return list(zip(parents.tolist(), children.tolist(), strict=True))

    def parents(self, child: int) -> list[int]:
        """List the parents of a variable.

        Parameters
        ----------
        child : int
            The variable.

        Returns
        -------
        list of int
            Its parents, in ascending order.
        """
        check_variables(self.size, child)
        return _list_bits(self.bits[child])

    def has_arc(self, parent: int, child: int) -> bool:
        """Test whether an arc is present.

        Parameters
        ----------
        parent, child : int
            The ends of the arc.

        Returns
        -------
        bool
        """
        check_variables(self.size, parent, child)
        return bool(self.bits.item(child, parent >> 6) >> (index(parent) & 63) & 1)

    def add(self, parent: int, child: int) -> None:
        """Add an arc in place, unless it is present.

        Parameters
        ----------
        parent, child : int
            The ends of the arc.
        """
        if not self.has_arc(parent, child):
            self._toggle_arc(parent, child)

    def remove(self, parent: int, child: int) -> None:
        """Remove an arc in place, if it is present.

        Parameters
        ----------
        parent, child : int
            The ends of the arc.
        """
        if self.has_arc(parent, child):
            self._toggle_arc(parent, child)

    def reverse(self, parent: int, child: int) -> None:
        """Replace an arc by the opposite one, in place.

        Parameters
        ----------
        parent, child : int
            The ends of the arc before the reversal.
        """
        self.remove(parent, child)
        self.add(child, parent)

    def creates_cycle(self, parent: int, child: int) -> bool:
        """Test whether adding an arc would create a directed cycle.

        Parameters
        ----------
        parent, child : int
            The ends of the arc.

        Returns
        -------
        bool
        """
        check_variables(self.size, parent, child)
        return parent == child or has_path(self.bits, int(child), int(parent), self._path_scratch)

    def to_dag(self, nodes: tuple[Node, ...]) -> DAG:
        """Name the variables. The graph is assumed to be acyclic.

        Parameters
        ----------
        nodes : tuple
            The name of each variable.

        Returns
        -------
        DAG
        """
        arcs = [(nodes[parent], nodes[child]) for parent, child in self.arcs]
        return DAG.from_validated(nodes, tuple(arcs))

    @cached_property
    def _path_scratch(self) -> np.ndarray:
        """The `scratch` of `has_path`. Allocating it would take as long as the search."""
        return np.empty((2, self.bits.shape[1]), dtype=np.int64)

    def _toggle_arc(self, parent: int, child: int) -> None:
        self.bits[child, parent >> 6] ^= np.int64(1) << (index(parent) & 63)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self.bits.tobytes() == other.bits.tobytes()

    def __repr__(self) -> str:
        return f"Graph({self.size}, {self.arcs})"


def check_graph_size(graph: object, variable_count: int) -> None:
    """Raise `InputError` unless `graph` is a `Graph` on `variable_count` variables."""
    if not isinstance(graph, Graph):
        raise InputError(f"graph must be a repro.Graph, not {type(graph).__name__}")
    if graph.size != variable_count:
        raise InputError(f"graph has {graph.size} variables, but the cases have {variable_count}")


def convert_to_graph(dag: DAG | Iterable[Arc], nodes: tuple[Node, ...]) -> Graph:
    """Number a DAG, or its arcs, by `nodes`. Raise `InputError` for a cycle or an unknown name."""
    if not isinstance(dag, DAG):
        dag = DAG(nodes, dag)
    return Graph(len(nodes), convert_arcs_to_indexes(dag.arcs, index_nodes(nodes)))
