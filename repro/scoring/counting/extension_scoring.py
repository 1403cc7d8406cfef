"""Scores a child with each of many candidate parents, in one sweep over its table's cells.

The counts of the candidates' states within a cell are that cell's counts in every extended table.
One cell is obtained by subtraction. Small tables are swept with bitmaps, and the others by sorting
the rows.
"""

from typing import NamedTuple

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.decorators import as_signed, as_unsigned, jit_internal, jit_noinline, jit_record
from repro.jit.simd import allocate_aligned_array, intersect_bitmaps
from repro.scoring.counting.accumulators import (
    ScoreAccumulators,
    add_cell,
    collect_scores,
    create_accumulators,
    finish_configuration,
    reset_accumulators,
)
from repro.scoring.counting.bitmaps import (
    BitmapWorkspace,
    build_state_bitmaps,
    create_bitmap_workspace,
    find_next_configuration,
    should_use_bitmaps,
    start_traversal,
)
from repro.scoring.counting.contingency import (
    REPLICA_SHIFT,
    ContingencyWorkspace,
    append_digits,
    choose_replica_shift,
    count_cells,
    count_configurations,
    split_by_parents,
    split_cells,
)
from repro.scoring.counting.mixture_counting import prepare_child
from repro.scoring.counting.row_counting import (
    BYTES_PER_BLOCK,
    STATES_PER_BLOCK,
    build_one_hot_rows,
    count_states,
)
from repro.scoring.counting.row_sorting import find_largest_cell, sort_chunk, sort_rows
from repro.scoring.counting.score_terms import ScoreTermTables

# A sweep over many rows sorts and counts them in chunks that stay in the processor's cache.
MIN_CHUNKED_ROWS = 2**16
MIN_CHUNK_COUNT = 4  # approximate
MIN_ROWS_PER_CHUNK = 4096
CHUNK_ROWS_PER_CELL = 64  # Amortizes the fixed cost of each cell in each chunk.

STATUS_DTYPE = np.dtype([("has_one_hot_rows", np.bool_)], align=True)


@jit_record
class SweepWorkspace(NamedTuple):
    """The buffers of a sweep.

    Attributes
    ----------
    bitmaps : BitmapWorkspace
    accumulators : ScoreAccumulators
    state_counts : ndarray of int32, shape (block_count * STATES_PER_BLOCK,)
        The count of each state within the current cell.
    one_hot_rows : ndarray of uint8, shape (block_count, row_count, BYTES_PER_BLOCK)
        The cases in the layout of `row_counting`, built on first use.
    sorted_rows : ndarray of uint32, shape (row_count,)
        The row indexes, or those of one chunk, sorted by cell.
    cell_sizes : ndarray of int64, shape (max_chunked_cells,)
    cell_state_counts : ndarray of int32, shape (max_chunked_cells, block_count * STATES_PER_BLOCK)
        Each cell's row count and state counts, summed over the chunks. A table with more cells is
        sorted as a whole.
    lane_counters : ndarray of uint8, shape (STATES_PER_BLOCK,)
        Scratch space of `count_states`.
    status : ndarray of STATUS_DTYPE, shape (1,)
    """

    bitmaps: BitmapWorkspace
    accumulators: ScoreAccumulators
    state_counts: np.ndarray
    one_hot_rows: np.ndarray
    sorted_rows: np.ndarray
    cell_sizes: np.ndarray
    cell_state_counts: np.ndarray
    lane_counters: np.ndarray
    status: np.ndarray


def create_sweep_workspace(contingency: ContingencyWorkspace) -> SweepWorkspace:
    """Return a workspace for the cases of `contingency`."""
    row_count = len(contingency.cell_keys)
    state_count = int(contingency.state_offsets[-1])
    block_count = (state_count + STATES_PER_BLOCK - 1) // STATES_PER_BLOCK
    max_chunked_cells = 0
    if row_count >= MIN_CHUNKED_ROWS:
        max_chunked_cells = row_count // (MIN_CHUNK_COUNT * CHUNK_ROWS_PER_CELL)
    return SweepWorkspace(
        bitmaps=create_bitmap_workspace(contingency),
        accumulators=create_accumulators(contingency),
        state_counts=np.empty(block_count * STATES_PER_BLOCK, dtype=np.int32),
        one_hot_rows=allocate_aligned_array((block_count, row_count, BYTES_PER_BLOCK), np.uint8),
        sorted_rows=np.empty(row_count, dtype=np.uint32),
        cell_sizes=np.empty(max_chunked_cells, dtype=np.int64),
        cell_state_counts=np.empty((max_chunked_cells, block_count * STATES_PER_BLOCK), np.int32),
        lane_counters=np.zeros(STATES_PER_BLOCK, dtype=np.uint8),
        status=np.zeros(1, dtype=STATUS_DTYPE),
    )


