"""The best position of one variable in an ordering.

As a function of the variable's key, the score is constant between breakpoints: the keys at which
its own family changes, or that of a variable that has it as a candidate parent.
"""

import numpy as np

from repro.jit.decorators import as_signed, as_unsigned, jit_internal, jit_noinline
from repro.jit.random import draw_integer
from repro.learners.ordering.index import (
    CandidateIndex,
    find_eligible_family,
    find_eligible_family_with_arc,
    get_last_parent_key,
)
from repro.learners.ordering.state import MAX_KEY, OrderingState
from repro.scoring.scores import SCORE_TOLERANCE

# Positions that lose up to this much are still evaluated, for their exploration priorities.
EXPLORATION_MARGIN = 50.0


@jit_noinline
def find_best_key(index: CandidateIndex, state: OrderingState, variable: int) -> int:
    """Return a random key in the interval in which `variable` gives the best score.

    Ties between intervals are broken at random. Raises the `state.exploration_priorities` of the
    families that the evaluated intervals would select.
    """
    breakpoints = state.breakpoints
    current_key = state.keys[variable]
    state.counters[0].breakpoint_count = 0
    _insert_breakpoint(state, MAX_KEY, -np.inf, -1)
    max_gain = _add_child_breakpoints(index, state, variable)
    _add_parent_breakpoints(index, state, variable, max_gain)

    # The breakpoints descend. Interval i lies between breakpoints i - 1 and i.
    current_interval = 1
    while breakpoints[current_interval].key >= current_key:
        current_interval += 1
    score_offset = state.scores[0].current - state.scores[0].accepted
    best_interval = current_interval
    best_gain = 0.0
    tie_count = 1
    for direction in range(-1, 2, 2):
        gain = 0.0
        passed = current_interval if direction > 0 else current_interval - 1
        first_unranked = passed
        while breakpoints[passed].family >= 0:
            gain += breakpoints[passed].gain
            following = passed + direction
            if abs(breakpoints[following].key - breakpoints[passed].key) > 1:
                while first_unranked != following:
                    _raise_priority(state, breakpoints[first_unranked].family, score_offset + gain)
                    first_unranked += direction
                if gain > best_gain + SCORE_TOLERANCE:
                    best_gain = gain
                    tie_count = 0
                if gain > best_gain - SCORE_TOLERANCE:
                    tie_count += 1
                    if draw_integer(state.stream, tie_count) == 0:  # Reservoir sampling.
                        best_interval = following if direction > 0 else passed
            passed = following
    lower_key = breakpoints[best_interval].key
    return draw_key(state, variable, lower_key, breakpoints[best_interval - 1].key)


@jit_internal
def draw_key(state: OrderingState, variable: int, lower_key: int, upper_key: int) -> int:
    """Return a random key strictly between the two or, if none exists, that of `variable`."""
    key = lower_key + 1 + draw_integer(state.stream, upper_key - lower_key - 1)
    return key if key < upper_key else state.keys[variable]


@jit_internal
def _add_child_breakpoints(index: CandidateIndex, state: OrderingState, variable: int) -> float:
    """Add the keys of the variables whose family depends on whether `variable` precedes them.

    Returns their total gain if `variable` moves to the front.
    """
    keys = state.keys
    current_key = keys[variable]
    total_gain = 0.0
    for arc in range(index.parent_offsets[variable], index.parent_offsets[variable + 1]):
        child = as_signed(index.arc_children[as_unsigned(arc)])
        family = state.selected_families[as_unsigned(child)]
        if index.families_by_arc[index.arc_offsets[as_unsigned(arc)]] > family:
            continue  # The selected family is better than any with this arc.
        child_key = keys[as_unsigned(child)]
        if child_key <= current_key:
            keys[variable] = 0
            new_family = find_eligible_family_with_arc(index, keys, arc, family)
            total_gain += index.scores[new_family] - index.scores[family]
        else:
            keys[variable] = MAX_KEY
            new_family = find_eligible_family(index, keys, child, family, child_key)
        if new_family != family:
            gain = index.scores[new_family] - index.scores[family]
            # With equal keys, `variable` does not precede `child`, and gains only by moving down.
            key = child_key - 1 if child_key == current_key else child_key
            _insert_breakpoint(state, key, gain, new_family)
    keys[variable] = current_key
    return total_gain


@jit_internal
def _add_parent_breakpoints(
    index: CandidateIndex, state: OrderingState, variable: int, max_gain: float
) -> None:
    """Add the keys at which the family of `variable` changes, and a lower limit.

    The limit excludes the keys at which `variable` loses more than its children's `max_gain`.
    """
    keys = state.keys
    scores = index.scores
    selected_family = state.selected_families[variable]
    min_score = scores[selected_family] - max_gain - EXPLORATION_MARGIN
    family = index.child_offsets[variable]
    key = get_last_parent_key(index, keys, family)
    for next_family in range(family + 1, index.child_offsets[variable + 1]):
        if scores[as_unsigned(next_family)] < min_score:
            break
        next_key = get_last_parent_key(index, keys, next_family)
        if next_key < key:
            loss = scores[family] - scores[next_family]
            if family < selected_family:
                _insert_breakpoint(state, key, loss, family)
            else:
                _insert_breakpoint(state, key, -loss, next_family)
            family = next_family
            key = next_key
    _insert_breakpoint(state, key, -np.inf, -1)


@jit_internal
def _insert_breakpoint(state: OrderingState, key: int, gain: float, family: int) -> None:
    """Insert a breakpoint by descending `key`. One with `family` -1 cannot be passed."""
    breakpoints = state.breakpoints
    counters = state.counters[0]
    slot = counters.breakpoint_count
    counters.breakpoint_count += 1
    while slot > 0 and breakpoints[as_unsigned(slot - 1)].key < key:
        breakpoints[as_unsigned(slot)] = breakpoints[as_unsigned(slot - 1)]
        slot -= 1
    breakpoints[slot].key = key
    breakpoints[slot].gain = gain
    breakpoints[slot].family = family


@jit_internal
def _raise_priority(state: OrderingState, family: int, priority: float) -> None:
    if priority > state.exploration_priorities[family]:
        state.exploration_priorities[family] = priority
