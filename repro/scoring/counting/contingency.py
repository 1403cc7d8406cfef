"""Assigns each row the key of its cell in one family's table, and counts the keys.

A table with many more cells than rows is *sparse*. Its occupied cells are renumbered by hashing,
so memory stays proportional to the row count for any number of parents.
"""

from typing import NamedTuple

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.decorators import as_signed, jit_internal, jit_noinline, jit_record
from repro.jit.random import mix_bits
from repro.scoring.counting.row_counting import STATES_PER_BLOCK
from repro.scoring.counting.score_terms import FamilyTables, ScoreTermTables, get_term

LABEL_BITS = 24  # a label is less than the row count
MAX_CONFIGURATION_COUNT = 1e290  # keeps priors above zero and penalties finite
# Successive rows go to different counters of a cell, so that an increment of a frequent cell does
# not wait for the previous one.
REPLICA_SHIFT = 2
REPLICA_COUNT = 1 << REPLICA_SHIFT


@jit_record
class ContingencyWorkspace(NamedTuple):
    """The cases, and the buffers for counting one table.

    Attributes
    ----------
    codes : ndarray of uint16, shape (variable_count, row_count)
    arities : ndarray of int64, shape (variable_count,)
    state_offsets : ndarray of int64, shape (variable_count + 1,)
        The index of each variable's first state among all states, then the state count.
    state_totals : ndarray of int32, shape (state_count + STATES_PER_BLOCK,)
        The number of rows in each state, set when its bitmap or the one-hot rows are built.
    cell_keys : ndarray of uint32, shape (row_count,)
        The cell of each row in the current table.
    cell_bounds : ndarray of uint32, shape (16 * row_count + 4096,)
        Cumulative counts of the keys; see `count_cells`.
    label_table : ndarray of int64
        An open-addressing hash table of ``key << LABEL_BITS | label``, with -1 in free slots.
    family_variables : ndarray of int64, shape (variable_count + 1,)
        Scratch space of `small_tables`.
    max_dense_cells : int
        A table with more cells than this is sparse.
    """

    codes: np.ndarray
    arities: np.ndarray
    state_offsets: np.ndarray
    state_totals: np.ndarray
    cell_keys: np.ndarray
    cell_bounds: np.ndarray
    label_table: np.ndarray
    family_variables: np.ndarray
    max_dense_cells: int


def create_contingency_workspace(codes: np.ndarray, arities: np.ndarray) -> ContingencyWorkspace:
    """Return a workspace that shares `codes`, which must be in C order, and `arities`."""
    row_count = codes.shape[1]
    state_offsets = np.zeros(len(arities) + 1, dtype=np.int64)
    arities.cumsum(out=state_offsets[1:])
    return ContingencyWorkspace(
        codes=codes,
        arities=arities,
        state_offsets=state_offsets,
        state_totals=np.empty(state_offsets[-1] + STATES_PER_BLOCK, dtype=np.int32),
        cell_keys=np.empty(row_count, dtype=np.uint32),
        cell_bounds=np.empty(16 * row_count + 4096, dtype=np.uint32),
        label_table=np.empty(2 << row_count.bit_length(), dtype=np.int64),
        family_variables=np.empty(len(arities) + 1, dtype=np.int64),
        max_dense_cells=2 * row_count + 1024,
    )


@jit_internal
def count_configurations(contingency: ContingencyWorkspace, parents: np.ndarray) -> float:
    """Return the product of the arities of `parents`, saturating at `MAX_CONFIGURATION_COUNT`."""
    configuration_count = 1.0
    for parent in iterate_bits(parents):
        if configuration_count < MAX_CONFIGURATION_COUNT:
            configuration_count *= contingency.arities[parent]
    return configuration_count


@jit_noinline
def split_by_parents(contingency: ContingencyWorkspace, parents: np.ndarray) -> int:
    """Set `cell_keys` to each row's configuration of `parents`, and return the number of keys."""
    cell_keys = contingency.cell_keys
    for row in range(len(cell_keys)):
        cell_keys[row] = 0
    key_count = 1
    for parent in iterate_bits(parents):
        key_count = split_cells(contingency, key_count, parent, contingency.max_dense_cells)
    return key_count


