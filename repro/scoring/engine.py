"""What kernels call for scores: of one family, or of all its one-parent extensions.

Parent sets are bitsets. Results go through the score cache, and all counting is charged to a work
budget, in units of roughly one processor cycle. `scheduler` says what a kernel does when the
budget is exhausted.
"""

from typing import NamedTuple

import numpy as np

from repro._support.errors import InputError
from repro.jit.bitsets import count_bits, test_bit, toggle_bit
from repro.jit.decorators import jit_internal, jit_record, jit_shared
from repro.model.cases import Cases
from repro.scoring.cache import (
    ScoreCache,
    allocate_extension_row,
    create_score_cache,
    find_or_create_slot,
)
from repro.scoring.counting.bitmaps import should_use_bitmaps, sum_terms_by_bitmaps
from repro.scoring.counting.contingency import (
    ContingencyWorkspace,
    count_configurations,
    create_contingency_workspace,
    sum_terms_by_rows,
)
from repro.scoring.counting.extension_scoring import (
    SweepWorkspace,
    create_sweep_workspace,
    sweep_extensions,
)
from repro.scoring.counting.mixture_counting import sum_mixture_terms
from repro.scoring.counting.penalties import compute_penalty
from repro.scoring.counting.score_terms import (
    ScoreTermTables,
    create_score_terms,
    find_family_tables,
    reserve_tables,
)
from repro.scoring.counting.small_tables import (
    is_small_table,
    sum_terms_of_small_table,
)
from repro.scoring.request_log import RequestLog, create_request_log
from repro.scoring.scores import LogLikelihood, Score

MAX_ONE_HOT_BITS = 32 * 10**9  # the row count times the total state count

BUDGET_DTYPE = np.dtype([("remaining_work", np.int64)], align=True)


@jit_record
class Engine(NamedTuple):
    """All the state that kernels need to score families on one set of cases.

    Attributes
    ----------
    contingency : ContingencyWorkspace
        The cases, and the buffers for counting one family's table.
    sweep : SweepWorkspace
        The buffers for counting all of a family's extensions together.
    variables_by_arity : ndarray of int64, shape (variable_count,)
        All variables, in ascending order of arity.
    terms : ScoreTermTables
        The score function.
    cache : ScoreCache
    request_log : RequestLog
    budget : ndarray of BUDGET_DTYPE, shape (1,)
        The work that remains until the next checkpoint.
    """

    contingency: ContingencyWorkspace
    sweep: SweepWorkspace
    variables_by_arity: np.ndarray
    terms: ScoreTermTables
    cache: ScoreCache
    request_log: RequestLog
    budget: np.ndarray


def create_engine(cases: Cases, score: Score | LogLikelihood, count_effort: bool = False) -> Engine:
    """Return an engine for `score` on `cases`. Raise `InputError` if they are too large."""
    if not cases.is_complete:
        raise InputError(
            "cases has missing values, and a family has a score only on complete cases; "
            "use repro.score for a whole graph"
        )
    arities = cases.arities
    state_count = int(arities.sum())
    if state_count * cases.rows > MAX_ONE_HOT_BITS:
        raise InputError(
            f"row count {cases.rows:,} times total state count {state_count:,} exceeds the "
            f"maximum of {MAX_ONE_HOT_BITS:,}; drop or merge states, or use fewer rows"
        )
    codes = np.ascontiguousarray(cases.codes, dtype=np.uint16)
    contingency = create_contingency_workspace(codes, arities)
    return Engine(
        contingency=contingency,
        sweep=create_sweep_workspace(contingency),
        variables_by_arity=arities.argsort(),
        terms=create_score_terms(cases, score),
        cache=create_score_cache(len(arities)),
        request_log=create_request_log(len(arities), count_effort),
        budget=np.zeros(1, dtype=BUDGET_DTYPE),
    )


@jit_internal
def get_row_count(engine: Engine) -> int:
    """Return the number of cases."""
    return len(engine.contingency.cell_keys)


@jit_internal
def get_arity(engine: Engine, variable: int) -> int:
    """Return the number of states of `variable`."""
    return engine.contingency.arities[variable]


@jit_internal
def get_swept_cell_count(engine: Engine) -> int:
    """Return the number of occupied cells that the latest sweep visited."""
    return engine.sweep.accumulators.family[0].cell_count


@jit_internal
def consume_work_budget(engine: Engine, work: int) -> bool:
    """Subtract `work` from the budget, and return whether a checkpoint is due."""
    budget = engine.budget[0]
    budget.remaining_work -= work
    return budget.remaining_work < 0


@jit_internal
def request_checkpoint(engine: Engine) -> None:
    """Exhaust the budget, so that the running kernel returns after its current step."""
    engine.budget[0].remaining_work = -1


@jit_internal
def estimate_sweep_cost(engine: Engine, cell_count: int) -> int:
    """Return the work of sweeping `cell_count` cells or, for 0, of counting each extension alone.

    The order search budgets its rounds by this model, so retuning it changes that search's results.
    """
    if cell_count == 0:
        return 20 * engine.contingency.codes.size
    sweep = engine.sweep
    work_per_row = 4 + 3 * len(sweep.one_hot_rows)
    work_per_cell = 4 * len(sweep.accumulators.states)
    return len(sweep.sorted_rows) * work_per_row + cell_count * work_per_cell


