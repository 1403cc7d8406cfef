"""Scores of all families up to a parent limit, for exact search and for export."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from repro.jit.bitsets import unpack_bits
from repro.jit.decorators import jit_kernel
from repro.learners.parent_sets.enumeration import ParentSetEnumerator
from repro.learners.parent_sets.generator import CandidateGenerator
from repro.model.constraints import build_constraints
from repro.scoring.engine import Engine, compute_extension_scores, consume_work_budget
from repro.scoring.scorer import Scorer

BATCH_SIZE = 4096
COUNTERS_DTYPE = np.dtype([("batch_index", np.int64)], align=True)

# The families of one child, best first: their scores, shape (family_count,), and a flag for each
# of their parents, shape (family_count, variable_count).
type ChildFamilies = tuple[np.ndarray, np.ndarray]


def extend_all_families(
    generator: CandidateGenerator, max_optional_counts: Sequence[int]
) -> Iterator[tuple[int, int]]:
    """Fill `generator` with every family that beats all subsets of its parents.

    A family of `child` has at most ``max_optional_counts[child]`` optional parents. Smaller
    families come first, so that all subsets of a family are known when it is scored.

    Yields the child and the optional parent count after each batch, so that the caller can report
    progress or stop. `generator.candidates` is complete once the iterator is exhausted.
    """
    enumerator = ParentSetEnumerator(generator.constraints)
    for optional_count in range(max(max_optional_counts)):
        for child, max_optional_count in enumerate(max_optional_counts):
            if optional_count >= max_optional_count:
                continue
            for batch in enumerator.iterate_extendable_families(child, optional_count, BATCH_SIZE):
                generator.extend_families(batch)
                yield child, optional_count + 1
        generator.merge_pending_candidates()


def iterate_pruned_families(
    scorer: Scorer, max_parents: int, show_status: Callable[[str], None]
) -> Iterator[ChildFamilies]:
    """Yield, for each child, the families that score strictly above all their subsets."""
    constraints = build_constraints(scorer.cases.nodes, max_parents=max_parents)
    generator = CandidateGenerator(scorer, constraints, max_extensions=scorer.size, min_gain=0.0)
    max_optional_counts = [constraints.max_parents] * scorer.size
    for child, parent_count in extend_all_families(generator, max_optional_counts):
        show_status(f"parent sets of size {parent_count}, variable {child + 1} of {scorer.size}")
    candidates = generator.candidates
    for start, end in pairwise(candidates.child_offsets):
        yield candidates.scores[start:end], unpack_bits(candidates.parents[start:end], scorer.size)


def iterate_all_families(
    scorer: Scorer, max_parents: int, show_status: Callable[[str], None]
) -> Iterator[ChildFamilies]:
    """Yield, for each child, all families with at most `max_parents` parents."""
    constraints = build_constraints(scorer.cases.nodes, max_parents=max_parents)
    enumerator = ParentSetEnumerator(constraints)
    empty_scores = scorer.families(constraints.create_required_graph())
    for child in range(scorer.size):
        show_status(f"variable {child + 1} of {scorer.size}")
        blocks = [(empty_scores[[child]], np.zeros((1, scorer.size), dtype=bool))]
        for parent_count in range(constraints.max_parents):
            for batch in enumerator.iterate_extendable_families(child, parent_count, BATCH_SIZE):
                blocks.append(_score_ordered_extensions(scorer, child, batch.parents))
        scores, is_parent = map(np.concatenate, zip(*blocks, strict=True))
        ranking = scores.argsort(kind="stable")[::-1]
        yield scores[ranking], is_parent[ranking]


def _score_ordered_extensions(
    scorer: Scorer, child: int, parents: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Extend each bitset in `parents` by each variable above its highest member.

    Every larger set arises in this way from exactly one smaller set. Returns the scores and the
    parent flags of the extensions.
    """
    is_parent = unpack_bits(parents, scorer.size)
    is_extension = ~np.logical_or.accumulate(is_parent[:, ::-1], axis=1)[:, ::-1]
    is_extension[:, child] = False
    has_extension = is_extension.any(axis=1)

    scores = np.empty(is_extension.shape)
    counters = np.zeros(1, dtype=COUNTERS_DTYPE)
    scorer.scheduler.run_kernel(_score_extensions, child, parents, has_extension, scores, counters)

    indexes, added_parents = is_extension.nonzero()
    is_extended_parent = is_parent[indexes]
    is_extended_parent[np.arange(len(indexes)), added_parents] = True
    return scores[is_extension], is_extended_parent


@jit_kernel
def _score_extensions(
    engine: Engine,
    child: int,
    parents: np.ndarray,
    is_selected: np.ndarray,
    scores: np.ndarray,
    counters: np.ndarray,
) -> bool:
    """Fill the selected rows of `scores` with extension scores. Returns False at a checkpoint.

    `parents` has shape (family_count, word_count), `is_selected` (family_count,) and `scores`
    (family_count, variable_count). `counters`, of `COUNTERS_DTYPE`, stores where to resume.
    """
    for index in range(counters[0].batch_index, len(parents)):
        if consume_work_budget(engine, 500):
            counters[0].batch_index = index
            return False
        if is_selected[index]:
            compute_extension_scores(engine, child, parents[index], -np.inf, scores[index])
    return True
