"""An ordering of the variables, in which each takes its best candidate set of predecessors.

The ordering is stored as sort keys with wide gaps, so a move changes one key and shifts nothing.
"""

from typing import NamedTuple

import numpy as np

from repro.jit.decorators import as_signed, as_unsigned, jit_internal, jit_noinline, jit_record
from repro.jit.random import create_random_stream
from repro.learners.ordering.index import (
    CandidateIndex,
    find_eligible_family,
    find_eligible_family_with_arc,
)

MAX_KEY = 2**52  # Keys lie strictly between 0 and this.
SCORES_DTYPE = np.dtype(
    [("current", np.float64), ("accepted", np.float64), ("best", np.float64)], align=True
)
COUNTERS_DTYPE = np.dtype(
    [("remaining_moves", np.int64), ("queue_length", np.int64), ("breakpoint_count", np.int64)],
    align=True,
)
# When the moving variable passes `key`, the score changes by `gain`, and `family` is selected.
BREAKPOINT_DTYPE = np.dtype([("key", np.int64), ("gain", np.float64), ("family", np.int64)])


@jit_record
class OrderingState(NamedTuple):
    """The state of one annealing run. Kernels modify every array but `region` in place.

    Attributes
    ----------
    current, accepted, best : ndarray of int64, shape (2 * variable_count + 1,)
        The solution being modified, the last accepted one and the best one. Each is a flat buffer,
        so that one copy saves or restores it. The next two fields are views of `current`.
    selected_families : ndarray of int64, shape (variable_count,)
        Each variable's best eligible candidate.
    keys : ndarray of int64, shape (variable_count + 1,)
        The ordering, as `CandidateIndex` defines it.
    scores : ndarray of SCORES_DTYPE, shape (1,)
        The scores of the three solutions; -inf before initialization.
    region : ndarray of int64, shape (region_size,)
        The variables at which a perturbation may start.
    queue : ndarray of int64, shape (variable_count,)
        The variables that may have a better position, in the first ``queue_length`` entries.
    is_queued : ndarray of bool, shape (variable_count,)
    breakpoints : ndarray of BREAKPOINT_DTYPE, shape (2 * variable_count + 2,)
        Scratch space of `find_best_key`, with ``breakpoint_count`` entries in use.
    exploration_priorities : ndarray of float32, shape (family_count,)
        For each candidate, the best score of an evaluated ordering that newly selected it, minus
        the accepted score at that time; -inf if there was none.
    counters : ndarray of COUNTERS_DTYPE, shape (1,)
    stream : ndarray of uint64, shape (1,)
        The random stream.
    """

    current: np.ndarray
    accepted: np.ndarray
    best: np.ndarray
    selected_families: np.ndarray
    keys: np.ndarray
    scores: np.ndarray
    region: np.ndarray
    queue: np.ndarray
    is_queued: np.ndarray
    breakpoints: np.ndarray
    exploration_priorities: np.ndarray
    counters: np.ndarray
    stream: np.ndarray


def create_ordering_state(
    index: CandidateIndex,
    order: np.ndarray,
    region: np.ndarray,
    move_count: int,
    rng: np.random.Generator,
) -> OrderingState:
    """Allocate the state for `move_count` moves from `order`; see `initialize_ordering_state`."""
    variable_count = len(order)
    current = np.zeros(2 * variable_count + 1, dtype=np.int64)
    keys = current[variable_count:]
    keys[order] = np.arange(1, variable_count + 1) * (MAX_KEY // (variable_count + 1))
    counters = np.zeros(1, dtype=COUNTERS_DTYPE)
    counters["remaining_moves"] = move_count
    return OrderingState(
        current=current,
        accepted=np.empty_like(current),
        best=np.empty_like(current),
        selected_families=current[:variable_count],
        keys=keys,
        scores=np.full(1, -np.inf, dtype=SCORES_DTYPE),
        region=region,
        queue=np.empty(variable_count, dtype=np.int64),
        is_queued=np.zeros(variable_count, dtype=bool),
        breakpoints=np.empty(2 * variable_count + 2, dtype=BREAKPOINT_DTYPE),
        exploration_priorities=np.full(len(index.scores), -np.inf, dtype=np.float32),
        counters=counters,
        stream=create_random_stream(rng),
    )


@jit_internal
def initialize_ordering_state(index: CandidateIndex, state: OrderingState) -> None:
    """Derive the current solution and its score from `state.keys`, and enqueue the region."""
    scores = state.scores[0]
    scores.current = 0.0
    for child in range(len(state.selected_families)):
        first_family = index.child_offsets[child]
        family = find_eligible_family(index, state.keys, child, first_family, state.keys[child])
        state.selected_families[child] = family
        scores.current += index.scores[family]
    for variable in state.region:
        enqueue_variable(state, variable)


@jit_internal
def enqueue_variable(state: OrderingState, variable: int) -> None:
    """Append `variable` to `state.queue`, unless it is already queued."""
    if not state.is_queued[variable]:
        counters = state.counters[0]
        state.is_queued[variable] = True
        state.queue[counters.queue_length] = variable
        counters.queue_length += 1


@jit_noinline
def move_variable(index: CandidateIndex, state: OrderingState, variable: int, key: int) -> None:
    """Give `variable` a new `key`, which must respect the required arcs.

    Updates the current solution and its score, and enqueues the variables of changed families.
    """
    keys = state.keys
    previous_key = keys[variable]
    keys[variable] = key
    for arc in range(index.parent_offsets[variable], index.parent_offsets[variable + 1]):
        child = index.arc_children[as_unsigned(arc)]
        if (previous_key < keys[child]) == (key < keys[child]):
            continue
        family = state.selected_families[child]
        if key < previous_key:
            family = find_eligible_family_with_arc(index, keys, arc, family)
        else:
            family = find_eligible_family(index, keys, as_signed(child), family, keys[child])
        _assign_family(index, state, as_signed(child), family)
    is_earlier = key < previous_key
    family = state.selected_families[variable] if is_earlier else index.child_offsets[variable]
    _assign_family(index, state, variable, find_eligible_family(index, keys, variable, family, key))


@jit_internal
def _assign_family(index: CandidateIndex, state: OrderingState, child: int, family: int) -> None:
    """Select `family` for `child`. On a change, enqueue `child` and its old and new parents."""
    previous_family = state.selected_families[child]
    if family != previous_family:
        state.scores[0].current += index.scores[family] - index.scores[previous_family]
        state.selected_families[child] = family
        enqueue_variable(state, child)
        for affected_family in (previous_family, family):
            for column in range(index.parent_lists.shape[1]):
                parent = as_signed(index.parent_lists[affected_family, column])
                if parent < len(state.queue):
                    enqueue_variable(state, parent)
