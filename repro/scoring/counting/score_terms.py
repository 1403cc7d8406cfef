"""The term that one count adds to a score, computed once and then looked up.

A family's score is a sum of terms over its cells, minus a sum over its parent configurations,
minus a penalty. A term is ln Γ(prior + count) - ln Γ(prior) for K2 and BDeu. It is
count · ln count, represented by a prior of 0, for BIC, qNML and the log-likelihood.

Terms are rounded to a grid on which float64 sums are exact. A score is then the same to the last
bit in whatever order its cells are added, so neither the path through the engine, the state of
the cache nor the processor can break a tie.
"""

import math
from typing import NamedTuple

import numpy as np

from repro.jit.decorators import as_unsigned, jit_cold, jit_internal, jit_noinline, jit_record
from repro.model.cases import Cases
from repro.scoring.counting.mixture_terms import UNUSED_MIXTURE, MixtureTerms, create_mixture_terms
from repro.scoring.counting.penalties import Penalties, create_penalties
from repro.scoring.scores import K2, BDeu, Hierarchical, LogLikelihood, Score

MAX_TABLE_LENGTH = 16384  # larger counts are too rare to be worth memoizing
MAX_RETAINED_TABLES = 128

COUNTERS_DTYPE = np.dtype([("table_count", np.int64)], align=True)

# Offsets into `ScoreTermTables.values`: of a family's cell terms, and of its configuration terms.
FamilyTables = tuple[int, int]


@jit_record
class ScoreTermTables(NamedTuple):
    """A score function, with a memoized table of terms for each prior in use.

    Attributes
    ----------
    values : ndarray of float64, shape (table_capacity * table_length,)
        The concatenated tables, each indexed by count. NaN marks a term not yet computed.
    priors : ndarray of float64, shape (table_capacity,)
        The prior of each table.
    log_gamma_priors : ndarray of float64, shape (table_capacity,)
        ln Γ of each prior.
    counters : ndarray of COUNTERS_DTYPE, shape (1,)
    table_length : int
    grid_spacing : float
        The power of two of which every term is a multiple.
    cell_prior : float
        The pseudocount of each cell: 1 for K2, otherwise 0.
    ess : float
        The pseudocount of a whole family: BDeu's equivalent sample size, otherwise 0.
    row_weight : float
        The number of cases that one counted row stands for.
    penalties : Penalties
    is_mixture : bool
        Whether the score is the hierarchical one, whose terms are those of `mixture` instead.
    mixture : MixtureTerms
    """

    values: np.ndarray
    priors: np.ndarray
    log_gamma_priors: np.ndarray
    counters: np.ndarray
    table_length: int
    grid_spacing: float
    cell_prior: float
    ess: float
    row_weight: float
    penalties: Penalties
    is_mixture: bool
    mixture: MixtureTerms


def create_score_terms(cases: Cases, score: Score | LogLikelihood) -> ScoreTermTables:
    """Return empty tables of the terms of `score` on `cases`."""
    case_count = cases.rows * cases.row_weight
    max_term_sum = case_count * (math.log(case_count) + 64)
    grid_spacing = 2.0 ** (math.ceil(math.log2(max_term_sum)) - 53)
    table_length = min(cases.rows + 1, MAX_TABLE_LENGTH)
    # A sweep needs two tables for the family, and two for each arity among the candidates.
    table_capacity = MAX_RETAINED_TABLES + 2 + 2 * len(set(cases.arities.tolist()))
    row_weight = float(cases.row_weight)
    mixture = UNUSED_MIXTURE
    if isinstance(score, Hierarchical):
        state_count = int(cases.arities.sum())
        mixture = create_mixture_terms(state_count, cases.rows, grid_spacing, row_weight)
    return ScoreTermTables(
        values=np.empty(table_capacity * table_length),
        priors=np.empty(table_capacity),
        log_gamma_priors=np.empty(table_capacity),
        counters=np.zeros(1, dtype=COUNTERS_DTYPE),
        table_length=table_length,
        grid_spacing=grid_spacing,
        cell_prior=1.0 if isinstance(score, K2) else 0.0,
        ess=float(score.ess) if isinstance(score, BDeu) else 0.0,
        row_weight=row_weight,
        penalties=create_penalties(cases, score, grid_spacing),
        is_mixture=mixture is not UNUSED_MIXTURE,
        mixture=mixture,
    )


@jit_internal
def reserve_tables(terms: ScoreTermTables) -> None:
    """Ensure capacity for the tables of one family or sweep. This may invalidate all offsets."""
    counters = terms.counters[0]
    if counters.table_count > MAX_RETAINED_TABLES:
        counters.table_count = 0


@jit_internal
def find_family_tables(
    terms: ScoreTermTables, arity: int, configuration_count: float
) -> FamilyTables:
    """Return the tables for a child of `arity` states, creating them if necessary."""
    cell_prior = terms.cell_prior + terms.ess / (configuration_count * arity)
    configuration_prior = terms.cell_prior * arity + terms.ess / configuration_count
    cell_table = _find_or_create_table(terms, cell_prior)
    configuration_table = _find_or_create_table(terms, configuration_prior)
    return cell_table, configuration_table


@jit_noinline
def _find_or_create_table(terms: ScoreTermTables, prior: float) -> int:
    """Return the offset in `terms.values` of the table for `prior`."""
    counters = terms.counters[0]
    index = 0
    while index < counters.table_count and terms.priors[index] != prior:
        index += 1
    table_offset = index * terms.table_length
    if index == counters.table_count:
        counters.table_count += 1
        terms.priors[index] = prior
        terms.log_gamma_priors[index] = math.lgamma(prior)
        table = terms.values[table_offset:]
        for count in range(terms.table_length):
            table[count] = np.nan
        table[0] = 0.0
    return table_offset


@jit_internal
def get_term(terms: ScoreTermTables, table_offset: int, count: int) -> float:
    """Return the term of `count` in the table that starts at `table_offset`."""
    term = terms.values[as_unsigned(table_offset + count)] if count < terms.table_length else np.nan
    return _compute_term(terms, table_offset, count) if np.isnan(term) else term


@jit_cold
def _compute_term(terms: ScoreTermTables, table_offset: int, count: int) -> float:
    """Compute a term, and memoize it if `count` is within the table."""
    index = as_unsigned(table_offset) // as_unsigned(terms.table_length)
    prior = terms.priors[index]
    case_count = count * terms.row_weight
    if prior == 0:
        exact_term = case_count * math.log(case_count)
    else:
        exact_term = math.lgamma(prior + case_count) - terms.log_gamma_priors[index]
    term = np.rint(exact_term / terms.grid_spacing) * terms.grid_spacing
    if count < terms.table_length:
        terms.values[table_offset + count] = term
    return term
