"""MMPC's G² tests, and the minimum association of each variable with the current target."""

import math
from typing import NamedTuple

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.bitsets import create_bitsets, test_bit, toggle_bit
from repro.jit.decorators import jit_internal, jit_noinline, jit_record
from repro.learners.constraint_based.likelihood_cache import (
    LikelihoodCache,
    create_likelihood_cache,
    look_up_test,
    reserve_capacity,
    store_likelihood,
)
from repro.learners.constraint_based.subset_scan import (
    SubsetScan,
    compute_subset_table,
    create_subset_scan,
)
from repro.scoring.counting.score_terms import ScoreTermTables
from repro.scoring.engine import Engine, consume_work_budget, get_arity
from repro.scoring.independence import (
    compute_g_statistics,
    compute_log_p_value,
    create_likelihood_terms,
    get_degrees_of_freedom,
    is_log_p_value_below,
)
from repro.scoring.scorer import Scorer
from repro.scoring.scores import SCORE_TOLERANCE
from repro.scoring.table_statistics import run_table_test

MIN_CASES_PER_CELL = 5  # A test on a sparser table is skipped, and its pair stays dependent.
MIN_LOG_P_AT_MEAN = math.log(0.3)  # A χ² variable exceeds its mean with a higher probability.
WORK_PER_CELL = 5
WORK_PER_VARIABLE = 10

ASSOCIATION_DTYPE = np.dtype([("log_p_value", np.float64), ("statistic", np.float64)])


@jit_record
class Associations(NamedTuple):
    """The tests of one target among n variables. Kernels modify the arrays in place.

    Attributes
    ----------
    candidates : ndarray, shape (word_count,)
        The variables outside the CPC that no test has found independent of the target.
    weakest : ndarray of ASSOCIATION_DTYPE, shape (n,)
        Each candidate's minimum association with the target so far.
    marginal : ndarray of ASSOCIATION_DTYPE, shape (n, n)
        Above the diagonal, the unconditional associations of the targets so far.
    scan : SubsetScan
    cache : LikelihoodCache
    swept_variables, statistics : ndarray, shape (n,)
        Workspaces: the list of variables that a sweep tests, and their G² by variable.
    margins : ndarray of uint32
        The workspace of `run_table_test`.
    terms : ScoreTermTables
        The terms that make a family's score its log-likelihood.
    log_alpha : float
        The logarithm of the significance level.
    """

    candidates: np.ndarray
    weakest: np.ndarray
    marginal: np.ndarray
    scan: SubsetScan
    cache: LikelihoodCache
    swept_variables: np.ndarray
    statistics: np.ndarray
    margins: np.ndarray
    terms: ScoreTermTables
    log_alpha: float


