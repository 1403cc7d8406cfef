"""Separation of the cuts that a fractional or cyclic selection of families violates.

A cut puts some variables, its members, into disjoint groups, and has a rank. It *covers* a family
whose child is a member and has a parent in its own group, or parents in at least `rank` groups.
Take the first member of each group in a topological order of a DAG: the earliest `rank` of those
are not covered. So a DAG has at most ``member_count - rank`` covered families, whatever the score.

Rank 1 gives the cluster cuts of Jaakkola et al. (2010), and groups of one variable the k-cluster
cuts of Cussens (2011). Ranks above 1 with larger groups close most of the gap that those leave.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.bitsets import (
    copy_array,
    count_trailing_zeros,
    count_word_bits,
    create_bitsets,
    pack_bits,
    toggle_bit,
)
from repro.jit.decorators import jit_internal, jit_kernel, jit_noinline, jit_record

MAX_RANK = 3
GROUP_COUNT = 4
MIN_VIOLATION = 1e-3
MUTATIONS_PER_VARIABLE = 6
MAX_MUTATIONS = 600
MAX_TABU_STEPS = 40
MEMBER_COST = 1e-5  # Prefers the smaller of two equally violated cuts.


class Selection(NamedTuple):
    """Families with positive weights, which sum to 1 for each child.

    Attributes
    ----------
    children : ndarray of int64, shape (family_count,)
    is_parent : ndarray of bool, shape (family_count, variable_count)
    weights : ndarray of float64, shape (family_count,)
    """

    children: np.ndarray
    is_parent: np.ndarray
    weights: np.ndarray

    def compute_arc_weights(self) -> np.ndarray:
        """Return, at ``[child, parent]``, the total weight of the families with that arc."""
        variable_count = self.is_parent.shape[1]
        arc_weights = np.zeros((variable_count, variable_count))
        families, parents = self.is_parent.nonzero()
        np.add.at(arc_weights, (self.children[families], parents), self.weights[families])
        return arc_weights


class Cuts(NamedTuple):
    """A batch of cuts.

    Attributes
    ----------
    groups : ndarray of int8, shape (cut_count, variable_count)
        The group of each member, from 1 to `GROUP_COUNT`, and 0 for the other variables.
    ranks : ndarray of int64, shape (cut_count,)
        At most the number of nonempty groups.
    """

    groups: np.ndarray
    ranks: np.ndarray

    @classmethod
    def create_empty(cls, variable_count: int) -> Cuts:
        """Return a batch of no cuts."""
        return cls(np.zeros((0, variable_count), dtype=np.int8), np.zeros(0, dtype=np.int64))

    @classmethod
    def concatenate(cls, *batches: Cuts) -> Cuts:
        """Return the cuts of all `batches`."""
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    def select_cuts(self, indexes: np.ndarray | slice) -> Cuts:
        """Return the cuts at `indexes`, which may be a mask."""
        return Cuts(self.groups[indexes], self.ranks[indexes])

    def compute_upper_bounds(self) -> np.ndarray:
        """Return how many families of a DAG each cut can cover."""
        return np.count_nonzero(self.groups, axis=1) - self.ranks

    def find_covered_families(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Return a bitset for each cut: which of the given families it covers."""
        covered_families = create_bitsets(len(self.ranks), bit_count=len(children))
        _fill_covered_families(self.groups, self.ranks, children, parents, covered_families)
        return covered_families


@jit_record
class _CutSearchState(NamedTuple):
    """The inputs and buffers of the tabu search. The kernel modifies those from `best_groups` on.

    Attributes
    ----------
    children, weights : ndarray, shape (family_count,)
    parents : ndarray of int64, shape (family_count, word_count)
        The selection, with parent sets as bitsets.
    incident_families : ndarray of int64, shape (variable_count, ceil(family_count / 64))
        The bitset of the families in which each variable is the child or a parent.
    ranks : ndarray of int64, shape (start_count,)
    is_fixed : ndarray of bool, shape (start_count, variable_count)
        The members that never move, which keeps `rank` groups nonempty.
    best_groups : ndarray of int8, shape (start_count, variable_count)
        The initial groups of each search, which are replaced by the best ones found.
    best_violations : ndarray of float64, shape (start_count,)
        The violation of each best cut, less `MEMBER_COST` for each member; initially -inf.
    groups : ndarray of int8, shape (variable_count,)
        Scratch: the current groups.
    gains : ndarray of float64, shape (variable_count, GROUP_COUNT + 1)
        Scratch: the violation if a variable moves to a group, up to a constant for each variable.
    tabu_until : ndarray of int64, shape (variable_count,)
        Scratch: the last step at which each variable may not move.
    """

    children: np.ndarray
    weights: np.ndarray
    parents: np.ndarray
    incident_families: np.ndarray
    ranks: np.ndarray
    is_fixed: np.ndarray
    best_groups: np.ndarray
    best_violations: np.ndarray
    groups: np.ndarray
    gains: np.ndarray
    tabu_until: np.ndarray


