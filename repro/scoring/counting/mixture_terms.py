"""The terms of the hierarchical score, whose likelihood is a mixture over Dirichlet priors.

A term is a vector of ln Γ(prior + count) - ln Γ(prior), with an entry for each component of the
mixture, so adding it is one SIMD operation. As in `score_terms`, the entries are rounded to a grid
on which sums are exact. Each state of each variable has its own priors, and so its own table.
"""

import math
from typing import NamedTuple

import numpy as np

from repro.jit.decorators import as_unsigned, jit_cold, jit_internal, jit_noinline, jit_record
from repro.jit.simd import FLOATS_PER_VECTOR, add_float_vector

COMPONENT_COUNT = FLOATS_PER_VECTOR
CONCENTRATIONS = 2 ** np.linspace(-4, 8, COMPONENT_COUNT)

CONFIGURATION_TABLE = -1  # The table of a cell is the index of the child's state.
FAMILY_SUM = -1  # The sum of a candidate parent's state is the index of its accumulator.
SCRATCH_ROW = 0  # It holds the latest term whose count is beyond its table.

MAX_MEMOIZED_TERMS = 2**21  # 128 MiB, of which only the computed terms occupy memory
MIN_SERIES_COUNT = 2 * CONCENTRATIONS.max()  # from here on, `_compute_log_gamma` is accurate
HALF_LOG_TWO_PI = math.log(2 * math.pi) / 2
MIN_LOG_RATIO = -37.0  # exp(-37) does not change a float64 sum of at least 1

COUNTERS_DTYPE = np.dtype([("term_count", np.int64)], align=True)


@jit_record
class MixtureTerms(NamedTuple):
    """Memoized terms, and the sums to which they are added. ``table_count`` is 1 + the states.

    Attributes
    ----------
    values : ndarray of float64, shape (table_count * table_length + 1, COMPONENT_COUNT)
        The terms, in the order in which they were computed. Those of configurations are negated.
    rows : ndarray of uint32, shape (table_count, table_length)
        By table and count, the term's row in `values`, or `SCRATCH_ROW` if it has none.
    priors, log_gamma_priors : ndarray of float64, shape (table_count, COMPONENT_COUNT)
        The pseudocounts of each table, and their ln Γ. `set_child_priors` sets them on first use.
    sums : ndarray of float64, shape (table_count, COMPONENT_COUNT)
        The running sums of terms, which are zero between families.
    counters : ndarray of COUNTERS_DTYPE, shape (1,)
        The number of memoized terms.
    grid_spacing, row_weight : float
        As in `ScoreTermTables`.
    """

    values: np.ndarray
    rows: np.ndarray
    priors: np.ndarray
    log_gamma_priors: np.ndarray
    sums: np.ndarray
    counters: np.ndarray
    grid_spacing: float
    row_weight: float


