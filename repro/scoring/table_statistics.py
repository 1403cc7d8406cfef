"""The G² test of `independence`, on a table that has already been counted."""

import numpy as np

from repro.jit.decorators import as_signed, jit_noinline
from repro.scoring.counting.joint_tables import sum_over_axis
from repro.scoring.counting.score_terms import ScoreTermTables, find_family_tables
from repro.scoring.counting.small_tables import sum_terms


@jit_noinline
def run_table_test(
    terms: ScoreTermTables,
    counts: np.ndarray,
    variable_arity: int,
    target_arity: int,
    scratch: np.ndarray,
) -> tuple[float, int, float, int]:
    """Test a variable against the target, given the other axes of their table.

    Parameters
    ----------
    terms : ScoreTermTables
        From `create_likelihood_terms`.
    counts : ndarray of uint32
        A flat table with the axes variable, target and stratum.
    variable_arity, target_arity : int
    scratch : ndarray of uint32, at least of shape (4 * len(counts),)

    Returns
    -------
    statistic : float
    degrees_of_freedom : int
    log_likelihood : float
        Of the target, given the variable and the stratum.
    parameter_count : int
        That family's occupied cells minus its occupied configurations.
    """
    stratum_count = len(counts) // (variable_arity * target_arity)
    target_counts = scratch[: target_arity * stratum_count]
    variable_counts = scratch[len(counts) : len(counts) + variable_arity * stratum_count]
    stratum_sizes = scratch[2 * len(counts) : 2 * len(counts) + stratum_count]
    sum_over_axis(counts, variable_arity, len(target_counts), target_counts)
    sum_over_axis(counts, target_arity, stratum_count, variable_counts)
    sum_over_axis(target_counts, target_arity, stratum_count, stratum_sizes)

    table_offset, _ = find_family_tables(terms, target_arity, 1.0)
    log_likelihood = sum_terms(terms, table_offset, counts)
    log_likelihood -= sum_terms(terms, table_offset, variable_counts)
    null_log_likelihood = sum_terms(terms, table_offset, target_counts)
    null_log_likelihood -= sum_terms(terms, table_offset, stratum_sizes)
    statistic = 2 * (log_likelihood - null_log_likelihood)

    occupied_rows = stratum_sizes
    occupied_columns = scratch[3 * len(counts) : 3 * len(counts) + stratum_count]
    _count_occupied_states(target_counts, occupied_rows)
    _count_occupied_states(variable_counts, occupied_columns)
    degrees_of_freedom = 0
    parameter_count = 0
    for stratum in range(stratum_count):
        row_count = as_signed(occupied_rows[stratum])
        column_count = as_signed(occupied_columns[stratum])
        degrees_of_freedom += (row_count - 1) * (column_count - 1) if row_count else 0
        parameter_count -= column_count
    for cell in range(len(counts)):
        parameter_count += counts[cell] > 0
    return statistic, degrees_of_freedom, log_likelihood, parameter_count


@jit_noinline
def _count_occupied_states(counts: np.ndarray, state_counts: np.ndarray) -> None:
    """Set `state_counts`, by stratum, from `counts`, which has the axes state and stratum."""
    for stratum in range(len(state_counts)):
        state_counts[stratum] = 0
    for start in range(0, len(counts), len(state_counts)):
        stratum_counts = counts[start:]
        for stratum in range(len(state_counts)):
            state_counts[stratum] += stratum_counts[stratum] > 0