def find_violated_cuts(
    selection: Selection, tight_cuts: Cuts, rng: np.random.Generator
) -> tuple[Cuts, np.ndarray]:
    """Return cuts that `selection` violates, possibly with duplicates, and their violations.

    Each strongly connected component of the selected arcs is searched on its own, partly from
    mutations of `tight_cuts`. The search may miss cuts, but never all of a cyclic integral
    selection.
    """
    variable_count = selection.is_parent.shape[1]
    _, components = connected_components(selection.compute_arc_weights() > 0, connection="strong")
    batches = [Cuts.create_empty(variable_count)]
    violations = [np.zeros(0)]
    for component in np.flatnonzero(np.bincount(components) > 1):
        variables = np.flatnonzero(components == component)
        in_component = components[selection.children] == component
        component_selection = Selection(
            children=variables.searchsorted(selection.children[in_component]),
            is_parent=selection.is_parent[in_component][:, variables],
            weights=selection.weights[in_component],
        )
        component_cuts = Cuts(tight_cuts.groups[:, variables], tight_cuts.ranks)
        state = _create_search_state(component_selection, component_cuts, rng)
        _maximize_violations(state)

        is_violated = state.best_violations > MIN_VIOLATION
        groups = np.zeros((is_violated.sum(), variable_count), dtype=np.int8)
        groups[:, variables] = state.best_groups[is_violated]
        batches.append(Cuts(groups, state.ranks[is_violated]))
        violations.append(state.best_violations[is_violated])
    return Cuts.concatenate(*batches), np.concatenate(violations)


def _create_search_state(
    selection: Selection, tight_cuts: Cuts, rng: np.random.Generator
) -> _CutSearchState:
    """Return searches that start from each variable, from all, and from mutated `tight_cuts`."""
    variable_count = selection.is_parent.shape[1]
    singletons = np.eye(variable_count, dtype=bool)
    is_incident = selection.is_parent | singletons[selection.children]
    clusters = np.vstack([singletons, np.ones(variable_count)]).astype(np.int8)
    cluster_cuts = Cuts(clusters, np.ones(len(clusters), dtype=np.int64))
    tight_cuts = tight_cuts.select_cuts(tight_cuts.groups.any(axis=1))
    source_cuts = tight_cuts if len(tight_cuts.ranks) else cluster_cuts
    starts = Cuts.concatenate(cluster_cuts, _mutate_cuts(source_cuts, is_incident, rng))
    is_fixed = _draw_fixed_members(starts, rng)
    return _CutSearchState(
        children=selection.children,
        weights=selection.weights,
        parents=pack_bits(selection.is_parent),
        incident_families=pack_bits(is_incident.T),
        ranks=is_fixed.sum(axis=1),
        is_fixed=is_fixed,
        best_groups=starts.groups,
        best_violations=np.full(len(is_fixed), -np.inf),
        groups=np.empty(variable_count, dtype=np.int8),
        gains=np.empty((variable_count, GROUP_COUNT + 1)),
        tabu_until=np.empty(variable_count, dtype=np.int64),
    )


def _mutate_cuts(cuts: Cuts, is_incident: np.ndarray, rng: np.random.Generator) -> Cuts:
    """Sample from `cuts`, and raise the rank of some and lower that of others to 1.

    To raise a rank, the members of another cut, or the variables of a family, change their groups.
    `is_incident` flags the variables of each family.
    """
    start_count = min(MUTATIONS_PER_VARIABLE * is_incident.shape[1], MAX_MUTATIONS)
    groups, ranks = cuts.select_cuts(rng.integers(len(cuts.ranks), size=start_count))
    draws = rng.random(start_count)

    is_raised = (draws < 0.5) & (ranks < MAX_RANK)
    is_moved = rng.choice(np.vstack([cuts.groups > 0, is_incident]), start_count)
    is_moved &= is_raised[:, None]
    groups[is_moved] = (groups[is_moved] + 1) % GROUP_COUNT + 1
    ranks[is_raised] += 1

    is_lowered = (draws > 0.8) & (ranks > 1)
    removed_groups = rng.integers(1, GROUP_COUNT + 1, (start_count, 1))
    groups[is_lowered] = ((groups > 0) & (groups != removed_groups))[is_lowered]
    ranks[is_lowered] = 1
    return Cuts(groups, ranks).select_cuts(groups.any(axis=1))


def _draw_fixed_members(cuts: Cuts, rng: np.random.Generator) -> np.ndarray:
    """Flag random members of each cut: one each of `rank` groups, or of all if there are fewer."""
    is_fixed = np.zeros(cuts.groups.shape, dtype=bool)
    priorities = np.where(cuts.groups > 0, 1 + rng.random(cuts.groups.shape), 0)
    indexes = np.arange(len(cuts.ranks))
    for fixed_count in range(MAX_RANK):
        members = priorities.argmax(axis=1)
        is_needed = (fixed_count < cuts.ranks) & (priorities[indexes, members] > 0)
        is_fixed[indexes[is_needed], members[is_needed]] = True
        priorities[cuts.groups == cuts.groups[indexes, members, None]] = 0
    return is_fixed