@jit_noinline
def sweep_extensions(
    sweep: SweepWorkspace,
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child: int,
    parents: np.ndarray,
    candidates: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Score `child` with each of `candidates` added to `parents`.

    Parameters
    ----------
    sweep : SweepWorkspace
    contingency : ContingencyWorkspace
    terms : ScoreTermTables
    child : int
    parents : ndarray of int64, shape (word_count,)
        The current parents, as a bitset.
    candidates : ndarray of int64, shape (candidate_count,)
        Distinct variable indexes. The sweep is fastest if equal arities are adjacent.
    scores : ndarray of float64, shape (variable_count,)
        Output, indexed by variable. ``scores[child]`` is the score of the unextended family. The
        entries of `parents` are undefined.

    Returns
    -------
    int
        The number of occupied cells, or 0 if the table is too sparse. `scores` is then unchanged.
    """
    configuration_count = count_configurations(contingency, parents)
    arity = contingency.arities[child]
    counted_cell_count = configuration_count * arity - 1
    use_bitmaps = _should_sweep_bitmaps(sweep, contingency, counted_cell_count, candidates)
    if use_bitmaps:
        for variable in candidates:
            build_state_bitmaps(sweep.bitmaps, contingency, variable)
    elif not sweep.status[0].has_one_hot_rows:
        _initialize_one_hot_rows(sweep, contingency)
    if terms.is_mixture:
        prepare_child(sweep.bitmaps, contingency, terms.mixture, child)

    accumulators = sweep.accumulators
    reset_accumulators(accumulators, contingency, terms, arity, configuration_count, candidates)
    if use_bitmaps:
        _accumulate_by_bitmaps(sweep, contingency, terms, child, parents, candidates)
    elif not _accumulate_by_rows(sweep, contingency, terms, child, parents):
        return 0
    return collect_scores(accumulators, contingency, terms, child, parents, candidates, scores)


@jit_internal
def _should_sweep_bitmaps(
    sweep: SweepWorkspace,
    contingency: ContingencyWorkspace,
    cell_count: float,
    candidates: np.ndarray,
) -> bool:
    """Return whether bitmaps are estimated to be faster than sorting the rows."""
    intersections_per_cell = 2
    for variable in candidates:
        intersections_per_cell += contingency.arities[variable] - 1
    row_count = len(contingency.cell_keys)
    row_pass_cost = row_count * (4 + 3 * len(sweep.one_hot_rows))
    return should_use_bitmaps(sweep.bitmaps, cell_count, intersections_per_cell, row_pass_cost)


@jit_internal
def _initialize_one_hot_rows(sweep: SweepWorkspace, contingency: ContingencyWorkspace) -> None:
    """Build `sweep.one_hot_rows`, and set the `state_totals` of all variables."""
    sweep.status[0].has_one_hot_rows = True
    build_one_hot_rows(contingency.codes, contingency.state_offsets, sweep.one_hot_rows)
    all_rows = sweep.sorted_rows
    for row in range(len(all_rows)):
        all_rows[row] = row
    count_states(sweep.one_hot_rows, all_rows, sweep.lane_counters, contingency.state_totals, True)


@jit_noinline
def _accumulate_by_bitmaps(
    sweep: SweepWorkspace,
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child: int,
    parents: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """Add each occupied cell to `sweep.accumulators`, counting by bitmap intersections."""
    bitmaps = sweep.bitmaps
    state_offsets = contingency.state_offsets
    child_depth = start_traversal(bitmaps, contingency, child, parents)
    configuration_mask = bitmaps.row_masks[child_depth]
    cell_mask = bitmaps.row_masks[child_depth + 1]
    remaining_row_count = len(contingency.cell_keys)
    while remaining_row_count:
        find_next_configuration(bitmaps, child_depth)
        for child_state in range(state_offsets[child], state_offsets[child + 1]):
            child_bitmap = bitmaps.state_bitmaps[child_state]
            cell_size = intersect_bitmaps(configuration_mask, child_bitmap, cell_mask)
            if cell_size == 0:
                continue
            remaining_row_count -= cell_size
            is_last = remaining_row_count == 0
            if not is_last:
                _count_candidate_states(sweep, state_offsets, candidates, cell_mask, cell_size)
            add_cell(sweep.accumulators, terms, child_state, cell_size, sweep.state_counts, is_last)
        finish_configuration(sweep.accumulators, terms)


@jit_internal
def _count_candidate_states(
    sweep: SweepWorkspace,
    state_offsets: np.ndarray,
    candidates: np.ndarray,
    cell_mask: np.ndarray,
    cell_size: int,
) -> None:
    """Set `sweep.state_counts` of `candidates` within the `cell_size` rows of `cell_mask`."""
    state_bitmaps = sweep.bitmaps.state_bitmaps
    for variable in candidates:
        first_state = as_unsigned(state_offsets[as_unsigned(variable)])
        last_state = as_unsigned(state_offsets[as_unsigned(variable + 1)] - 1)
        last_count = cell_size  # by subtraction, which saves an intersection
        for state in range(first_state, last_state):
            count = intersect_bitmaps(cell_mask, state_bitmaps[state], None)
            sweep.state_counts[state] = count
            last_count -= count
        sweep.state_counts[last_state] = last_count


@jit_noinline
def _accumulate_by_rows(
    sweep: SweepWorkspace,
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child: int,
    parents: np.ndarray,
) -> bool:
    """Add each occupied cell to `sweep.accumulators`, counting its one-hot rows.

    Returns False, and adds nothing, if the cells do not fit in `contingency.cell_bounds`.
    """
    arity = contingency.arities[child]
    cell_bounds = contingency.cell_bounds[1:]
    dense_cell_count = count_configurations(contingency, parents) * arity
    is_chunked = dense_cell_count <= len(sweep.cell_sizes)
    if is_chunked:
        cell_count = as_signed(dense_cell_count)
        shift = 0
        largest_cell = _count_chunks(sweep, contingency, child, parents, cell_count)
    else:
        key_count = split_by_parents(contingency, parents)
        if key_count * arity > len(contingency.cell_bounds) - 2:
            return False
        cell_count = split_cells(contingency, key_count, child, len(contingency.cell_bounds))
        shift = choose_replica_shift(contingency, cell_count)
        count_cells(contingency.cell_keys, contingency.cell_bounds, cell_count, shift)
        sort_rows(contingency.cell_keys, cell_bounds, sweep.sorted_rows)
        largest_cell = find_largest_cell(cell_bounds, cell_count, shift)
    configuration_count = cell_count // arity

    # Both loops wrap around to end on the largest cell, which is then obtained by subtraction.
    configuration = largest_cell // arity
    code = largest_cell - configuration * arity
    for _ in range(configuration_count):
        configuration = configuration + 1 if configuration + 1 < configuration_count else 0
        for _ in range(arity):
            code = code + 1 if code + 1 < arity else 0
            cell = configuration * arity + code
            rows = sweep.sorted_rows[cell_bounds[cell << shift] : cell_bounds[(cell + 1) << shift]]
            if len(rows) == 0:
                continue
            is_last = cell == largest_cell
            counts = sweep.cell_state_counts[cell] if is_chunked else sweep.state_counts
            if not is_last and not is_chunked:
                count_states(sweep.one_hot_rows, rows, sweep.lane_counters, counts, True)
            child_state = contingency.state_offsets[child] + code
            add_cell(sweep.accumulators, terms, child_state, len(rows), counts, is_last)
        finish_configuration(sweep.accumulators, terms)
    return True


@jit_noinline
def _count_chunks(
    sweep: SweepWorkspace,
    contingency: ContingencyWorkspace,
    child: int,
    parents: np.ndarray,
    cell_count: int,
) -> int:
    """Fill `sweep.cell_state_counts`, one chunk of rows at a time.

    ``contingency.cell_bounds[1:]`` ends as the cumulative sizes of the cells, starting with 0.
    Returns the largest cell of the first chunk, whose states are not counted.
    """
    codes = contingency.codes
    cell_bounds = contingency.cell_bounds[1:]
    shift = REPLICA_SHIFT
    chunk_size = MIN_ROWS_PER_CHUNK + CHUNK_ROWS_PER_CELL * cell_count
    for cell in range(cell_count):
        sweep.cell_sizes[cell] = 0
    largest_cell = 0
    for first_row in range(0, codes.shape[1], chunk_size):
        cell_keys = contingency.cell_keys[: codes.shape[1] - first_row][:chunk_size]
        for row in range(len(cell_keys)):
            cell_keys[row] = 0
        for parent in iterate_bits(parents):
            append_digits(cell_keys, codes[parent, first_row:], contingency.arities[parent])
        append_digits(cell_keys, codes[child, first_row:], contingency.arities[child])
        count_cells(cell_keys, contingency.cell_bounds, cell_count, shift)
        sort_chunk(cell_keys, cell_bounds, sweep.sorted_rows, first_row, sweep.one_hot_rows[0])
        if first_row == 0:
            largest_cell = find_largest_cell(cell_bounds, cell_count, shift)
        for cell in range(cell_count):
            rows = sweep.sorted_rows[cell_bounds[cell << shift] : cell_bounds[(cell + 1) << shift]]
            if cell != largest_cell and len(rows):
                counts = sweep.cell_state_counts[cell]
                is_first = sweep.cell_sizes[cell] == 0
                count_states(sweep.one_hot_rows, rows, sweep.lane_counters, counts, is_first)
            sweep.cell_sizes[cell] += len(rows)
    cell_bounds[0] = 0
    for cell in range(cell_count):
        cell_bounds[cell + 1] = cell_bounds[cell] + sweep.cell_sizes[cell]
    return largest_cell
