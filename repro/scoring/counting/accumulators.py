"""Accumulates, cell by cell, the scores of a family's extensions and their degrees of freedom.

A sweep calls `reset_accumulators`, then `add_cell` for each occupied cell and
`finish_configuration` after each parent configuration, and finally `collect_scores`. Under the
hierarchical score the terms go to the sums of `terms.mixture` instead of the ``score`` fields.
"""

from typing import NamedTuple

import numpy as np

from repro.jit.bitsets import count_bits
from repro.jit.decorators import as_signed, jit_noinline, jit_record
from repro.scoring.counting.contingency import ContingencyWorkspace, count_configurations
from repro.scoring.counting.mixture_terms import (
    CONFIGURATION_TABLE,
    FAMILY_SUM,
    add_mixture_term,
    collect_mixture_sums,
)
from repro.scoring.counting.penalties import compute_penalty
from repro.scoring.counting.score_terms import (
    ScoreTermTables,
    find_family_tables,
    get_term,
    reserve_tables,
)

# The accumulator of one state of one candidate parent.
STATE_DTYPE = np.dtype(
    [
        ("score", np.float64),  # its part of the extension's score
        ("state", np.uint32),
        ("remaining_row_count", np.uint32),  # its rows in the cells not yet added
        ("previous_remaining_row_count", np.uint32),  # the same, before the current configuration
        ("cell_table", np.uint32),  # the extension's `FamilyTables`
        ("configuration_table", np.uint32),
        ("degrees_of_freedom", np.uint32),  # occupied cells - 1, summed over its configurations
    ],
    align=True,
)

# The accumulator of the unextended family.
FAMILY_DTYPE = np.dtype(
    [
        ("score", np.float64),
        ("cell_table", np.int64),  # the family's `FamilyTables`
        ("configuration_table", np.int64),
        ("state_count", np.int64),  # of all candidates
        ("current_row_count", np.int64),  # in the current configuration
        ("current_cell_count", np.int64),  # occupied, in the current configuration
        ("cell_count", np.int64),  # occupied, in the finished configurations
        ("configuration_count", np.int64),  # occupied and finished
    ],
    align=True,
)


@jit_record
class ScoreAccumulators(NamedTuple):
    """The running sums of one sweep.

    Attributes
    ----------
    states : ndarray of STATE_DTYPE, shape (state_count,)
        An accumulator for each state of each candidate, in the order of the candidates.
    family : ndarray of FAMILY_DTYPE, shape (1,)
    degrees_of_freedom : ndarray of int64, shape (variable_count,)
        After a sweep, those of the G² test between the child and each candidate.
    """

    states: np.ndarray
    family: np.ndarray
    degrees_of_freedom: np.ndarray


def create_accumulators(contingency: ContingencyWorkspace) -> ScoreAccumulators:
    """Return uninitialized accumulators for the variables of `contingency`."""
    return ScoreAccumulators(
        states=np.empty(contingency.state_offsets[-1], dtype=STATE_DTYPE),
        family=np.empty(1, dtype=FAMILY_DTYPE),
        degrees_of_freedom=np.empty(len(contingency.arities), dtype=np.int64),
    )


@jit_noinline
def reset_accumulators(
    accumulators: ScoreAccumulators,
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child_arity: int,
    configuration_count: float,
    candidates: np.ndarray,
) -> None:
    """Start a sweep. The `state_totals` of the variables in `candidates` must be set."""
    reserve_tables(terms)
    tables = find_family_tables(terms, child_arity, configuration_count)
    family = accumulators.family[0]
    family.cell_table, family.configuration_table = tables
    family.score = 0.0
    family.current_row_count = 0
    family.current_cell_count = 0
    family.cell_count = 0
    family.configuration_count = 0

    state_offsets = contingency.state_offsets
    arity = 1  # of the candidates to which `tables` applies
    state_count = 0
    for variable in candidates:
        if contingency.arities[variable] != arity:
            arity = contingency.arities[variable]
            tables = find_family_tables(terms, child_arity, configuration_count * arity)
        for state in range(state_offsets[variable], state_offsets[variable + 1]):
            row_count = contingency.state_totals[state]
            accumulator = accumulators.states[state_count]
            accumulator.score = 0.0
            accumulator.state = state
            accumulator.remaining_row_count = row_count
            accumulator.previous_remaining_row_count = row_count
            accumulator.cell_table, accumulator.configuration_table = tables
            accumulator.degrees_of_freedom = 0
            state_count += 1
    family.state_count = state_count


