"""Simulated annealing over orderings. A step is a random perturbation and an insertion search."""

import math

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.bitsets import copy_array, test_bit
from repro.jit.decorators import as_signed, jit_internal, jit_kernel
from repro.jit.random import draw_integer, draw_uniform
from repro.learners.kernel_pool import KernelPool
from repro.learners.ordering.index import CandidateIndex
from repro.learners.ordering.insertion import draw_key, find_best_key
from repro.learners.ordering.state import (
    MAX_KEY,
    OrderingState,
    create_ordering_state,
    enqueue_variable,
    initialize_ordering_state,
    move_variable,
)
from repro.model.constraints import Constraints
from repro.scoring.engine import Engine, consume_work_budget
from repro.scoring.scores import SCORE_TOLERANCE

MAX_PERTURBATION_SIZE = 8


def estimate_move_cost(index: CandidateIndex) -> int:
    """Return the work of one insertion move, in the engine's units."""
    variable_count = len(index.child_offsets) - 1
    return 800 + 4 * len(index.families_by_arc) // variable_count


def anneal_regions(
    pool: KernelPool,
    constraints: Constraints,
    index: CandidateIndex,
    order: np.ndarray,
    regions: list[np.ndarray],
    moves_per_variable: int,
    initial_temperature: float,
    rng: np.random.Generator,
) -> list[OrderingState]:
    """Anneal each region independently from `order`, which must respect the required arcs.

    The temperature, in score units, falls quadratically from `initial_temperature` to 0. Returns
    the final state of each region.
    """
    states = []
    tasks = []
    work_per_move = estimate_move_cost(index)
    for region in regions:
        move_count = moves_per_variable * len(region)
        state = create_ordering_state(index, order, region, move_count, rng)
        states.append(state)
        temperature_scale = initial_temperature / move_count**2
        tasks.append((constraints, index, state, temperature_scale, work_per_move))
    pool.run_tasks(_run_annealing, tasks)
    return states


@jit_kernel
def _run_annealing(
    engine: Engine,
    constraints: Constraints,
    index: CandidateIndex,
    state: OrderingState,
    temperature_scale: float,
    work_per_move: int,
) -> bool:
    """Modify `state` until no moves remain. Returns False if a checkpoint is due before that."""
    scores = state.scores[0]
    counters = state.counters[0]
    while counters.remaining_moves > 0:
        if consume_work_budget(engine, 0):
            return False
        if scores.current == -np.inf:
            initialize_ordering_state(index, state)
            _accept_current_solution(state)
        else:
            _perturb_ordering(constraints, index, state)
        move_count = _run_insertion_search(index, state)
        consume_work_budget(engine, move_count * work_per_move)
        temperature = temperature_scale * counters.remaining_moves * counters.remaining_moves
        counters.remaining_moves -= move_count

        if scores.current > scores.best + SCORE_TOLERANCE:
            scores.best = scores.current
            copy_array(state.best, state.current)
        # The Metropolis rule: a loss is accepted with probability exp(-loss / temperature).
        max_loss = -temperature * math.log(1 - draw_uniform(state.stream))
        if scores.current >= scores.accepted - SCORE_TOLERANCE - max_loss:
            _accept_current_solution(state)
        else:
            scores.current = scores.accepted
            copy_array(state.current, state.accepted)
    return True


@jit_internal
def _accept_current_solution(state: OrderingState) -> None:
    scores = state.scores[0]
    scores.accepted = scores.current
    copy_array(state.accepted, state.current)


@jit_internal
def _perturb_ordering(
    constraints: Constraints, index: CandidateIndex, state: OrderingState
) -> None:
    """Move up to `MAX_PERTURBATION_SIZE` variables to random positions, and enqueue them.

    Each variable after the first is drawn from those that the earlier moves affected.
    """
    variable = state.region[draw_integer(state.stream, len(state.region))]
    for _ in range(1 + draw_integer(state.stream, MAX_PERTURBATION_SIZE)):
        enqueue_variable(state, variable)
        move_variable(index, state, variable, _draw_legal_key(constraints, index, state, variable))
        variable = state.queue[draw_integer(state.stream, state.counters[0].queue_length)]


@jit_internal
def _draw_legal_key(
    constraints: Constraints, index: CandidateIndex, state: OrderingState, variable: int
) -> int:
    """Return a random key after the required parents of `variable`, and before such children."""
    keys = state.keys
    lower_key = 0
    for parent in iterate_bits(constraints.required[variable]):
        if keys[parent] > lower_key:
            lower_key = keys[parent]
    upper_key = MAX_KEY
    for arc in range(index.parent_offsets[variable], index.parent_offsets[variable + 1]):
        child = as_signed(index.arc_children[arc])
        if test_bit(constraints.required[child], variable) and keys[child] < upper_key:
            upper_key = keys[child]
    return draw_key(state, variable, lower_key, upper_key)


@jit_internal
def _run_insertion_search(index: CandidateIndex, state: OrderingState) -> int:
    """Move random queued variables to their best positions until the queue is empty.

    Returns the number of moves.
    """
    scores = state.scores[0]
    counters = state.counters[0]
    move_count = 0
    while counters.queue_length:
        slot = draw_integer(state.stream, counters.queue_length)
        variable = state.queue[slot]
        remaining_length = counters.queue_length - 1
        state.queue[slot] = state.queue[remaining_length]
        counters.queue_length = remaining_length

        previous_score = scores.current
        move_variable(index, state, variable, find_best_key(index, state, variable))
        state.is_queued[variable] = False  # Only now, so that its own move cannot enqueue it.
        if scores.current <= previous_score + SCORE_TOLERANCE:
            # Discard the variables that this move enqueued, or a plateau would never end.
            for discarded in state.queue[remaining_length : counters.queue_length]:
                state.is_queued[discarded] = False
            counters.queue_length = remaining_length
        move_count += 1
    return move_count