@jit_noinline
def split_cells(
    contingency: ContingencyWorkspace, cell_count: int, variable: int, max_dense_cells: int
) -> int:
    """Split the `cell_count` cells in `cell_keys` by `variable`, and return the new cell count.

    If that would exceed `max_dense_cells`, only the occupied cells get keys, in order of first
    occurrence.
    """
    cell_keys = contingency.cell_keys
    column = contingency.codes[variable]
    arity = contingency.arities[variable]
    if cell_count * arity <= max_dense_cells:
        append_digits(cell_keys, column, arity)
        return cell_count * arity

    label_table = contingency.label_table
    for slot in range(len(label_table)):
        label_table[slot] = -1
    slot_mask = len(label_table) - 1
    label_count = 0
    for row in range(len(cell_keys)):
        key = cell_keys[row] * arity + column[row]
        slot = as_signed(mix_bits(key)) & slot_mask
        while label_table[slot] >= 0 and label_table[slot] >> LABEL_BITS != key:
            slot = (slot + 1) & slot_mask
        if label_table[slot] < 0:
            label_table[slot] = key << LABEL_BITS | label_count
            label_count += 1
        cell_keys[row] = label_table[slot] & ((1 << LABEL_BITS) - 1)
    return label_count


@jit_noinline
def append_digits(cell_keys: np.ndarray, column: np.ndarray, arity: int) -> None:
    """Append each row's code to its key, as a digit in base `arity`."""
    for row in range(len(cell_keys)):
        cell_keys[row] = cell_keys[row] * arity + column[row]


@jit_internal
def choose_replica_shift(contingency: ContingencyWorkspace, cell_count: int) -> int:
    """Return the `shift` for `count_cells`: replicas pay off only with many rows per cell."""
    return REPLICA_SHIFT if 12 * cell_count < len(contingency.cell_keys) else 0


@jit_noinline
def count_cells(
    cell_keys: np.ndarray, cell_bounds: np.ndarray, cell_count: int, shift: int
) -> None:
    """Set `cell_bounds` to the cumulative counts of `cell_keys`, starting with 0.

    `shift` is 0 or `REPLICA_SHIFT`. Each cell has ``1 << shift`` consecutive counters, and
    `cell_keys` is changed to each row's counter. Read the result with `get_cell_size`.
    """
    cell_bounds[0] = 0
    counts = cell_bounds[1 : (cell_count << shift) + 2]
    for key in range(len(counts)):
        counts[key] = 0
    if shift:
        for row in range(len(cell_keys)):
            cell_keys[row] = cell_keys[row] * REPLICA_COUNT + (row & (REPLICA_COUNT - 1))
    for row in range(len(cell_keys)):
        counts[cell_keys[row]] += 1
    total = 0
    for key in range(len(counts)):
        total += counts[key]
        counts[key] = total


@jit_internal
def get_cell_size(cell_bounds: np.ndarray, cell: int, shift: int) -> int:
    """Return the number of rows in `cell`, from the cumulative counts `cell_bounds`."""
    return as_signed(cell_bounds[(cell + 1) << shift] - cell_bounds[cell << shift])


@jit_noinline
def sum_terms_by_rows(
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child: int,
    parents: np.ndarray,
    tables: FamilyTables,
) -> float:
    """Return a family's score without its penalty, by counting the rows' cell keys."""
    cell_table, configuration_table = tables
    cell_bounds = contingency.cell_bounds
    arity = contingency.arities[child]
    score = 0.0

    configuration_count = split_by_parents(contingency, parents)
    is_sparse = configuration_count * arity > contingency.max_dense_cells
    if is_sparse:  # a configuration's cells will not be adjacent, so count configurations first
        count_cells(contingency.cell_keys, cell_bounds, configuration_count, 0)
        for configuration in range(configuration_count):
            row_count = get_cell_size(cell_bounds, configuration, 0)
            score -= get_term(terms, configuration_table, row_count)

    cell_count = split_cells(contingency, configuration_count, child, contingency.max_dense_cells)
    shift = choose_replica_shift(contingency, cell_count)
    count_cells(contingency.cell_keys, cell_bounds, cell_count, shift)
    for cell in range(cell_count):
        score += get_term(terms, cell_table, get_cell_size(cell_bounds, cell, shift))

    if not is_sparse:
        stride = arity << shift
        for configuration in range(configuration_count):
            start = configuration * stride
            row_count = as_signed(cell_bounds[start + stride] - cell_bounds[start])
            score -= get_term(terms, configuration_table, row_count)
    return score
