"""Rounding of a relaxed solution to a DAG, which also decides whether any DAG is allowed."""

import numpy as np

from repro.jit.bitsets import copy_array, create_bitsets, is_subset, test_bit, toggle_bit
from repro.jit.decorators import jit_kernel
from repro.learners.parent_sets.candidates import CandidateParentSets, find_best_families


def build_greedy_dag(
    candidates: CandidateParentSets, is_allowed: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Order the variables by repeatedly taking the cheapest allowed family that adds no cycle.

    Returns those families, and the best families for that order, which need not be allowed.
    Returns None if the allowed families form no DAG, since ordering a variable never rules out a
    family of another.
    """
    variable_count = len(candidates.child_offsets) - 1
    allowed_families = np.flatnonzero(is_allowed)
    ranking = allowed_families[np.argsort(costs[allowed_families], kind="stable")]
    families = np.empty(variable_count, dtype=np.int64)
    predecessors = create_bitsets(variable_count, bit_count=variable_count)
    ordered = create_bitsets(bit_count=variable_count)
    if not _order_variables(candidates, ranking, families, predecessors, ordered):
        return None
    return families, find_best_families(candidates, predecessors)


@jit_kernel
def _order_variables(
    candidates: CandidateParentSets,
    ranking: np.ndarray,
    families: np.ndarray,
    predecessors: np.ndarray,
    ordered: np.ndarray,
) -> bool:
    """Fill each child's family and bitset of predecessors. Returns False if there is no DAG.

    `ranking` lists the allowed families, cheapest first. `ordered` is an empty scratch bitset.
    """
    for _ in range(len(families)):
        for family in ranking:
            child = candidates.children[family]
            if not test_bit(ordered, child) and is_subset(candidates.parents[family], ordered):
                families[child] = family
                copy_array(predecessors[child], ordered)
                toggle_bit(ordered, child)
                break
        else:
            return False
    return True
