"""Order search, the default learner: annealing alternates with generating candidate parent sets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import cycle

import numpy as np

from repro._support.validation import check_count, check_flag
from repro.learners.base import BaseLearner, SearchReport
from repro.learners.operators.local_search import run_local_search
from repro.learners.ordering.annealing import anneal_regions, estimate_move_cost
from repro.learners.ordering.exploration import CandidateExplorer
from repro.learners.ordering.graphs import (
    ScoredGraph,
    draw_regions,
    draw_topological_order,
    recombine_graphs,
)
from repro.learners.ordering.index import CandidateIndex, build_candidate_index
from repro.learners.ordering.pacing import StallDetector, get_round_moves
from repro.learners.parent_sets.candidates import CandidateParentSets
from repro.learners.parent_sets.generator import TYPICAL_CELL_COUNT
from repro.model.constraints import Constraints
from repro.model.graph import Graph
from repro.scoring.scorer import Scorer

INITIAL_TEMPERATURES = (30.0, 10.0, 120.0, 20.0)  # Successive passes cycle through these.
MOVES_PER_SWEEP = 50  # A round's budget for candidates is one typical sweep for this many moves.
MAX_ANNEALING_PASSES = 4  # in one round
MIN_REGION_SIZE = 25
MAX_REGION_COUNT = 16


@dataclass(frozen=True)
class Order(BaseLearner):
    """Simulated annealing over orderings of the variables. The default learner, ``"order"``.

    Given an ordering, each variable takes its best candidate parent set among its predecessors,
    so the graph is acyclic [1]_. The search starts from the result of hill climbing, and never
    returns a worse graph. Each round anneals the ordering by random perturbations and insertion
    moves [2]_, keeps the changes that improve the graph, and then generates more candidates near
    those that came closest to being selected.

    Parameters
    ----------
    rounds : int, default 60
        The maximum number of rounds.
    patience : int, default 15
        Stop after this many consecutive rounds that together add at most 0.2% to the gain over
        hill climbing. An expensive round counts as up to four, and with fewer than 50 variables
        the value is scaled down, to a half at 20.
    moves : int, default 100
        The number of insertion moves per variable in an annealing pass. A round has one pass, or
        up to four if scoring is expensive. The first rounds have fewer moves.
    until_time_limit : bool, default False
        Use all of the `time_limit` of `repro.learn`, which is then required: wherever the search
        would stop, it starts again from its best graph with twice as many `moves`.

    Raises
    ------
    InputError
        If `rounds`, `patience` or `moves` is not a positive integer, or `until_time_limit` is not
        a Boolean.

    See Also
    --------
    Exact : Proves a graph optimal, on up to a few dozen variables.

    Notes
    -----
    Budgets are measured in estimated work, not in wall time, so the same cases and seed give the
    same graph, for any number of `jobs`. To search longer, raise `rounds`, `patience` and `moves`.

    References
    ----------
    .. [1] M. Teyssier and D. Koller (2005). Ordering-based search: a simple and effective
       algorithm for learning Bayesian networks. Proceedings of UAI 21, 584-590.
    .. [2] C. Lee and P. van Beek (2017). Metaheuristics for score-and-search Bayesian network
       structure learning. Proceedings of the 30th Canadian Conference on AI, 129-141.

    Examples
    --------
    >>> import repro
    >>> cases = repro.load_network("child").sample(1000, seed=0)
    >>> result = repro.learn(cases, repro.Order(rounds=10, moves=50), seed=0)
    >>> result.score > repro.learn(cases, "hc").score
    True
    """

    rounds: int = 60
    patience: int = 15
    moves: int = 100
    until_time_limit: bool = False

    def __post_init__(self) -> None:
        for name in ("rounds", "patience", "moves"):
            check_count(name, getattr(self, name), minimum=1)
        check_flag("until_time_limit", self.until_time_limit)

    @property
    def requires_time_limit(self) -> bool:
        """Whether only a time limit ends the search."""
        return self.until_time_limit

    def run_search(
        self,
        scorer: Scorer,
        constraints: Constraints,
        rng: np.random.Generator,
        start: Graph,
        report: SearchReport,
    ) -> Iterator[Graph]:
        """Yield the result of hill climbing, and then the best graph so far after each round."""
        graph = run_local_search(scorer, constraints, start)
        yield graph

        search = _OrderSearch(scorer, constraints, rng, graph)
        max_moves = int(self.moves)
        yield from search.run_rounds(self.rounds, self.patience, max_moves)
        while self.until_time_limit:
            max_moves *= 2
            yield from search.run_rounds(self.rounds, self.patience, max_moves)


class _OrderSearch:
    """The best graph and the candidates of one search, which persist across rounds."""

    def __init__(
        self, scorer: Scorer, constraints: Constraints, rng: np.random.Generator, start: Graph
    ) -> None:
        self._scorer = scorer
        self._constraints = constraints
        self._rng = rng
        self._explorer = CandidateExplorer(scorer, constraints)
        self._temperatures = cycle(INITIAL_TEMPERATURES)
        self._region_count = min(max(scorer.size // MIN_REGION_SIZE, 1), MAX_REGION_COUNT)
        self._sweep_cost = scorer.estimate_sweep_cost(TYPICAL_CELL_COUNT)
        self._annealing_work = 0
        self._local_optimum = start
        self._best = self._score_graph(start)

    def run_rounds(self, max_rounds: int, patience: int, max_moves: int) -> Iterator[Graph]:
        """Yield the best graph after each round. The last one is a local optimum."""
        scorer = self._scorer
        detector = StallDetector(patience, scorer.size, math.fsum(self._best.scores))
        moves = 0
        recorded_work = self._get_total_work()
        for round_number in range(1, max_rounds + 1):
            moves = get_round_moves(max_moves, moves)
            priorities = self._run_annealing_passes(moves)
            is_last_round = round_number == max_rounds
            if is_last_round or not detector.is_progress(math.fsum(self._best.scores)):
                self._run_hill_climbing()
            total_work = self._get_total_work()
            detector.record_round(math.fsum(self._best.scores), total_work - recorded_work)
            recorded_work = total_work
            yield Graph.from_bits(self._best.parents)
            if is_last_round or detector.has_stalled:
                return

            work = moves * scorer.size * self._sweep_cost // MOVES_PER_SWEEP
            self._explorer.explore_by_priority(self._best, priorities, work)
            if detector.stalled_rounds > 0:
                self._explorer.explore_triples()

    def _run_hill_climbing(self) -> None:
        """Climb from the best graph. One arc move may need many variables to be reordered."""
        graph = Graph.from_bits(self._best.parents)
        if graph != self._local_optimum:
            self._scorer.scheduler.run_checkpoint(graph)  # A limit must not discard this graph.
            self._local_optimum = run_local_search(self._scorer, self._constraints, graph)
            self._best = self._score_graph(self._local_optimum)

    def _run_annealing_passes(self, moves: int) -> np.ndarray:
        """Improve the best graph over the current candidates, and return their priorities.

        If sweeps cost much more than moves, several passes balance the two.
        """
        candidates = self._explorer.explore_graph(self._best)
        index = build_candidate_index(candidates)
        cost_ratio = self._sweep_cost // (MOVES_PER_SWEEP * estimate_move_cost(index))
        pass_count = min(max(cost_ratio, 1), MAX_ANNEALING_PASSES)
        priorities = (self._anneal_ordering(candidates, index, moves) for _ in range(pass_count))
        return reduce(np.maximum, priorities)

    def _anneal_ordering(
        self, candidates: CandidateParentSets, index: CandidateIndex, moves: int
    ) -> np.ndarray:
        """Improve the best graph by `moves` per variable, and return the candidates' priorities."""
        rng = self._rng
        order = draw_topological_order(self._best, rng)
        regions = draw_regions(self._best, self._region_count, rng)
        pool = self._explorer.generator.pool
        temperature = next(self._temperatures)
        states = anneal_regions(
            pool, self._constraints, index, order, regions, moves, temperature, rng
        )
        self._annealing_work += moves * len(order) * estimate_move_cost(index)

        # A run's last solution may be better than its best one in some of the variables.
        solutions = [state.best for state in states] + [state.accepted for state in states]
        selections = (solution[: len(order)] for solution in solutions)
        donors = (
            ScoredGraph(candidates.parents[families], candidates.scores[families])
            for families in selections
        )
        self._best = recombine_graphs(self._best, donors)
        return reduce(np.maximum, (state.exploration_priorities for state in states))

    def _score_graph(self, graph: Graph) -> ScoredGraph:
        return ScoredGraph(graph.bits, self._scorer.families(graph, counted=False))

    def _get_total_work(self) -> int:
        return self._annealing_work + self._explorer.generator.total_work
