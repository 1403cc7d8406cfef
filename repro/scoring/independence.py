"""The G² test of conditional independence.

G² is twice the log-likelihood gain of one additional parent, so one sweep tests a variable against
all the others. Each occupied stratum adds (occupied rows - 1) × (occupied columns - 1) degrees of
freedom.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from repro._support.errors import InputError
from repro.jit.bitsets import pack_bits
from repro.jit.decorators import jit_internal, jit_kernel, jit_noinline
from repro.model.graph import check_variables
from repro.scoring.counting.extension_scoring import sweep_extensions
from repro.scoring.counting.score_terms import ScoreTermTables, create_score_terms
from repro.scoring.engine import Engine, consume_work_budget, estimate_sweep_cost
from repro.scoring.scorer import Scorer, build_parent_mask
from repro.scoring.scores import SCORE_TOLERANCE, LogLikelihood


class GTestResult(NamedTuple):
    """The outcome of a G² test. The logarithm ranks associations whose p-values underflow."""

    statistic: float
    degrees_of_freedom: int
    log_p_value: float


def create_likelihood_terms(scorer: Scorer) -> ScoreTermTables:
    """Return the `terms` that `compute_g_statistics` needs for the cases of `scorer`."""
    return create_score_terms(scorer.cases, LogLikelihood())


def run_g_test(scorer: Scorer, first: int, second: int, given: Iterable[int] = ()) -> GTestResult:
    """Test whether variables `first` and `second` are independent given the variables `given`.

    Raises `InputError` if an index is invalid, or the table has far more cells than there are rows.
    """
    given = list(given)
    check_variables(scorer.size, second)
    given_bits = pack_bits(build_parent_mask(scorer.size, first, given))
    terms = create_likelihood_terms(scorer)
    statistics = np.empty(scorer.size)
    result = GTestResult(
        *_test_pair(scorer.engine, terms, first, given_bits, np.array([second]), statistics)
    )
    if math.isnan(result.statistic):
        raise InputError(
            f"the table of variable {first} with given={given} has too many cells for a G² test "
            f"on {scorer.cases.rows:,} rows"
        )
    return result


@jit_kernel
def _test_pair(
    engine: Engine,
    terms: ScoreTermTables,
    target: int,
    given: np.ndarray,
    candidates: np.ndarray,
    statistics: np.ndarray,
) -> tuple[float, int, float]:
    """Return the fields of a `GTestResult` for the only candidate, with NaN if the sweep fails."""
    if not compute_g_statistics(engine, terms, target, given, candidates, statistics):
        return np.nan, 0, np.nan
    statistic = statistics[candidates[0]]
    degrees_of_freedom = get_degrees_of_freedom(engine, candidates[0])
    return statistic, degrees_of_freedom, compute_log_p_value(statistic, degrees_of_freedom)


@jit_internal
def compute_g_statistics(
    engine: Engine,
    terms: ScoreTermTables,
    target: int,
    given: np.ndarray,
    candidates: np.ndarray,
    statistics: np.ndarray,
) -> bool:
    """Compute G² between `target` and each of `candidates`, conditional on `given`.

    Parameters
    ----------
    engine : Engine
    terms : ScoreTermTables
        From `create_likelihood_terms`.
    target : int
    given : ndarray of int64, shape (word_count,)
        The conditioning set, as a bitset.
    candidates : ndarray of int64, shape (candidate_count,)
        Variable indexes other than `target`.
    statistics : ndarray of float64, shape (variable_count,)
        Output, indexed by variable. The entry of `target` is overwritten too.

    Returns
    -------
    bool
        False if the table is too sparse for a sweep. `statistics` is then undefined.
    """
    cell_count = sweep_extensions(
        engine.sweep, engine.contingency, terms, target, given, candidates, statistics
    )
    consume_work_budget(engine, estimate_sweep_cost(engine, cell_count))
    for variable in candidates:
        statistics[variable] = 2 * (statistics[variable] - statistics[target])
    return cell_count > 0


@jit_internal
def get_degrees_of_freedom(engine: Engine, candidate: int) -> int:
    """Return the degrees of freedom of `candidate` in the latest `compute_g_statistics`."""
    return engine.sweep.accumulators.degrees_of_freedom[candidate]


@jit_noinline
def compute_log_p_value(statistic: float, degrees_of_freedom: int) -> float:
    """Return the logarithm of the χ² distribution's upper tail at `statistic`."""
    if degrees_of_freedom <= 0 or statistic <= SCORE_TOLERANCE:
        return 0.0
    # The tail is the regularized incomplete gamma function Q(shape, limit).
    shape = degrees_of_freedom / 2
    limit = statistic / 2
    log_prefactor = shape * math.log(limit) - limit - math.lgamma(shape)
    if limit < shape + 1:
        return math.log1p(-_sum_lower_tail_series(shape, limit) * math.exp(log_prefactor))
    return log_prefactor + math.log(_evaluate_upper_tail_fraction(shape, limit))


@jit_internal
def is_log_p_value_below(statistic: float, degrees_of_freedom: int, limit: float) -> bool:
    """Return whether Chernoff's bound, which is cheap, proves that log p is clearly below `limit`.

    It then is for fewer degrees of freedom too. The result is False if `statistic` is NaN.
    """
    if not statistic > degrees_of_freedom > 0:
        return False
    ratio = statistic / degrees_of_freedom
    return degrees_of_freedom * (1 + math.log(ratio) - ratio) / 2 < limit - SCORE_TOLERANCE


@jit_internal
def _sum_lower_tail_series(shape: float, limit: float) -> float:
    """Sum the power series of the lower incomplete gamma function, without its prefactor."""
    term = 1 / shape
    total = term
    while term > 1e-16 * total:
        shape += 1
        term *= limit / shape
        total += term
    return total


@jit_internal
def _evaluate_upper_tail_fraction(shape: float, limit: float) -> float:
    """Evaluate the upper incomplete gamma function's continued fraction by Lentz's method."""
    partial_denominator = limit + 1 - shape
    numerator_ratio = 1e300
    denominator_ratio = 1 / partial_denominator
    fraction = denominator_ratio
    step = 0
    while abs(numerator_ratio * denominator_ratio - 1) > 1e-14:
        step += 1
        partial_numerator = step * (shape - step)
        partial_denominator += 2
        denominator_ratio = 1 / (partial_denominator + partial_numerator * denominator_ratio)
        numerator_ratio = partial_denominator + partial_numerator / numerator_ratio
        fraction *= numerator_ratio * denominator_ratio
    return fraction
