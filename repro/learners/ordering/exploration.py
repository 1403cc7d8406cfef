"""Chooses the families that the candidate generator extends between rounds of the order search."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from repro.learners.ordering.graphs import ScoredGraph
from repro.learners.parent_sets.candidates import CandidateParentSets
from repro.learners.parent_sets.enumeration import FamilyBatch, ParentSetEnumerator
from repro.learners.parent_sets.generator import CandidateGenerator
from repro.model.constraints import Constraints
from repro.scoring.scorer import Scorer

MAX_EXTENSIONS = 32  # of one family that can become candidates
MIN_BATCH_SIZE = 32
MAX_TRIPLE_SCAN_VARIABLES = 150  # The scan takes a sweep for a quarter of all ordered pairs.
# Ranks the families that no move has tried below all that one has.
UNTRIED_PRIORITY_OFFSET = 1e10


class CandidateExplorer:
    """Extends the families near a graph, and near the candidates that came closest to selection.

    Attributes
    ----------
    generator : CandidateGenerator
    """

    def __init__(self, scorer: Scorer, constraints: Constraints) -> None:
        self.generator = CandidateGenerator(scorer, constraints, MAX_EXTENSIONS)
        self._variables = np.arange(scorer.size)
        self._enumerator = ParentSetEnumerator(constraints)
        self._should_scan_triples = scorer.size <= MAX_TRIPLE_SCAN_VARIABLES
        # One iterator for all rounds: each resumes where the previous one stopped.
        self._small_families = _iterate_small_families(self._enumerator)
        self.generator.extend_families(FamilyBatch(self._variables, constraints.required))

    def explore_graph(self, graph: ScoredGraph) -> CandidateParentSets:
        """Extend the families of `graph` and their neighbors, and return all candidates."""
        families = FamilyBatch(self._variables, graph.parents)
        self.generator.extend_families(self._enumerator.list_neighbor_families(families))
        return self.generator.merge_pending_candidates()

    def explore_by_priority(self, graph: ScoredGraph, priorities: np.ndarray, work: int) -> None:
        """Spend about `work` on the neighbors of candidates, and what remains on small families.

        `priorities` has the annealing's `exploration_priorities` for the candidates that
        `explore_graph` last returned.
        """
        generator = self.generator
        work_limit = generator.total_work + work
        ranking = self._rank_unexplored_candidates(graph, priorities)
        for batch in chain(self._iterate_neighbors(ranking), self._small_families):
            if not generator.is_full:
                generator.extend_families(batch)
            if generator.is_full or generator.total_work >= work_limit:
                break

    def explore_triples(self) -> None:
        """Score a family of every three variables, once, unless there are too many variables.

        This finds two parents that help only jointly, even if no other candidate links them.
        """
        if self._should_scan_triples:
            self._should_scan_triples = False
            self.generator.extend_families(self._enumerator.list_triple_covering_families())

    def _rank_unexplored_candidates(self, graph: ScoredGraph, priorities: np.ndarray) -> np.ndarray:
        """Return each child's most promising candidate, then each child's second, and so on.

        Otherwise, the many near-ties of a few children would use the whole budget.
        """
        candidates = self.generator.candidates
        unexplored = np.flatnonzero(~self.generator.is_explored)
        children = candidates.children[unexplored]
        gains = candidates.scores[unexplored] - graph.scores[children]
        # A family just below the graph's may need only one more parent, though no move selects it.
        min_priorities = np.where(gains < 0, gains, gains - UNTRIED_PRIORITY_OFFSET)
        by_priority = np.argsort(-np.maximum(priorities[unexplored], min_priorities), kind="stable")
        by_child = np.argsort(children[by_priority].astype(np.uint16), kind="stable")
        ranks = np.empty_like(by_child)
        ranks[by_child] = np.arange(len(children)) - children.searchsorted(children)
        return unexplored[by_priority[np.argsort(ranks, kind="stable")]]

    def _iterate_neighbors(self, ranking: np.ndarray) -> Iterator[FamilyBatch]:
        """Yield the neighbors of the candidates in `ranking`, and flag those as explored."""
        candidates = self.generator.candidates
        batch_size = max(MIN_BATCH_SIZE, len(self._variables) // 4)
        for start in range(0, len(ranking), batch_size):
            if self.generator.candidates is not candidates:
                return  # A merge has renumbered the candidates.
            indexes = ranking[start : start + batch_size]
            self.generator.is_explored[indexes] = True
            families = FamilyBatch(candidates.children[indexes], candidates.parents[indexes])
            yield self._enumerator.list_neighbor_families(families)


def _iterate_small_families(enumerator: ParentSetEnumerator) -> Iterator[FamilyBatch]:
    """Yield the extendable families with one optional parent, and then those with two."""
    batch_size = 4 * enumerator.variable_count
    for optional_count in (1, 2):
        for child in range(enumerator.variable_count):
            yield from enumerator.iterate_extendable_families(child, optional_count, batch_size)
