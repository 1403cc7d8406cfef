"""Generation of candidate parent sets, by scoring families and their one-parent extensions."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.bitsets import copy_array, count_bits, create_bitsets, find_next_bit, toggle_bit
from repro.jit.decorators import get_entry_point, jit_internal, jit_kernel, jit_noinline, jit_record
from repro.learners.kernel_pool import KernelPool
from repro.learners.parent_sets.candidates import (
    CandidateParentSets,
    build_candidates,
    find_best_family,
    find_best_family_with_parent,
)
from repro.learners.parent_sets.enumeration import FamilyBatch
from repro.model.constraints import Constraints
from repro.scoring.effort import record_gain_requests, request_family_score
from repro.scoring.engine import (
    Engine,
    compute_extension_scores,
    compute_score_bound,
    consume_work_budget,
    get_row_count,
)
from repro.scoring.family_hash_table import (
    FamilyHashTable,
    clear_hash_table,
    create_hash_table,
    find_or_insert_family,
    get_family_count,
    grow_hash_table,
)
from repro.scoring.scorer import Scorer
from repro.scoring.scores import SCORE_TOLERANCE

MAX_BYTES = 2**28  # for the candidates and the extended families together
INITIAL_CAPACITY = 4096  # of each hash table
OVERHEAD_WORK_PER_FAMILY = 2000  # in the engine's units, besides the counting
MIN_WORK_PER_TASK = 10**6  # Less work does not repay the start of a thread.
TASKS_PER_THREAD = 8
TYPICAL_CELL_COUNT = 20
COUNTERS_DTYPE = np.dtype(
    [("batch_index", np.int64), ("result_count", np.int64), ("total_work", np.int64)], align=True
)
# A new candidate: the family at `batch_index`, with `added_parent` unless that is the child.
RESULT_DTYPE = np.dtype(
    [("batch_index", np.int32), ("added_parent", np.int32), ("score", np.float64)], align=True
)


@jit_record
class ExtensionTask(NamedTuple):
    """The state of the kernel that extends a range of a batch's families.

    Attributes
    ----------
    results : ndarray of RESULT_DTYPE, shape (capacity,)
        The new candidates, in the first ``result_count`` entries.
    parents : ndarray of int64, shape (word_count,)
        Scratch bitset: the parents of the family being extended.
    candidate_parents : ndarray of int64, shape (word_count,)
        Scratch bitset: the variables that may still extend that family.
    extension_scores : ndarray of float64, shape (variable_count,)
        Scratch: that family's score with each additional parent; at the child, with none.
    counters : ndarray of COUNTERS_DTYPE, shape (1,)
        The index of the next family in the batch, and the results and the work so far.
    end_index : int
        The end of the range.
    max_extensions : int
    min_gain : float
        As in `CandidateGenerator`.
    """

    results: np.ndarray
    parents: np.ndarray
    candidate_parents: np.ndarray
    extension_scores: np.ndarray
    counters: np.ndarray
    end_index: int
    max_extensions: int
    min_gain: float


class CandidateGenerator:
    """Accumulates candidate parent sets, starting from each variable's required parents.

    Parameters
    ----------
    scorer : Scorer
    constraints : Constraints
    max_extensions : int
        Only this many of a family's extensions, the best ones, can become candidates.
    min_gain : float, default SCORE_TOLERANCE
        A candidate must score more than this above every known subset of its parents.

    Attributes
    ----------
    candidates : CandidateParentSets
        The merged candidates. Each merge replaces the object and renumbers the families.
    is_explored : ndarray of bool, shape (family_count,)
        A flag for each candidate, which the caller may set and merges preserve.
    total_work : int
        The cost of all extensions so far, in the engine's units.
    pool : KernelPool
        The threads that score the extensions. The candidates do not depend on their number.
    """

    def __init__(
        self,
        scorer: Scorer,
        constraints: Constraints,
        max_extensions: int,
        min_gain: float = SCORE_TOLERANCE,
    ) -> None:
        self.constraints = constraints
        self._scorer = scorer
        variable_count, word_count = constraints.required.shape
        required_graph = constraints.create_required_graph()
        self.candidates, _ = build_candidates(
            np.arange(variable_count), required_graph.bits, scorer.families(required_graph)
        )
        self.is_explored = np.zeros(variable_count, dtype=bool)
        self.total_work = 0
        self.pool = KernelPool(scorer)
        self._max_extensions = max_extensions
        self._min_gain = min_gain
        self._merge_threshold = 512 << min(variable_count.bit_length(), 8)
        self._extended = create_hash_table(INITIAL_CAPACITY, word_count)
        self._pending = create_hash_table(INITIAL_CAPACITY, word_count)
        self._pending_scores: list[np.ndarray] = []  # Concatenated, they follow the slots.

    @property
    def is_full(self) -> bool:
        """Whether the estimated memory exceeds `MAX_BYTES`. Enforcing that is up to the caller."""
        # A merge holds two copies of the candidates.
        family_count = 2 * len(self.candidates.scores) + get_family_count(self._extended)
        bytes_per_family = self.constraints.required[0].nbytes + 16
        return family_count * bytes_per_family > MAX_BYTES

    def extend_families(self, batch: FamilyBatch) -> None:
        """Score the legal families in `batch` and their extensions, skipping those done before.

        New candidates stay pending until the next merge, which happens here only if they are many.
        """
        self.total_work += OVERHEAD_WORK_PER_FAMILY * len(batch.children)
        self._extended, is_new = _insert_batch(self._extended, batch)
        if not is_new.any():
            return
        batch = FamilyBatch(batch.children[is_new], batch.parents[is_new])
        tasks = self._create_tasks(len(batch.children))
        self.pool.run_tasks(
            _extend_batch, [(self.constraints, self.candidates, task, *batch) for task in tasks]
        )
        self.total_work += sum(int(task.counters["total_work"][0]) for task in tasks)
        results = [task.results[: task.counters["result_count"][0]] for task in tasks]
        self._add_pending_candidates(batch, np.concatenate(results, dtype=RESULT_DTYPE))
        if get_family_count(self._pending) >= self._merge_threshold:
            self.merge_pending_candidates()

    def merge_pending_candidates(self) -> CandidateParentSets:
        """Move the pending candidates into `candidates`, and return that."""
        pending = self._pending
        pending_count = get_family_count(pending)
        if pending_count:
            slots = slice(1, pending_count + 1)  # Slot 0 is reserved.
            self.candidates, permutation = build_candidates(
                np.concatenate([self.candidates.children, pending.children[slots]]),
                np.concatenate([self.candidates.parents, pending.parents[slots]]),
                np.concatenate([self.candidates.scores, *self._pending_scores]),
            )
            new_flags = np.zeros(pending_count, dtype=bool)
            self.is_explored = np.concatenate([self.is_explored, new_flags])[permutation]
            clear_hash_table(pending)
            self._pending_scores.clear()
        return self.candidates

    def _create_tasks(self, family_count: int) -> list[ExtensionTask]:
        """Divide a batch of `family_count` families into consecutive ranges."""
        task_count = 1
        if self.pool.thread_count > 1:
            work = family_count * self._scorer.estimate_sweep_cost(TYPICAL_CELL_COUNT)
            max_task_count = min(TASKS_PER_THREAD * self.pool.thread_count, family_count)
            task_count = max(min(work // MIN_WORK_PER_TASK, max_task_count), 1)
        bounds = [family_count * index // task_count for index in range(task_count + 1)]
        variable_count = self._scorer.size
        return [
            ExtensionTask(
                results=np.empty((end - start) * (self._max_extensions + 1), dtype=RESULT_DTYPE),
                parents=create_bitsets(bit_count=variable_count),
                candidate_parents=create_bitsets(bit_count=variable_count),
                extension_scores=np.empty(variable_count),
                counters=np.array([(start, 0, 0)], dtype=COUNTERS_DTYPE),
                end_index=end,
                max_extensions=self._max_extensions,
                min_gain=self._min_gain,
            )
            for start, end in pairwise(bounds)
        ]

    def _add_pending_candidates(self, batch: FamilyBatch, results: np.ndarray) -> None:
        """Store the `results` of extending `batch`, except those that are already pending."""
        children = batch.children[results["batch_index"]]
        parents = batch.parents[results["batch_index"]]
        rows = np.flatnonzero(results["added_parent"] != children)
        words, bits = np.divmod(results["added_parent"][rows].astype(np.int64), 64)
        parents[rows, words] |= 1 << bits
        self._pending, is_new = _insert_batch(self._pending, FamilyBatch(children, parents))
        self._pending_scores.append(results["score"][is_new])


def _insert_batch(table: FamilyHashTable, batch: FamilyBatch) -> tuple[FamilyHashTable, np.ndarray]:
    """Insert `batch` into `table` or a larger copy. Return that, and which families were new."""
    slot_count = 1 + get_family_count(table) + len(batch.children)  # Slot 0 is reserved.
    if slot_count > len(table.children):
        table = grow_hash_table(table, 2 << slot_count.bit_length())
    is_new = np.empty(len(batch.children), dtype=bool)
    arguments = (table, *batch, is_new)
    get_entry_point(_flag_inserted_families, arguments)(*arguments)
    return table, is_new


@jit_kernel
def _flag_inserted_families(
    table: FamilyHashTable, children: np.ndarray, parents: np.ndarray, is_new: np.ndarray
) -> None:
    for index in range(len(children)):
        is_new[index] = find_or_insert_family(table, children[index], parents[index]) < 0


@jit_kernel
def _extend_batch(
    engine: Engine,
    constraints: Constraints,
    candidates: CandidateParentSets,
    state: ExtensionTask,
    children: np.ndarray,
    parents: np.ndarray,
) -> bool:
    """Extend the families of a `FamilyBatch` in the range of `state`, which is modified.

    Returns False if a checkpoint is due, and True at the end of the range.
    """
    counters = state.counters[0]
    while counters.batch_index < state.end_index:
        if consume_work_budget(engine, 500):
            return False
        child = children[counters.batch_index]
        copy_array(state.parents, parents[counters.batch_index])
        counters.total_work += _extend_family(engine, constraints, candidates, state, child)
        counters.batch_index += 1
    return True


@jit_noinline
def _extend_family(
    engine: Engine,
    constraints: Constraints,
    candidates: CandidateParentSets,
    state: ExtensionTask,
    child: int,
) -> int:
    """Score `child` with `state.parents` and with each additional parent, and return the work.

    Those of the families that beat all their known subsets are added to `state.results`.
    """
    parents = state.parents
    candidate_parents = state.candidate_parents
    scores = state.extension_scores
    best_subset = find_best_family(candidates, candidates.child_offsets[child], parents)
    threshold = candidates.scores[best_subset] + state.min_gain

    if compute_score_bound(engine, child, parents, 1) <= threshold:
        return 0
    can_improve = compute_score_bound(engine, child, parents, 2) > threshold
    can_add_parent = can_improve and count_bits(parents) < constraints.max_parents
    for word in range(len(candidate_parents)):
        addable_bits = constraints.addable[child, word] & ~parents[word]
        candidate_parents[word] = addable_bits if can_add_parent else 0

    if count_bits(candidate_parents):
        record_gain_requests(engine, child, parents, candidate_parents)
        work = compute_extension_scores(engine, child, parents, threshold, scores)
    else:
        scores[child] = request_family_score(engine, child, parents)
        work = 3 * get_row_count(engine)
    if scores[child] > threshold:
        _append_result(state, child)
        threshold = scores[child] + state.min_gain

    for parent in iterate_bits(candidate_parents):
        if scores[parent] <= threshold:
            toggle_bit(candidate_parents, parent)
    extension_count = count_bits(candidate_parents)
    for _ in range(min(extension_count, state.max_extensions)):
        if extension_count > state.max_extensions:
            parent = _find_best_parent(state)
        else:  # All are considered, so ranking them, in quadratic time, is unnecessary.
            parent = find_next_bit(candidate_parents, -1)
        toggle_bit(candidate_parents, parent)
        toggle_bit(parents, parent)
        rival = find_best_family_with_parent(candidates, best_subset, parent, child, parents)
        if scores[parent] > candidates.scores[rival] + state.min_gain:
            _append_result(state, parent)
        toggle_bit(parents, parent)
    return work


@jit_internal
def _find_best_parent(state: ExtensionTask) -> int:
    """Return the member of `state.candidate_parents` with the highest extension score."""
    best_parent = -1
    best_score = -np.inf
    for parent in iterate_bits(state.candidate_parents):
        if state.extension_scores[parent] > best_score:
            best_parent = parent
            best_score = state.extension_scores[parent]
    return best_parent


@jit_internal
def _append_result(state: ExtensionTask, added_parent: int) -> None:
    """Record the current family with `added_parent` or, if that is the child, without any."""
    counters = state.counters[0]
    result = state.results[counters.result_count]
    result.batch_index = counters.batch_index
    result.added_parent = added_parent
    result.score = state.extension_scores[added_parent]
    counters.result_count += 1