def create_mixture_terms(
    state_count: int, row_count: int, grid_spacing: float, row_weight: float
) -> MixtureTerms:
    """Return empty tables for `state_count` states, and for counts up to `row_count`."""
    table_count = state_count + 1
    table_length = min(row_count, MAX_MEMOIZED_TERMS // table_count) + 1
    priors, log_gamma_priors, sums = np.zeros((3, table_count, COMPONENT_COUNT))
    priors[CONFIGURATION_TABLE] = CONCENTRATIONS
    return MixtureTerms(
        values=np.empty((table_count * table_length + 1, COMPONENT_COUNT)),
        rows=np.zeros((table_count, table_length), dtype=np.uint32),
        priors=priors,
        log_gamma_priors=log_gamma_priors,
        sums=sums,
        counters=np.zeros(1, dtype=COUNTERS_DTYPE),
        grid_spacing=grid_spacing,
        row_weight=row_weight,
    )


UNUSED_MIXTURE = create_mixture_terms(0, 0, 1.0, 1.0)  # what the other scores hold in its place


@jit_noinline
def set_child_priors(
    mixture: MixtureTerms, state_totals: np.ndarray, first_state: int, arity: int
) -> None:
    """Set the priors of a child's `arity` states from their `state_totals`, unless they are set."""
    if mixture.priors[first_state, 0] > 0:
        return
    weight_sum = 0.0
    for state in range(first_state, first_state + arity):
        weight_sum += math.sqrt(state_totals[state] * mixture.row_weight + 1)
    for component in range(COMPONENT_COUNT):
        concentration = mixture.priors[CONFIGURATION_TABLE, component]
        mixture.log_gamma_priors[CONFIGURATION_TABLE, component] = math.lgamma(concentration)
        for state in range(first_state, first_state + arity):
            weight = math.sqrt(state_totals[state] * mixture.row_weight + 1)
            prior = concentration * weight / weight_sum
            mixture.priors[state, component] = prior
            mixture.log_gamma_priors[state, component] = math.lgamma(prior)


@jit_internal
def add_mixture_term(mixture: MixtureTerms, sum_index: int, table: int, count: int) -> None:
    """Add the term of `count` in `table` to ``mixture.sums[sum_index]``."""
    is_in_table = count < mixture.rows.shape[1]
    row = mixture.rows[table, as_unsigned(count)] if is_in_table else np.uint32(SCRATCH_ROW)
    if row == SCRATCH_ROW:
        row = _compute_mixture_term(mixture, table, count)
    add_float_vector(mixture.sums[sum_index], mixture.values[row])


@jit_cold
def _compute_mixture_term(mixture: MixtureTerms, table: int, count: int) -> np.uint32:
    """Compute a term, memoize it if `count` is within the table, and return its row."""
    row = SCRATCH_ROW
    if count < mixture.rows.shape[1]:
        mixture.counters[0].term_count += 1
        row = mixture.counters[0].term_count
        mixture.rows[table, count] = row
    signed_spacing = -mixture.grid_spacing if table == CONFIGURATION_TABLE else mixture.grid_spacing
    case_count = count * mixture.row_weight
    log_case_count = math.log(case_count)
    for component in range(COMPONENT_COUNT):
        prior = mixture.priors[table, component]
        if case_count < MIN_SERIES_COUNT:
            log_gamma = math.lgamma(prior + case_count)
        else:
            log_gamma = _compute_log_gamma(prior, case_count, log_case_count)
        exact_term = log_gamma - mixture.log_gamma_priors[table, component]
        mixture.values[row, component] = np.rint(exact_term / mixture.grid_spacing) * signed_spacing
    return np.uint32(row)


@jit_internal
def _compute_log_gamma(prior: float, count: float, log_count: float) -> float:
    """Return ln Γ(prior + count) by Stirling's series. All components share one logarithm."""
    total = prior + count
    # ln(total / count) = 2 artanh(ratio), whose power series is summed by Horner's rule.
    ratio = prior / (total + count)
    series = 0.0
    for index in range(9):
        series = series * (ratio * ratio) + 2 / (17 - 2 * index)
    log_total = log_count + series * ratio
    return (total - 0.5) * log_total - total + HALF_LOG_TWO_PI + 1 / (12 * total)


@jit_noinline
def collect_mixture_sums(mixture: MixtureTerms, first_index: int, sum_count: int) -> float:
    """Add up consecutive `sums`, zero them, and return the log of the components' mean."""
    log_likelihoods = mixture.sums[first_index]
    for index in range(first_index + 1, first_index + sum_count):
        add_float_vector(log_likelihoods, mixture.sums[index])
        for component in range(COMPONENT_COUNT):
            mixture.sums[index, component] = 0.0
    maximum = -np.inf
    for component in range(COMPONENT_COUNT):
        maximum = max(maximum, log_likelihoods[component])
    total = 0.0
    for component in range(COMPONENT_COUNT):
        log_ratio = log_likelihoods[component] - maximum
        log_likelihoods[component] = 0.0
        if log_ratio > MIN_LOG_RATIO:
            total += math.exp(log_ratio)
    log_mean = math.log(total / COMPONENT_COUNT)
    return maximum + np.rint(log_mean / mixture.grid_spacing) * mixture.grid_spacing
