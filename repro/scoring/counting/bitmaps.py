"""Counts a small table by intersecting bitmaps of rows, one bitmap for each state.

A depth-first traversal fixes one parent's state at each depth, and skips empty intersections.
"""

from typing import NamedTuple

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.decorators import (
    as_signed,
    as_unsigned,
    has_vector_popcount,
    jit_internal,
    jit_noinline,
    jit_record,
)
from repro.jit.simd import allocate_aligned_array, intersect_bitmaps, match_codes
from repro.scoring.counting.contingency import ContingencyWorkspace
from repro.scoring.counting.score_terms import FamilyTables, ScoreTermTables, get_term

MAX_BITMAP_CELLS = 2**12
MAX_DEPTH = 14  # a table of `MAX_BITMAP_CELLS` cells has fewer non-constant variables
WORDS_PER_VECTOR = 8  # 512 bits, which is also one cache line

FRAME_DTYPE = np.dtype(
    [
        ("first_state", np.int64),  # of the variable at this depth
        ("next_state", np.int64),
        ("remaining_row_count", np.int64),  # in `next_state` and later states
    ],
    align=True,
)


@jit_record
class BitmapWorkspace(NamedTuple):
    """The bitmaps of the states, and the state of one traversal.

    Attributes
    ----------
    state_bitmaps : ndarray of int64, shape (state_count, row_word_count)
        The rows in each state, built when its variable is first used.
    has_bitmaps : ndarray of bool, shape (variable_count,)
        Whether a variable's bitmaps have been built.
    row_masks : ndarray of int64, shape (MAX_DEPTH + 2, row_word_count)
        At each depth, the rows that match the states fixed at smaller depths.
    stack : ndarray of FRAME_DTYPE, shape (MAX_DEPTH,)
        The position of the traversal at each depth.
    intersection_cost : float
        The estimated processor cycles of one intersection.
    """

    state_bitmaps: np.ndarray
    has_bitmaps: np.ndarray
    row_masks: np.ndarray
    stack: np.ndarray
    intersection_cost: float


def create_bitmap_workspace(contingency: ContingencyWorkspace) -> BitmapWorkspace:
    """Return a workspace for the cases of `contingency`, with no bitmap built yet."""
    state_count = int(contingency.state_offsets[-1])
    vector_count = (len(contingency.cell_keys) + 511) // 512
    shape = (state_count + MAX_DEPTH + 2, vector_count * WORDS_PER_VECTOR)
    bitmaps = allocate_aligned_array(shape, np.int64)  # as `intersect_bitmaps` requires
    row_masks = bitmaps[state_count:]
    row_masks[0] = -1  # every row
    cycles_per_vector = 1.5 if has_vector_popcount() else 5.0
    return BitmapWorkspace(
        state_bitmaps=bitmaps[:state_count],
        has_bitmaps=np.zeros(len(contingency.arities), dtype=bool),
        row_masks=row_masks,
        stack=np.empty(MAX_DEPTH, dtype=FRAME_DTYPE),
        intersection_cost=8 + vector_count * cycles_per_vector,
    )


@jit_noinline
def build_state_bitmaps(
    bitmaps: BitmapWorkspace, contingency: ContingencyWorkspace, variable: int
) -> None:
    """Set the `state_bitmaps` and `state_totals` of `variable`, unless they are already built."""
    if bitmaps.has_bitmaps[variable]:
        return
    bitmaps.has_bitmaps[variable] = True
    column = contingency.codes[variable]
    full_word_count = len(column) >> 6
    for code in range(contingency.arities[variable]):
        state = contingency.state_offsets[variable] + code
        bitmap = bitmaps.state_bitmaps[state]
        for word in range(len(bitmap)):
            bitmap[word] = 0
        for word in range(full_word_count):
            bitmap[word] = match_codes(column[word << 6 :], np.uint16(code))
        for row in range(full_word_count << 6, len(column)):
            bitmap[row >> 6] |= as_signed(column[row] == code) << (row & 63)
        contingency.state_totals[state] = intersect_bitmaps(bitmap, bitmap, None)