@jit_kernel
def _fill_covered_families(
    groups: np.ndarray,
    ranks: np.ndarray,
    children: np.ndarray,
    parents: np.ndarray,
    covered_families: np.ndarray,
) -> None:
    """Fill the zeroed `covered_families` with the result of `Cuts.find_covered_families`."""
    for cut in range(len(ranks)):
        for family in range(len(children)):
            child_group = groups[cut, children[family]]
            if child_group:
                parent_groups = _get_parent_groups(groups[cut], parents[family], -1)
                if _get_covered_groups(parent_groups, ranks[cut]) >> child_group & 1:
                    toggle_bit(covered_families[cut], family)


@jit_internal
def _get_parent_groups(groups: np.ndarray, parents: np.ndarray, excluded_parent: int) -> int:
    """Return the bitmask of the groups of `parents` but `excluded_parent`, and of group 0."""
    parent_groups = 1
    for parent in iterate_bits(parents):
        if parent != excluded_parent:
            parent_groups |= 1 << groups[parent]
    return parent_groups


@jit_internal
def _get_covered_groups(parent_groups: int, rank: int) -> int:
    """Return the bitmask of the groups in which a child would be covered, and of group 0."""
    all_groups = 2 ** (GROUP_COUNT + 1) - 1
    return all_groups if count_word_bits(parent_groups) > rank else parent_groups


@jit_kernel
def _maximize_violations(state: _CutSearchState) -> None:
    """Replace each of `state.best_groups` by the best groups that a tabu search reaches."""
    variable_count = len(state.groups)
    for start in range(len(state.ranks)):
        rank = state.ranks[start]
        tabu_tenure = 3 + start % 6
        violation = _initialize_search(state, start)
        for step in range(min(2 * variable_count, MAX_TABU_STEPS)):
            if violation > state.best_violations[start]:
                state.best_violations[start] = violation
                copy_array(state.best_groups[start], state.groups)
            variable, group = _select_move(state, step, GROUP_COUNT if rank > 1 else 1)
            if variable < 0:
                continue
            gains = state.gains[variable]
            violation += gains[group] - gains[state.groups[variable]]
            for family in iterate_bits(state.incident_families[variable]):
                _add_family_gains(state, family, -state.weights[family], rank)
            state.groups[variable] = group
            for family in iterate_bits(state.incident_families[variable]):
                _add_family_gains(state, family, state.weights[family], rank)
            state.tabu_until[variable] = step + tabu_tenure


@jit_internal
def _initialize_search(state: _CutSearchState, start: int) -> float:
    """Fill the scratch buffers of `state` for the search `start`, and return its violation."""
    rank = state.ranks[start]
    violation = float(rank)
    for variable in range(len(state.groups)):
        state.groups[variable] = state.best_groups[start, variable]
        state.tabu_until[variable] = MAX_TABU_STEPS if state.is_fixed[start, variable] else -1
        for group in range(GROUP_COUNT + 1):
            state.gains[variable, group] = -MEMBER_COST if group else 0.0
        violation += state.gains[variable, state.groups[variable]] - 1
    for family in range(len(state.children)):
        if _add_family_gains(state, family, state.weights[family], rank):
            violation += state.weights[family]
    return violation


@jit_internal
def _select_move(state: _CutSearchState, step: int, last_group: int) -> tuple[int, int]:
    """Return the non-tabu variable, or -1, and the new group that raise the violation most."""
    best_variable = -1
    best_group = 0
    best_gain = -np.inf
    for variable in range(len(state.groups)):
        if step <= state.tabu_until[variable]:
            continue
        current_group = state.groups[variable]
        for group in range(last_group + 1):
            gain = state.gains[variable, group] - state.gains[variable, current_group]
            if gain > best_gain and group != current_group:
                best_variable = variable
                best_group = group
                best_gain = gain
    return best_variable, best_group


@jit_noinline
def _add_family_gains(state: _CutSearchState, family: int, weight: float, rank: int) -> bool:
    """Add `weight` to `state.gains` for the moves of the variables of `family` that cover it.

    Returns whether it is covered now. Here a family whose child is no member counts as covered.
    """
    child = state.children[family]
    child_group = state.groups[child]
    parents = state.parents[family]
    covered_groups = _get_covered_groups(_get_parent_groups(state.groups, parents, -1), rank)
    _add_group_gains(state, child, covered_groups, weight)
    if child_group:
        for parent in iterate_bits(parents):
            other_groups = _get_parent_groups(state.groups, parents, parent)
            if not _get_covered_groups(other_groups, rank) >> child_group & 1:
                # The parent covers the family from exactly the groups that the child would add.
                extended_groups = _get_covered_groups(other_groups | 1 << child_group, rank)
                _add_group_gains(state, parent, extended_groups & ~other_groups, weight)
    return covered_groups >> child_group & 1 != 0


@jit_internal
def _add_group_gains(state: _CutSearchState, variable: int, group_mask: int, weight: float) -> None:
    while group_mask:
        state.gains[variable, count_trailing_zeros(group_mask)] += weight
        group_mask &= group_mask - 1