@jit_noinline
def add_cell(
    accumulators: ScoreAccumulators,
    terms: ScoreTermTables,
    child_state: int,
    cell_size: int,
    state_counts: np.ndarray,
    is_last: bool,
) -> None:
    """Add an occupied cell of `cell_size` rows, of which ``state_counts[state]`` are in `state`.

    `child_state` is the child's state in that cell, as an index among all states. For the last
    cell of the table, `state_counts` is overwritten with the counts that remain.
    """
    family = accumulators.family[0]
    states = accumulators.states
    is_mixture = terms.is_mixture
    if is_last:
        for index in range(family.state_count):
            state_counts[states[index].state] = states[index].remaining_row_count
    for index in range(family.state_count):
        accumulator = states[index]
        count = as_signed(state_counts[accumulator.state])
        accumulator.remaining_row_count -= count
        if is_mixture:
            add_mixture_term(terms.mixture, index, child_state, count)
        else:
            accumulator.score += get_term(terms, as_signed(accumulator.cell_table), count)
    if is_mixture:
        add_mixture_term(terms.mixture, FAMILY_SUM, child_state, cell_size)
    else:
        family.score += get_term(terms, family.cell_table, cell_size)
    family.current_row_count += cell_size
    family.current_cell_count += 1


@jit_noinline
def finish_configuration(accumulators: ScoreAccumulators, terms: ScoreTermTables) -> None:
    """Subtract the terms of the parent configuration whose cells have just been added."""
    family = accumulators.family[0]
    states = accumulators.states
    is_mixture = terms.is_mixture
    cell_count = family.current_cell_count
    if cell_count == 0:
        return
    for index in range(family.state_count):
        accumulator = states[index]
        remaining_row_count = as_signed(accumulator.remaining_row_count)
        count = as_signed(accumulator.previous_remaining_row_count) - remaining_row_count
        accumulator.previous_remaining_row_count = remaining_row_count
        accumulator.degrees_of_freedom += cell_count - 1 if count > 0 else 0
        if is_mixture:
            add_mixture_term(terms.mixture, index, CONFIGURATION_TABLE, count)
        else:
            accumulator.score -= get_term(terms, as_signed(accumulator.configuration_table), count)
    if is_mixture:
        add_mixture_term(terms.mixture, FAMILY_SUM, CONFIGURATION_TABLE, family.current_row_count)
    else:
        family.score -= get_term(terms, family.configuration_table, family.current_row_count)
    family.cell_count += cell_count
    family.configuration_count += 1
    family.current_row_count = 0
    family.current_cell_count = 0


@jit_noinline
def collect_scores(
    accumulators: ScoreAccumulators,
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child: int,
    parents: np.ndarray,
    candidates: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Set `scores` for `child` and `candidates`, and return the number of occupied cells.

    `scores` has shape (variable_count,). The candidates' `degrees_of_freedom` are set too.
    """
    family = accumulators.family[0]
    child_arity = contingency.arities[child]
    parent_count = count_bits(parents)
    configuration_count = count_configurations(contingency, parents)
    arity = 0  # of the candidates to which `penalty` applies
    penalty = 0.0
    first_index = 0
    for variable in candidates:
        if contingency.arities[variable] != arity:
            arity = contingency.arities[variable]
            penalty = compute_penalty(
                terms.penalties, child_arity, configuration_count * arity, parent_count + 1
            )
        score = 0.0
        # Each configuration contributes (occupied cells - 1) × (occupied states - 1). The states'
        # accumulators have the product without the second "- 1".
        degrees_of_freedom = family.configuration_count - family.cell_count
        for index in range(first_index, first_index + arity):
            accumulator = accumulators.states[index]
            score += accumulator.score
            degrees_of_freedom += accumulator.degrees_of_freedom
        if terms.is_mixture:
            score = collect_mixture_sums(terms.mixture, first_index, arity)
        scores[variable] = score - penalty
        accumulators.degrees_of_freedom[variable] = degrees_of_freedom
        first_index += arity
    if terms.is_mixture:
        family.score = collect_mixture_sums(terms.mixture, FAMILY_SUM, 1)
    penalty = compute_penalty(terms.penalties, child_arity, configuration_count, parent_count)
    scores[child] = family.score - penalty
    return family.cell_count
