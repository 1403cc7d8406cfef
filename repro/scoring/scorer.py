"""The scorer that a learner receives: the engine's interface for Python code."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repro._support.errors import InputError
from repro.jit.bitset_iterator import iterate_bits
from repro.jit.bitsets import count_bits, create_bitsets, test_bit
from repro.jit.decorators import jit_internal, jit_kernel
from repro.model.cases import Cases
from repro.model.graph import Graph, check_graph_size, check_variables
from repro.scoring.cache import MAX_CACHE_BYTES
from repro.scoring.effort import EffortCounter, record_gain_requests, request_family_score
from repro.scoring.engine import (
    Engine,
    consume_work_budget,
    create_engine,
    estimate_sweep_cost,
    get_extension_row,
    get_family_score,
)
from repro.scoring.scheduler import KernelScheduler
from repro.scoring.scores import Score, resolve_score

WORK_PER_LOOKUP = 100


class Scorer:
    """Scores families and graphs on a set of cases, and caches the scores.

    `repro.learn` creates one and passes it to the learner. Variables are column indexes, from 0 to
    ``size - 1``. Scores are natural logarithms, and higher is better. A scorer is not thread-safe.

    Parameters
    ----------
    cases : Cases
        Encoded cases, such as ``result.cases``.
    score : {"hierarchical", "bic", "qnml", "bdeu", "k2"} or score object, default "bic"
        The score function.
    count_effort : bool, default False
        Whether to count the requested scores for `get_effort`.
    max_cache_bytes : int, default 512 MiB
        The cache is emptied instead of growing past this size. Scores do not depend on it.

    Attributes
    ----------
    size : int
        The number of variables.
    arities : ndarray of int64, shape (size,)
        The number of states of each variable.
    cases : Cases
        The encoded cases.
    score : score object
        The score function.
    scheduler : KernelScheduler
        Runs the built-in learners' kernels. Internal.

    Raises
    ------
    InputError
        If `score` is unknown, or the row count times the total state count exceeds 32 billion.

    Examples
    --------
    A learner that gives each variable its best single parent among the preceding variables:

    >>> import repro
    >>> def add_best_parents(scorer, constraints, rng, graph):
    ...     for child in range(1, scorer.size):
    ...         gains = scorer.gains(child, [])[:child]
    ...         if gains.max() > 0:
    ...             graph.add(int(gains.argmax()), child)
    ...     yield graph
    >>> cases = repro.load_network("asia").sample(1000)
    >>> result = repro.learn(cases, add_best_parents)
    >>> ("smoke", "bronc") in result.dag.arcs
    True

    A gain is the difference between two family scores:

    >>> scorer = repro.Scorer(result.cases, "k2")
    >>> float(scorer.gains(4, [])[2]) == scorer.family(4, [2]) - scorer.family(4, [])
    True
    """

    def __init__(
        self,
        cases: Cases,
        score: str | Score = "bic",
        count_effort: bool = False,
        max_cache_bytes: int = MAX_CACHE_BYTES,
    ) -> None:
        self.cases = cases
        self.score = resolve_score(score)
        self.size = len(cases.nodes)
        self.arities = cases.arities
        self._bitsets = create_bitsets(2, bit_count=self.size)  # Parents and candidates.
        engine = create_engine(cases, self.score, count_effort)
        self._effort_counter = (
            EffortCounter(engine.request_log, self.size) if count_effort else None
        )
        self.scheduler = KernelScheduler(engine, self._effort_counter, max_cache_bytes)

    @property
    def engine(self) -> Engine:
        """The state that kernels take, valid until the next checkpoint. Internal."""
        return self.scheduler.engine

    def family(self, child: int, parents: Iterable[int]) -> float:
        """Return the score of one variable given its parents.

        Parameters
        ----------
        child : int
            The variable.
        parents : iterable of int
            Its parents, in any order.

        Returns
        -------
        float
            The family's score. It counts as one request.

        Raises
        ------
        InputError
            If an index is out of range, or `parents` contains `child`.
        """
        indexes = _pack_indexes(self.size, (child, *parents))
        score = self.scheduler.call_kernel(_score_family, indexes, self._bitsets)
        if score != score:  # NaN
            check_family(self.size, indexes[0], indexes[1:])
        return score

    def gains(
        self, child: int, parents: Iterable[int], candidates: Iterable[int] | None = None
    ) -> NDArray[np.float64]:
        """Return the change in a family's score from each candidate as an additional parent.

        One pass over the cases computes all of them, which is faster than calling `family` for
        each. Constraints and cycles are not checked. Pass the legal `candidates`, so that the
        effort is that of a built-in learner.

        Parameters
        ----------
        child : int
            The variable.
        parents : iterable of int
            Its current parents, in any order.
        candidates : iterable of int, optional
            The variables to try, such as ``constraints.list_addable_parents(graph, child)``. By
            default, all.

        Returns
        -------
        ndarray of float64, shape (size,)
            The gains by variable, with -inf for `child`, `parents` and those that are not
            candidates. Every other gain counts as two requests.

        Raises
        ------
        InputError
            If an index is out of range, or `parents` contains `child`.
        """
        family = (child, *parents)
        indexes = _pack_indexes(self.size, family if candidates is None else (*family, *candidates))
        gains = np.empty(self.size)
        is_valid = self.scheduler.call_kernel(
            _compute_gains, indexes, len(family), candidates is None, self._bitsets, gains
        )
        if not is_valid:
            check_variables(self.size, *indexes)
            check_family(self.size, child, family[1:])
        return gains

    def families(self, graph: Graph, counted: bool = True) -> NDArray[np.float64]:
        """Return the score of each variable given its parents in a graph.

        Parameters
        ----------
        graph : Graph
            A graph of `size` variables.
        counted : bool, default True
            Whether each family counts as a request.

        Returns
        -------
        ndarray of float64, shape (size,)
            The family scores.

        Raises
        ------
        InputError
            If ``graph.size`` differs from `size`, or a variable is its own parent.
        """
        check_graph_size(graph, self.size)
        return compute_family_scores(self.scheduler, graph.bits, counted)

    def total(self, graph: Graph, counted: bool = True) -> float:
        """Return the score of a graph.

        Parameters
        ----------
        graph : Graph
            A graph of `size` variables.
        counted : bool, default True
            Whether each family counts as a request.

        Returns
        -------
        float
            The sum of the family scores.

        Raises
        ------
        InputError
            If ``graph.size`` differs from `size`, or a variable is its own parent.
        """
        # Unlike `sum`, `cumsum` adds in the same order on every processor.
        return float(self.families(graph, counted).cumsum()[-1])

    def score_population(self, graphs: Iterable[Graph]) -> NDArray[np.float64]:
        """Return the score of each of many graphs, in one compiled call.

        Parameters
        ----------
        graphs : iterable of Graph
            Graphs of `size` variables. Each family of each counts as a request.

        Returns
        -------
        ndarray of float64, shape (graph count,)
            What `total` returns for each.

        Raises
        ------
        InputError
            As for `total`.
        """
        graphs = list(graphs)
        for graph in graphs:
            check_graph_size(graph, self.size)
        parent_sets = np.array([graph.bits for graph in graphs], dtype=np.int64)
        parent_sets = parent_sets.reshape(-1, self._bitsets.shape[1])
        scores = compute_family_scores(self.scheduler, parent_sets, counted=True)
        return scores.reshape(-1, self.size).cumsum(axis=1)[:, -1]

    def get_effort(self) -> tuple[int, int, float] | tuple[None, None, None]:
        """Return the effort so far, or three times None unless `count_effort` is true.

        Returns
        -------
        test : int or None
            TEst: the number of family scores requested, repeats included.
        dest : int or None
            DEst: the number of distinct families among them.
        nvars : float or None
            NVars: the mean number of variables in a distinct family.
        """
        if self._effort_counter is None:
            return None, None, None
        return self._effort_counter.get_effort()

    def estimate_sweep_cost(self, cell_count: int) -> int:
        """Estimate the cost of one uncached call of `gains`.

        Parameters
        ----------
        cell_count : int
            The number of occupied cells in the family's table.

        Returns
        -------
        int
            Approximate processor cycles, from a model that is the same on every machine.
        """
        return estimate_sweep_cost.py_func(self.engine, cell_count)  # type: ignore[attr-defined]


def check_family(variable_count: int, child: int, parents: Sequence[int]) -> None:
    """Raise `InputError` if an index is invalid, or `parents` contains `child`."""
    check_variables(variable_count, child, *parents)
    if child in parents:
        raise InputError(f"parents contains the child {child}; a variable cannot be its own parent")


def build_parent_mask(variable_count: int, child: int, parents: Iterable[int]) -> np.ndarray:
    """Return a Boolean mask of `parents`. Raise `InputError` if the family is invalid."""
    parents = list(parents)
    check_family(variable_count, child, parents)
    is_parent = np.zeros(variable_count, dtype=bool)
    is_parent[parents] = True
    return is_parent


def _pack_indexes(variable_count: int, variables: tuple[int, ...]) -> array[int]:
    """Return `variables` as int64, or raise `InputError`. A kernel checks their range."""
    try:
        return array("q", variables)
    except TypeError, OverflowError:
        check_variables(variable_count, *variables)
        raise


def compute_family_scores(
    scheduler: KernelScheduler, parent_sets: np.ndarray, counted: bool
) -> np.ndarray:
    """Return the family score of each row of `parent_sets`: the `bits` of consecutive graphs.

    The caller has checked their size. Raises `InputError` if a variable is its own parent.
    """
    scores = np.empty(len(parent_sets))
    parent_sets = np.ascontiguousarray(parent_sets, dtype=np.int64)
    scored_count = 0
    while True:
        scored_count = scheduler.call_kernel(
            _score_families, parent_sets, bool(counted), scores, scored_count
        )
        if scored_count == len(scores):
            return scores
        if scored_count < 0:
            raise InputError(f"graph has a self loop: variable {~scored_count} is its own parent")


@jit_internal
def _read_indexes(engine: Engine, indexes: Any, family_size: int, bitsets: np.ndarray) -> bool:
    """Set the two `bitsets` to the parents and the candidates, and return whether they are valid.

    `indexes` has the child, then its parents and, from `family_size` on, the candidates.
    """
    for word in range(bitsets.shape[1]):
        bitsets[0, word] = 0
        bitsets[1, word] = 0
    for index in range(len(indexes)):
        variable = indexes[index]
        if not 0 <= variable < len(engine.variables_by_arity):
            return False
        if index > 0:
            bitsets[int(index >= family_size), variable >> 6] |= 1 << (variable & 63)
    return not test_bit(bitsets[0], indexes[0])


@jit_kernel
def _score_family(engine: Engine, indexes: Any, bitsets: np.ndarray) -> float:
    """Request the score of the family in `indexes`, or return NaN if it is invalid."""
    if not _read_indexes(engine, indexes, len(indexes), bitsets):
        return np.nan
    return request_family_score(engine, indexes[0], bitsets[0])


@jit_kernel
def _compute_gains(
    engine: Engine,
    indexes: Any,
    family_size: int,
    use_all_variables: bool,
    bitsets: np.ndarray,
    gains: np.ndarray,
) -> bool:
    """Fill `gains`, of shape (variable_count,). Return False if `_read_indexes` does."""
    if not _read_indexes(engine, indexes, family_size, bitsets):
        return False
    child = indexes[0]
    parents = bitsets[0]
    candidates = bitsets[1]
    for word in range(len(parents)):
        if use_all_variables:
            candidates[word] = ~(-2 << min(len(gains) - 1 - 64 * word, 63))
        candidates[word] &= ~parents[word]
    candidates[child >> 6] &= ~(1 << (child & 63))
    for variable in range(len(gains)):
        gains[variable] = -np.inf
    if count_bits(candidates):
        record_gain_requests(engine, child, parents, candidates)
        scores = engine.cache.extension_scores[get_extension_row(engine, child, parents)]
        for candidate in iterate_bits(candidates):
            gains[candidate] = scores[candidate] - scores[child]
    return True


@jit_kernel
def _score_families(
    engine: Engine,
    parent_sets: np.ndarray,
    counted: bool,
    scores: np.ndarray,
    scored_count: int,
) -> int:
    """Set `scores` to the family score of each row of `parent_sets`, from `scored_count` on.

    Returns the new `scored_count` when it is complete or a checkpoint is due, or ``~child`` if
    that variable is its own parent.
    """
    for index in range(scored_count, len(parent_sets)):
        child = index % len(engine.variables_by_arity)
        if test_bit(parent_sets[index], child):
            return ~child
        if consume_work_budget(engine, WORK_PER_LOOKUP):
            return index
        if counted:
            scores[index] = request_family_score(engine, child, parent_sets[index])
        else:
            scores[index] = get_family_score(engine, child, parent_sets[index])
    return len(parent_sets)
