"""The choice of the arc on which a node is split: pseudocosts, initialized by strong branching."""

import numpy as np

from repro.jit.bitsets import unpack_bits
from repro.learners.exact.relaxation import Relaxation
from repro.learners.parent_sets.candidates import CandidateParentSets

MAX_PROBED_ARCS = 8  # for each node
MIN_FRACTIONALITY = 1e-5
MIN_GAP_FRACTION = 1e-3  # A smaller estimate counts as this, so that the other branch decides.


class ArcBrancher:
    """Splits sets of allowed families, and remembers how much each arc raised the bound."""

    def __init__(self, candidates: CandidateParentSets, relaxation: Relaxation) -> None:
        self._candidates = candidates
        self._relaxation = relaxation
        self._variable_count = len(candidates.child_offsets) - 1
        # By (child, parent): the rise in loss per unit of weight, without and with the arc.
        self._pseudocosts: dict[tuple[int, int], np.ndarray] = {}

    def split_families(
        self, is_allowed: np.ndarray, arc_weights: np.ndarray, gap: float
    ) -> list[np.ndarray]:
        """Return `is_allowed` without and with the best arc, or nothing if it allows one graph.

        `arc_weights` are those of the relaxation's last solution, and `gap` is the rise in loss
        that would close the node.
        """
        fractionalities = np.minimum(arc_weights, 1 - arc_weights)
        is_fractional = fractionalities > MIN_FRACTIONALITY
        is_undecided = self._find_undecided_arcs(is_allowed)
        if not is_undecided.any():
            return []
        if not (is_fractional & is_undecided).any():  # Rounding errors kept the node open.
            return self._split_on_arc(is_allowed, *np.argwhere(is_undecided)[0])

        arcs = [(child, parent) for child, parent in np.argwhere(is_fractional & is_undecided)]
        arcs.sort(key=lambda arc: -fractionalities[arc])
        weight_changes = {arc: np.array([arc_weights[arc], 1 - arc_weights[arc]]) for arc in arcs}
        for arc in [arc for arc in arcs if arc not in self._pseudocosts][:MAX_PROBED_ARCS]:
            rises = self._relaxation.estimate_loss_rises(self._split_on_arc(is_allowed, *arc))
            self._pseudocosts[arc] = np.clip(rises, 0, gap) / weight_changes[arc]

        def multiply_rises(arc: tuple[int, int]) -> float:
            rises = self._pseudocosts[arc] * weight_changes[arc]
            return np.maximum(rises, MIN_GAP_FRACTION * gap).prod()

        best_arc = max((arc for arc in arcs if arc in self._pseudocosts), key=multiply_rises)
        return self._split_on_arc(is_allowed, *best_arc)

    def _find_undecided_arcs(self, is_allowed: np.ndarray) -> np.ndarray:
        """Flag ``[child, parent]`` if only some allowed families of the child have the parent."""
        parents = self._candidates.parents[is_allowed]
        children = self._candidates.children[is_allowed]
        offsets = children.searchsorted(np.arange(self._variable_count))
        possible_parents = np.bitwise_or.reduceat(parents, offsets)
        certain_parents = np.bitwise_and.reduceat(parents, offsets)
        return unpack_bits(possible_parents & ~certain_parents, self._variable_count)

    def _split_on_arc(self, is_allowed: np.ndarray, child: int, parent: int) -> list[np.ndarray]:
        has_child = self._candidates.children == child
        has_parent = self._candidates.parents[:, parent >> 6] >> (parent & 63) & 1 == 1
        return [is_allowed & ~(has_child & has_parent), is_allowed & ~(has_child & ~has_parent)]
