"""A sparse index of candidate parent sets, so that a move visits only the variables it affects."""

from typing import NamedTuple

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.decorators import as_signed, as_unsigned, jit_internal, jit_kernel, jit_record
from repro.learners.parent_sets.candidates import CandidateParentSets


@jit_record
class CandidateIndex(NamedTuple):
    """The families of a `CandidateParentSets` as lists, and the arcs that occur in any of them.

    An ordering is an array of positive integer `keys`, one for each variable, in which a lower key
    comes first. An additional last entry is 0. A family is eligible if all its parents have lower
    keys than its child.

    Attributes
    ----------
    scores, child_offsets, families_by_arc : ndarray
        As in `CandidateParentSets`.
    parent_lists : ndarray of uint32, shape (family_count, max_parent_count)
        The parents of each family, padded with `variable_count`.
    parent_offsets : ndarray of int64, shape (variable_count + 1,)
        The arcs from `parent` are those from ``parent_offsets[parent]`` up to the next offset.
    arc_children : ndarray of uint32, shape (arc_count,)
    arc_offsets : ndarray of uint32, shape (arc_count + 1,)
        Where the families of each arc start in `families_by_arc`.
    """

    scores: np.ndarray
    child_offsets: np.ndarray
    families_by_arc: np.ndarray
    parent_lists: np.ndarray
    parent_offsets: np.ndarray
    arc_children: np.ndarray
    arc_offsets: np.ndarray


def build_candidate_index(candidates: CandidateParentSets) -> CandidateIndex:
    """Return the index of `candidates`."""
    variable_count = len(candidates.child_offsets) - 1
    dense_offsets = candidates.arc_offsets
    arcs = np.flatnonzero(dense_offsets[1:-1] != dense_offsets[:-2])
    arc_parents, arc_children = np.divmod(arcs, variable_count)
    max_parent_count = np.bincount(candidates.families_by_arc, minlength=1).max()
    parent_lists = np.full((len(candidates.scores), max_parent_count), variable_count, np.uint32)
    _fill_parent_lists(candidates.parents, parent_lists)
    return CandidateIndex(
        scores=candidates.scores,
        child_offsets=candidates.child_offsets,
        families_by_arc=candidates.families_by_arc,
        parent_lists=parent_lists,
        parent_offsets=arc_parents.searchsorted(np.arange(variable_count + 1)),
        arc_children=arc_children.astype(np.uint32),
        arc_offsets=dense_offsets[np.append(arcs, variable_count**2)],
    )


@jit_kernel
def _fill_parent_lists(parent_sets: np.ndarray, parent_lists: np.ndarray) -> None:
    for family in range(len(parent_sets)):
        column = 0
        for parent in iterate_bits(parent_sets[family]):
            parent_lists[family, column] = parent
            column += 1  # noqa: SIM113, because kernels cannot enumerate this iterator


@jit_internal
def get_last_parent_key(index: CandidateIndex, keys: np.ndarray, family: int) -> int:
    """Return the highest key among the parents of `family`, or 0 if it has none."""
    last_key = 0
    for column in range(index.parent_lists.shape[1]):
        key = keys[index.parent_lists[as_unsigned(family), as_unsigned(column)]]
        last_key = key if key > last_key else last_key
    return last_key


@jit_internal
def find_eligible_family(
    index: CandidateIndex, keys: np.ndarray, child: int, first_family: int, key_limit: int
) -> int:
    """Return the first family from `first_family` on with all parents' keys below `key_limit`.

    Returns -1 if `child` has none, which only a required parent can cause.
    """
    for family in range(first_family, index.child_offsets[child + 1]):
        if get_last_parent_key(index, keys, family) < key_limit:
            return family
    return -1


@jit_internal
def find_eligible_family_with_arc(
    index: CandidateIndex, keys: np.ndarray, arc: int, incumbent: int
) -> int:
    """Return the best eligible family that contains `arc`, or `incumbent` if that is better."""
    arc = as_unsigned(arc)
    child_key = keys[index.arc_children[arc]]
    for entry in range(index.arc_offsets[arc], index.arc_offsets[arc + as_unsigned(1)]):
        family = as_signed(index.families_by_arc[as_unsigned(entry)])
        if family >= incumbent:
            break
        if get_last_parent_key(index, keys, family) < child_key:
            return family
    return incumbent