def create_associations(scorer: Scorer, alpha: float) -> Associations:
    """Return the state for tests on the cases of `scorer`, at significance level `alpha`."""
    variable_count = scorer.size
    row_count = scorer.cases.rows
    scan = create_subset_scan(variable_count, row_count, row_count // MIN_CASES_PER_CELL)
    return Associations(
        candidates=create_bitsets(bit_count=variable_count),
        weakest=np.empty(variable_count, dtype=ASSOCIATION_DTYPE),
        marginal=np.empty((variable_count, variable_count), dtype=ASSOCIATION_DTYPE),
        scan=scan,
        cache=create_likelihood_cache(variable_count),
        swept_variables=np.empty(variable_count, dtype=np.int64),
        statistics=np.empty(variable_count),
        margins=np.empty(4 * min(scan.max_tested_cells, scan.max_counted_cells), dtype=np.uint32),
        terms=create_likelihood_terms(scorer),
        log_alpha=math.log(alpha),
    )


@jit_internal
def run_marginal_tests(engine: Engine, associations: Associations, target: int) -> None:
    """Start `target`, which follows all lower ones: test it against every other variable."""
    candidates = associations.candidates  # The last target has left it empty.
    given = associations.scan.conditioning_set
    for word in range(len(given)):
        given[word] = 0
    for variable in range(target + 1, len(associations.weakest)):
        toggle_bit(candidates, variable)
        associations.weakest[variable].log_p_value = -np.inf
        associations.weakest[variable].statistic = 0.0
    reserve_capacity(associations.cache)
    _sweep_candidates(engine, associations, target, get_arity(engine, target))
    for variable in range(target + 1, len(associations.weakest)):
        associations.marginal[target, variable] = associations.weakest[variable]

    # The test is symmetric, so the lower targets have run the rest.
    for variable in range(target):
        association = associations.marginal[variable, target]
        associations.weakest[variable] = association
        if association.log_p_value < associations.log_alpha:
            toggle_bit(candidates, variable)
    for variable in iterate_bits(candidates):
        if associations.weakest[variable].log_p_value > -np.inf:
            statistic = associations.weakest[variable].statistic
            _store_swept_family(
                engine, associations, target, variable, statistic, get_arity(engine, target)
            )


@jit_internal
def run_tests_given_member(
    engine: Engine, associations: Associations, target: int, member: int
) -> None:
    """Test `target` against every candidate, given `member` alone."""
    given = associations.scan.conditioning_set
    for word in range(len(given)):
        given[word] = 0
    toggle_bit(given, member)
    cell_count = get_arity(engine, target) * get_arity(engine, member)
    test_count = _sweep_candidates(engine, associations, target, cell_count)
    for variable in associations.swept_variables[:test_count]:
        if test_bit(associations.candidates, variable):
            statistic = associations.statistics[variable]
            _store_swept_family(engine, associations, target, variable, statistic, cell_count)


@jit_noinline
def _sweep_candidates(
    engine: Engine, associations: Associations, target: int, cell_count: int
) -> int:
    """Test the candidates given the scan's conditioning set, and return how many were testable.

    The table of `target` and that set has `cell_count` cells.
    """
    consume_work_budget(engine, WORK_PER_VARIABLE * len(associations.weakest))
    test_count = 0
    for variable in iterate_bits(associations.candidates):
        if cell_count * get_arity(engine, variable) <= associations.scan.max_tested_cells:
            associations.swept_variables[test_count] = variable
            test_count += 1
    if test_count == 0 and cell_count > get_arity(engine, target):
        return 0  # A marginal sweep still has to compute the target's log-likelihood.
    variables = associations.swept_variables[:test_count]
    given = associations.scan.conditioning_set
    statistics = associations.statistics
    compute_g_statistics(engine, associations.terms, target, given, variables, statistics)
    for variable in variables:
        degrees_of_freedom = get_degrees_of_freedom(engine, variable)
        _update_candidate(associations, variable, statistics[variable], degrees_of_freedom)
    return test_count


@jit_internal
def _store_swept_family(
    engine: Engine,
    associations: Associations,
    target: int,
    variable: int,
    statistic: float,
    cell_count: int,
) -> None:
    """Cache the extension by `variable` of the latest sweep's table, of `cell_count` cells."""
    log_likelihood = associations.statistics[target] + statistic / 2
    stratum_count = cell_count // get_arity(engine, target)
    parameter_count = (cell_count - stratum_count) * get_arity(engine, variable)
    given = associations.scan.conditioning_set
    store_likelihood(associations.cache, target, given, variable, log_likelihood, parameter_count)


@jit_internal
def run_scan_test(engine: Engine, associations: Associations, is_member: bool) -> bool:
    """Return whether the scan's variable depends on the target, given the current subset.

    Unless it `is_member` of the CPC, the result also updates its minimum association.
    """
    cursor = associations.scan.cursor[0]
    variable = cursor.variable
    if is_member:
        given = associations.scan.conditioning_set
        statistic, max_degrees_of_freedom = look_up_test(
            associations.cache, cursor.target, given, variable, get_arity(engine, variable)
        )
        if is_log_p_value_below(statistic, max_degrees_of_freedom, associations.log_alpha):
            return True
    statistic, degrees_of_freedom = _compute_scan_statistic(engine, associations)
    if is_member:
        return compute_log_p_value(statistic, degrees_of_freedom) < associations.log_alpha
    _update_candidate(associations, variable, statistic, degrees_of_freedom)
    return test_bit(associations.candidates, variable)


@jit_internal
def _compute_scan_statistic(engine: Engine, associations: Associations) -> tuple[float, int]:
    """Return G² and its degrees of freedom for the scan's current subset."""
    scan = associations.scan
    cursor = scan.cursor[0]
    target = cursor.target
    variable = cursor.variable
    given = scan.conditioning_set
    if cursor.cell_count > scan.max_counted_cells:
        variables = associations.swept_variables[:1]
        variables[0] = variable
        statistics = associations.statistics
        compute_g_statistics(engine, associations.terms, target, given, variables, statistics)
        return statistics[variable], get_degrees_of_freedom(engine, variable)

    start = compute_subset_table(engine, scan)
    statistic, degrees_of_freedom, log_likelihood, parameter_count = run_table_test(
        associations.terms,
        scan.counts[start : start + cursor.cell_count],
        get_arity(engine, variable),
        get_arity(engine, target),
        associations.margins,
    )
    consume_work_budget(engine, WORK_PER_CELL * cursor.cell_count)
    store_likelihood(associations.cache, target, given, variable, log_likelihood, parameter_count)
    return statistic, degrees_of_freedom


@jit_noinline
def _update_candidate(
    associations: Associations, variable: int, statistic: float, degrees_of_freedom: int
) -> None:
    """Apply a test's result to the minimum association, and remove `variable` if independent."""
    weakest = associations.weakest[variable]
    if is_log_p_value_below(statistic, degrees_of_freedom, weakest.log_p_value):
        return
    if statistic <= degrees_of_freedom and associations.log_alpha <= MIN_LOG_P_AT_MEAN:
        log_p = 0.0  # The exact p-value of an independent variable does not matter.
    else:
        log_p = compute_log_p_value(statistic, degrees_of_freedom)
    is_independent = log_p >= associations.log_alpha
    if is_independent or _is_stronger(weakest.log_p_value, weakest.statistic, log_p, statistic):
        weakest.log_p_value = log_p
        weakest.statistic = statistic
    if is_independent:
        toggle_bit(associations.candidates, variable)


@jit_internal
def find_max_min_variable(associations: Associations) -> int:
    """Return the candidate whose minimum association is the strongest, or -1 if there is none."""
    weakest = associations.weakest
    best = -1
    for variable in iterate_bits(associations.candidates):
        if best < 0 or _is_stronger(
            weakest[variable].log_p_value,
            weakest[variable].statistic,
            weakest[best].log_p_value,
            weakest[best].statistic,
        ):
            best = variable
    return best


@jit_internal
def _is_stronger(
    log_p: float, statistic: float, other_log_p: float, other_statistic: float
) -> bool:
    """Return whether the first association is stronger: a lower p-value or, if tied, higher G²."""
    if log_p == other_log_p or abs(log_p - other_log_p) <= SCORE_TOLERANCE:
        return statistic > other_statistic + SCORE_TOLERANCE
    return log_p < other_log_p
