"""Greedy equivalence search (GES).

Chickering's operators Insert(X, Y, T) and Delete(X, Y, H) each select a parent set that Y has in
some DAG of the class, and add X to it or remove X from it. A move is stored in that form, so one
sweep scores the insertions of every X.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from repro.jit.bitsets import unpack_bits
from repro.learners.base import BaseLearner, SearchReport
from repro.learners.operators.equivalence_class import EquivalenceClass
from repro.learners.operators.partial_graph import (
    convert_to_bitsets,
    convert_to_masks,
    iterate_mask,
)
from repro.model.constraints import Constraints
from repro.model.graph import Graph
from repro.scoring.scorer import Scorer
from repro.scoring.scores import SCORE_TOLERANCE


@dataclass(frozen=True)
class GES(BaseLearner):
    """Greedy equivalence search: the learner ``"ges"``.

    The forward phase makes the best insertion of an arc into any DAG of the current equivalence
    class, until none increases the score. The backward phase does the same with deletions. Each
    phase is one iteration of the trace. It has no parameters and is deterministic.

    Notes
    -----
    A move leads from a DAG that satisfies the constraints to another that does.

    GES assumes that equivalent DAGs have equal scores, as under BIC, qNML and BDeu. Otherwise it
    still chooses each move by the gain of the family that changes, and it terminates, but the
    change to an equivalent DAG before a move can lower the score. The result is then the best of
    the start graph and the DAGs that end the two phases, and need not be a local optimum.

    References
    ----------
    Chickering, D. M. (2002). Optimal structure identification with greedy search. Journal of
    Machine Learning Research, 3, 507-554.

    Examples
    --------
    >>> import repro
    >>> cases = repro.load_network("asia").sample(5000, seed=0)
    >>> result = repro.learn(cases, repro.GES())
    >>> ("bronc", "dysp") in result.cpdag.arcs
    True
    """

    deterministic = True

    def run_search(
        self,
        scorer: Scorer,
        constraints: Constraints,
        rng: np.random.Generator,
        start: Graph,
        report: SearchReport,
    ) -> Iterator[Graph]:
        """Yield a DAG of the class that each phase ends in."""
        graph = start.copy()
        for is_forward in (True, False):
            for _ in GesPhase(scorer, constraints, graph, is_forward).apply_moves():
                scorer.scheduler.run_checkpoint(graph)
            yield graph


class Move(NamedTuple):
    """Toggles `parent` in the mask `parents`, a parent set of `child` in the current class."""

    gain: float
    child: int
    parents: int
    parent: int


class GesPhase:
    """The forward or the backward phase. It modifies `graph` in place, to a DAG of each class.

    Each variable keeps its best move. That is searched again when a variable changes that the
    search depended on, and before it is applied, since a new path may have made it invalid.
    """

    def __init__(
        self, scorer: Scorer, constraints: Constraints, graph: Graph, is_forward: bool
    ) -> None:
        self._scorer = scorer
        self._is_forward = is_forward
        self._max_parents = constraints.max_parents
        self._addable = convert_to_masks(constraints.addable)
        self._class = EquivalenceClass(graph, constraints)
        self._has_arc_constraints = any(self._class.required) or any(
            mask.bit_count() < graph.size - 1 for mask in self._class.allowed
        )
        self._best_moves = [Move(0.0, child, 0, 0) for child in range(graph.size)]
        self._best_gains = np.zeros(graph.size)
        self._dependencies = [1 << child for child in range(graph.size)]
        # By child and parent set: the positive gains in descending order, and their variables.
        self._ranked_gains: list[dict[int, tuple[np.ndarray, np.ndarray]]] = [
            {} for _ in range(graph.size)
        ]

    def apply_moves(self) -> Iterator[Move]:
        """Apply the best move until none has a positive gain, and yield each."""
        changed_nodes = -1
        while move := self._select_move(changed_nodes):
            parent_sets = self._class.find_member(move.child, move.parents)
            assert parent_sets is not None
            parent_sets[move.child] ^= 1 << move.parent
            changed_nodes = self._class.replace_families(parent_sets)
            neighbors = self._class.cpdag.neighbors
            changed_nodes |= neighbors[move.child] & neighbors[move.parent]  # Their cliques change.
            yield move

    def _select_move(self, changed_nodes: int) -> Move | None:
        """Return the best valid move. Ties go to the first child."""
        stale_children = [
            child for child, mask in enumerate(self._dependencies) if mask & changed_nodes
        ]
        for child in stale_children:
            self._update_best_move(child)
        fresh_children = set(stale_children)
        while (best_gain := self._best_gains.max()) > 0:
            child = int((self._best_gains >= best_gain - SCORE_TOLERANCE).argmax())
            if child in fresh_children:
                return self._best_moves[child]
            self._update_best_move(child)
            fresh_children.add(child)
        return None

    def _update_best_move(self, child: int) -> None:
        self._dependencies[child] = 1 << child
        best_move = Move(0.0, child, 0, 0)
        previous_gains = self._ranked_gains[child]
        self._ranked_gains[child] = {}
        for parents in self._class.iterate_parent_sets(child):
            if parents & ~self._class.allowed[child] or self._class.required[child] & ~parents:
                continue
            ranked_gains = previous_gains.get(parents) or self._rank_gains(child, parents)
            self._ranked_gains[child][parents] = ranked_gains
            move = self._find_valid_move(child, parents, best_move.gain + SCORE_TOLERANCE)
            best_move = move or best_move
        self._best_moves[child] = best_move
        self._best_gains[child] = best_move.gain

    def _rank_gains(self, child: int, parents: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the positive gains of this phase's moves on one family, and their variables."""
        scorer = self._scorer
        members = set(iterate_mask(parents))
        gains = np.zeros(scorer.size)
        if not self._is_forward:
            for parent in iterate_mask(parents & ~self._class.required[child]):
                reduced_score = scorer.family(child, members - {parent})
                gains[parent] = reduced_score - scorer.family(child, members)
        elif len(members) < self._max_parents:
            candidates = self._addable[child] & ~self._class.cpdag.neighbors[child]
            is_candidate = unpack_bits(convert_to_bitsets([candidates], scorer.size), scorer.size)
            gains = scorer.gains(child, members, is_candidate.nonzero()[1].tolist())
        variables = (gains > SCORE_TOLERANCE).nonzero()[0]
        # Rounding gives ties to the first variable, on any processor.
        variables = variables[np.rint(gains[variables] / -SCORE_TOLERANCE).argsort(kind="stable")]
        return gains[variables], variables

    def _find_valid_move(self, child: int, parents: int, min_gain: float) -> Move | None:
        """Return the best valid move on one family, if it gains more than `min_gain`.

        An insertion is valid unless a semi-directed path leads from `child` to the new parent and
        avoids `parents`. The search for those paths goes only as far as the candidates need.
        """
        cpdag = self._class.cpdag
        reached = 1 << child
        frontier = reached if self._is_forward else 0
        for gain, variable in zip(*self._ranked_gains[child][parents], strict=True):
            if gain <= min_gain:
                break
            parent = int(variable)
            if self._is_forward and cpdag.neighbors[child] >> parent & 1:
                continue
            while frontier and not reached >> parent & 1:
                successors = 0
                for node in iterate_mask(frontier):
                    successors |= cpdag.children[node] | cpdag.undirected[node]
                frontier = successors & ~(reached | parents)
                reached |= frontier
            if reached >> parent & 1:
                self._dependencies[child] |= reached
            elif self._has_arc_constraints and self._class.find_member(child, parents) is None:
                self._dependencies[child] |= self._class.find_component(child)
                break
            else:
                return Move(float(gain), child, parents, parent)
        return None