@jit_internal
def should_use_bitmaps(
    bitmaps: BitmapWorkspace, cell_count: float, intersections_per_cell: int, row_pass_cost: int
) -> bool:
    """Return whether bitmaps count `cell_count` cells in fewer cycles than `row_pass_cost`."""
    estimated_occupied_count = cell_count if cell_count < 16 else 8 + cell_count / 2
    cell_cost = intersections_per_cell * bitmaps.intersection_cost + 15
    return cell_count <= MAX_BITMAP_CELLS and estimated_occupied_count * cell_cost < row_pass_cost


@jit_noinline
def start_traversal(
    bitmaps: BitmapWorkspace, contingency: ContingencyWorkspace, child: int, parents: np.ndarray
) -> int:
    """Initialize `bitmaps.stack` for a family, and return the depth of `child`, the last one."""
    depth = 0
    for parent in iterate_bits(parents):
        _initialize_frame(bitmaps, contingency, parent, depth)
        if contingency.arities[parent] > 1:  # a constant splits nothing, so its frame is reused
            depth += 1
    _initialize_frame(bitmaps, contingency, child, depth)
    root = bitmaps.stack[0]
    root.next_state = root.first_state
    root.remaining_row_count = len(contingency.cell_keys)
    return depth


@jit_internal
def _initialize_frame(
    bitmaps: BitmapWorkspace, contingency: ContingencyWorkspace, variable: int, depth: int
) -> None:
    build_state_bitmaps(bitmaps, contingency, variable)
    frame = bitmaps.stack[depth]
    frame.first_state = contingency.state_offsets[variable]
    frame.remaining_row_count = 0


@jit_internal
def find_next_configuration(bitmaps: BitmapWorkspace, child_depth: int) -> int:
    """Set ``row_masks[child_depth]`` to the next occupied configuration, and return its row count.

    It must not be called after the configurations have covered all rows.
    """
    row_masks = bitmaps.row_masks
    depth = max(child_depth - 1, 0)
    while depth < child_depth:
        frame = bitmaps.stack[depth]
        if frame.remaining_row_count == 0:
            depth -= 1
            continue
        bitmap = bitmaps.state_bitmaps[as_unsigned(frame.next_state)]
        row_count = intersect_bitmaps(row_masks[depth], bitmap, row_masks[depth + 1])
        frame.next_state += 1
        frame.remaining_row_count -= row_count
        if row_count:
            depth += 1
            frame = bitmaps.stack[depth]
            frame.next_state = frame.first_state
            frame.remaining_row_count = row_count
    return bitmaps.stack[child_depth].remaining_row_count


@jit_noinline
def sum_terms_by_bitmaps(
    bitmaps: BitmapWorkspace,
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child: int,
    parents: np.ndarray,
    tables: FamilyTables,
) -> float:
    """Return a family's score without its penalty, by intersecting bitmaps."""
    cell_table, configuration_table = tables
    child_depth = start_traversal(bitmaps, contingency, child, parents)
    configuration_mask = bitmaps.row_masks[child_depth]
    first_state = contingency.state_offsets[child]
    last_state = contingency.state_offsets[child + 1] - 1
    remaining_row_count = len(contingency.cell_keys)
    score = 0.0
    while remaining_row_count:
        configuration_size = find_next_configuration(bitmaps, child_depth)
        remaining_row_count -= configuration_size
        score -= get_term(terms, configuration_table, configuration_size)
        last_cell_size = configuration_size  # by subtraction, which saves an intersection
        for state in range(first_state, last_state):
            bitmap = bitmaps.state_bitmaps[as_unsigned(state)]
            cell_size = intersect_bitmaps(configuration_mask, bitmap, None)
            last_cell_size -= cell_size
            score += get_term(terms, cell_table, cell_size)
        score += get_term(terms, cell_table, last_cell_size)
    return score
