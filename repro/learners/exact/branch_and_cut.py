"""The optimal graph as an integer program (Jaakkola et al. 2010; Cussens 2011).

A binary indicator selects one candidate family for each child, and cuts exclude cycles. A node of
the search tree is a set of allowed families. Its relaxation is tightened by cuts, families that
cannot improve on the incumbent are removed, and the rest is split on the presence of an arc.
"""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from repro.jit.bitsets import pack_bits, unpack_bits
from repro.learners.exact.branching import ArcBrancher
from repro.learners.exact.cut_separation import Selection, find_violated_cuts
from repro.learners.exact.relaxation import Relaxation
from repro.learners.exact.rounding import build_greedy_dag
from repro.learners.parent_sets.candidates import (
    CandidateParentSets,
    find_best_families,
    get_best_scores,
)
from repro.model.graph import Graph
from repro.scoring.scorer import Scorer
from repro.scoring.scores import SCORE_TOLERANCE

MIN_GAP_REDUCTION = 0.02  # A round of cuts that closes less of a node's gap has stalled.
MAX_STALLED_ROUNDS = 2
MAX_STALLED_ROOT_ROUNDS = 4
DEEP_CUT_VIOLATION = 0.45


@dataclass(order=True)
class _Node:
    """A bitset of allowed families, and a lower bound on the loss of their DAGs."""

    min_loss: float
    allowed_families: np.ndarray = field(compare=False)


def solve_branch_and_cut(
    scorer: Scorer,
    candidates: CandidateParentSets,
    start: Graph,
    report_bound: Callable[[float], None],
) -> Graph:
    """Return the best acyclic selection of `candidates`, with `start` as the first incumbent.

    Each checkpoint receives the incumbent, after `report_bound` received a bound on the score.
    """
    max_score = float(get_best_scores(candidates).sum())

    def run_checkpoint() -> None:
        report_bound(max_score - max(search.get_min_loss() - SCORE_TOLERANCE, 0.0))
        scorer.scheduler.run_checkpoint(search.best_graph)

    search = _TreeSearch(candidates, start, run_checkpoint)
    search.close_all_nodes()
    return search.best_graph


class _TreeSearch:
    """Best-first search for the DAG of least loss. `best_graph` is the incumbent."""

    def __init__(
        self, candidates: CandidateParentSets, start: Graph, run_checkpoint: Callable[[], None]
    ) -> None:
        self._candidates = candidates
        self._relaxation = Relaxation(candidates, run_checkpoint)
        self._brancher = ArcBrancher(candidates, self._relaxation)
        self._rng = np.random.default_rng(0)
        self._current_node = _Node(0.0, pack_bits(np.ones(len(candidates.scores), dtype=bool)))
        self._open_nodes: list[_Node] = []  # a heap
        self.best_graph = start
        self._best_loss = np.inf
        self._update_incumbent(find_best_families(candidates, start.bits))

    def get_min_loss(self) -> float:
        """Return a lower bound on the loss of every DAG."""
        return min(self._best_loss, min([self._current_node, *self._open_nodes[:1]]).min_loss)

    def close_all_nodes(self) -> None:
        """Search until no DAG can beat the incumbent by more than `SCORE_TOLERANCE`."""
        self._process_node(self._current_node, MAX_STALLED_ROOT_ROUNDS)
        while self._open_nodes and self._get_gap(self._open_nodes[0].min_loss) > 0:
            self._current_node = heapq.heappop(self._open_nodes)
            self._process_node(self._current_node, MAX_STALLED_ROUNDS)

    def _get_gap(self, min_loss: float) -> float:
        """Return how far the bound `min_loss` is from proving the incumbent optimal."""
        return self._best_loss - SCORE_TOLERANCE - min_loss

    def _update_incumbent(self, families: np.ndarray) -> None:
        loss = float(self._relaxation.losses[families].sum())
        if self._get_gap(loss) > 0:
            self._best_loss = loss
            self.best_graph = Graph.from_bits(self._candidates.parents[families])

    def _process_node(self, node: _Node, max_stalled_rounds: int) -> None:
        """Add cuts until `node` is closed, or branch once they stop raising `node.min_loss`."""
        relaxation = self._relaxation
        is_allowed = unpack_bits(node.allowed_families, len(relaxation.losses))
        dag_families = self._round_to_dag(is_allowed, relaxation.losses)
        stalled_rounds = 0
        while dag_families is not None:
            solution = relaxation.solve_program(is_allowed, dag_families)
            previous_gap = self._get_gap(node.min_loss)
            has_stalled = solution.min_loss - node.min_loss < MIN_GAP_REDUCTION * previous_gap
            stalled_rounds = stalled_rounds + 1 if has_stalled else 0
            node.min_loss = max(node.min_loss, solution.min_loss)
            is_allowed &= solution.reduced_costs < self._get_gap(solution.min_loss)
            dag_families = self._round_to_dag(is_allowed, solution.reduced_costs - solution.weights)
            if dag_families is None or self._get_gap(node.min_loss) <= 0:
                return

            selection = relaxation.get_selection(solution)
            cuts, violations = find_violated_cuts(selection, solution.tight_cuts, self._rng)
            # Nested cycles are cut one level a round, and some levels barely raise the bound.
            has_deep_cut = (violations > DEEP_CUT_VIOLATION).any()
            round_limit = len(dag_families) if has_deep_cut else max_stalled_rounds
            if len(violations) == 0 or stalled_rounds >= round_limit:
                self._open_child_nodes(node, is_allowed, selection)
                return
            relaxation.add_cuts(cuts, violations)

    def _round_to_dag(self, is_allowed: np.ndarray, costs: np.ndarray) -> np.ndarray | None:
        """Return the families of an allowed DAG, if there is one, and update the incumbent."""
        greedy_dag = build_greedy_dag(self._candidates, is_allowed, costs)
        if greedy_dag is None:
            return None
        dag_families, best_families = greedy_dag
        self._update_incumbent(best_families)
        return dag_families

    def _open_child_nodes(self, node: _Node, is_allowed: np.ndarray, selection: Selection) -> None:
        gap = self._get_gap(node.min_loss)
        for flags in self._brancher.split_families(
            is_allowed, selection.compute_arc_weights(), gap
        ):
            heapq.heappush(self._open_nodes, _Node(node.min_loss, pack_bits(flags)))
