"""Discrete cases as integer codes: the input of the counting engine."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from repro.jit.decorators import as_unsigned, jit_kernel
from repro.model.arcs import Node
from repro.model.skip_rules import SkipRule

MISSING_CODE = np.iinfo(np.uint16).max  # The code -1 of a missing value, cast to uint16.


@dataclass(frozen=True, eq=False, repr=False)
class Cases:
    """A table of discrete cases, encoded for counting.

    Attributes
    ----------
    nodes : tuple
        The name of each variable.
    states : sequence of tuple
        The states of each variable, observed or not.
    codes : ndarray of uint16, shape (variable_count, row_count)
        ``codes[variable, row]`` is an index into ``states[variable]``, or `MISSING_CODE`. C order.
    fine_values : mapping of int to ndarray of float32, shape (row_count,)
        For each binned variable, by index, a rising function of its values before binning. It is
        NaN in a row that has no number.
    skip_rules : mapping of node to SkipRule
        For each variable that does not apply to some rows, which those are. It is missing in them.
    row_weight : float, default 1.0
        The number of cases that a row stands for in a score: 1/4 in four stacked completions.
    """

    nodes: tuple[Node, ...]
    states: Sequence[tuple[Hashable, ...]]
    codes: np.ndarray
    fine_values: Mapping[int, np.ndarray] = field(default_factory=dict)
    skip_rules: Mapping[Node, SkipRule] = field(default_factory=dict)
    row_weight: float = 1.0

    @property
    def rows(self) -> int:
        """The number of cases."""
        return self.codes.shape[1]

    @cached_property
    def arities(self) -> np.ndarray:
        """The number of states of each variable."""
        return np.fromiter(map(len, self.states), np.int64, len(self.states))

    @cached_property
    def incomplete_variables(self) -> list[int]:
        """The indexes of the variables that have a missing value."""
        return (self.codes.max(axis=1, initial=0) == MISSING_CODE).nonzero()[0].tolist()

    @property
    def is_complete(self) -> bool:
        """Whether no value is missing."""
        return not self.incomplete_variables

    def select_subset(self, variables: np.ndarray, rows: np.ndarray | None = None) -> Cases:
        """Copy the given variables and rows, in the given order.

        Parameters
        ----------
        variables : ndarray of int
            Indexes of variables. A permutation shuffles the columns.
        rows : ndarray of int, optional
            Indexes of rows, which may repeat. They are not checked. By default all rows.

        Returns
        -------
        Cases
        """
        if rows is None:
            codes = self.codes[variables]
        else:
            codes = np.empty((len(variables), len(rows)), dtype=np.uint16)
            _copy_codes(np.ascontiguousarray(self.codes), variables, rows, codes)
        indexes = variables.tolist()
        nodes = tuple(self.nodes[index] for index in indexes)
        fine_values = {
            position: self.fine_values[index] if rows is None else self.fine_values[index][rows]
            for position, index in enumerate(indexes)
            if index in self.fine_values
        }
        skip_rules = {
            node: rule
            for node, rule in self.skip_rules.items()
            if node in nodes and rule.filter_column in nodes
        }
        states = [self.states[index] for index in indexes]
        return Cases(nodes, states, codes, fine_values, skip_rules, self.row_weight)


@jit_kernel
def _copy_codes(
    source: np.ndarray, variables: np.ndarray, rows: np.ndarray, target: np.ndarray
) -> None:
    """Set ``target[i, j] = source[variables[i], rows[j]]``, without an intermediate array."""
    for position in range(len(variables)):
        column = source[variables[position]]
        for row in range(len(rows)):
            target[position, row] = column[as_unsigned(rows[row])]