@jit_internal
def compute_score_bound(engine: Engine, child: int, parents: np.ndarray, added_arity: int) -> float:
    """Bound the score of `child` with `parents` and another of at least `added_arity` states.

    The bound is the score of a perfect fit, which is minus the penalty. For an `added_arity` of 1,
    it also holds without another parent.
    """
    configuration_count = count_configurations(engine.contingency, parents) * added_arity
    parent_count = count_bits(parents) + (added_arity > 1)
    arity = get_arity(engine, child)
    return -compute_penalty(engine.terms.penalties, arity, configuration_count, parent_count)


@jit_internal
def get_family_score(engine: Engine, child: int, parents: np.ndarray) -> float:
    """Return the score of `child` with `parents`, without recording a request."""
    return get_slot_score(engine, find_cache_slot(engine, child, parents), child, parents)


@jit_internal
def find_cache_slot(engine: Engine, child: int, parents: np.ndarray) -> int:
    """Return the family's cache slot, and request a checkpoint if the cache is full."""
    slot = find_or_create_slot(engine.cache, child, parents)
    if slot == 0:
        request_checkpoint(engine)
    return slot


@jit_internal
def get_slot_score(engine: Engine, slot: int, child: int, parents: np.ndarray) -> float:
    """Return the score of the family in `slot`, computing it on a cache miss."""
    scores = engine.cache.scores
    if np.isnan(scores[slot]):
        scores[slot] = _compute_family_score(engine, child, parents)
        consume_work_budget(engine, 4 * get_row_count(engine))
    return scores[slot]


@jit_internal
def get_extension_row(engine: Engine, child: int, parents: np.ndarray) -> int:
    """Return the row of `engine.cache.extension_scores` that has the family's extension scores.

    The row is as `compute_extension_scores` fills it, and is valid until the next call. The result
    is an index because a function without Numba's reference counting cannot return a view.
    """
    cache = engine.cache
    slot = find_cache_slot(engine, child, parents)
    if cache.extension_rows[slot]:
        return cache.extension_rows[slot]
    row = allocate_extension_row(cache, slot)
    if row == 0:
        request_checkpoint(engine)
    scores = cache.extension_scores[row]
    compute_extension_scores(engine, child, parents, -np.inf, scores)
    cache.scores[slot] = scores[child]
    return row


@jit_shared
def compute_extension_scores(
    engine: Engine, child: int, parents: np.ndarray, threshold: float, scores: np.ndarray
) -> int:
    """Score `child` with each variable as an additional parent, bypassing the cache.

    Parameters
    ----------
    engine : Engine
    child : int
    parents : ndarray of int64, shape (word_count,)
        The current parents. Modified during the call, and restored.
    threshold : float
        An extension whose penalty rules out a score above this is not counted, and gets -inf.
    scores : ndarray of float64, shape (variable_count,)
        Output. ``scores[child]`` is the score of the unextended family. The entries of `parents`
        are undefined.

    Returns
    -------
    int
        The work that was charged to the budget.
    """
    candidates = engine.variables_by_arity
    candidate_count = len(candidates)
    while candidate_count:
        variable = candidates[candidate_count - 1]
        if compute_score_bound(engine, child, parents, get_arity(engine, variable)) > threshold:
            break
        scores[variable] = -np.inf
        candidate_count -= 1
    candidates = candidates[:candidate_count]
    cell_count = sweep_extensions(
        engine.sweep, engine.contingency, engine.terms, child, parents, candidates, scores
    )
    if cell_count == 0:  # the table is too sparse for a sweep
        scores[child] = _compute_family_score(engine, child, parents)
        for variable in candidates:
            if variable == child or test_bit(parents, variable):
                scores[variable] = scores[child]
                continue
            toggle_bit(parents, variable)
            scores[variable] = _compute_family_score(engine, child, parents)
            toggle_bit(parents, variable)
    work = estimate_sweep_cost(engine, cell_count)
    consume_work_budget(engine, work)
    return work


@jit_shared
def _compute_family_score(engine: Engine, child: int, parents: np.ndarray) -> float:
    """Count one family's table by the cheapest method, and return its score."""
    contingency = engine.contingency
    terms = engine.terms
    bitmaps = engine.sweep.bitmaps
    arity = contingency.arities[child]
    configuration_count = count_configurations(contingency, parents)
    reserve_tables(terms)
    tables = find_family_tables(terms, arity, configuration_count)
    cell_count = configuration_count * arity
    is_small = is_small_table(contingency, cell_count) and not terms.is_mixture
    row_pass_cost = get_row_count(engine) * (1 if is_small else 4)
    use_bitmaps = should_use_bitmaps(bitmaps, cell_count, 1, row_pass_cost)
    if terms.is_mixture:
        score = sum_mixture_terms(bitmaps, contingency, terms.mixture, child, parents, use_bitmaps)
    elif use_bitmaps:
        score = sum_terms_by_bitmaps(bitmaps, contingency, terms, child, parents, tables)
    elif is_small:
        score = sum_terms_of_small_table(contingency, terms, child, parents, tables)
    else:
        score = sum_terms_by_rows(contingency, terms, child, parents, tables)
    return score - compute_penalty(terms.penalties, arity, configuration_count, count_bits(parents))
