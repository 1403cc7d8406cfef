"""Sorts rows by their cell keys with a counting sort, after `count_cells` has counted the keys."""

import numpy as np

from repro.jit.decorators import as_unsigned, jit_internal, jit_noinline
from repro.jit.simd import prefetch_row
from repro.scoring.counting.contingency import get_cell_size


@jit_internal
def sort_rows(cell_keys: np.ndarray, cell_bounds: np.ndarray, sorted_rows: np.ndarray) -> None:
    """Fill `sorted_rows` in the order of `cell_keys`, which is overwritten.

    ``cell_bounds[key]`` is the end of that key's range before the call, and its start afterward.
    """
    for row in range(len(cell_keys)):
        _replace_key_by_position(cell_keys, cell_bounds, row)
    # A separate loop, because a load waits until the addresses of earlier stores are known.
    for row in range(len(cell_keys)):
        sorted_rows[cell_keys[row]] = row


@jit_internal
def sort_chunk(
    cell_keys: np.ndarray,
    cell_bounds: np.ndarray,
    sorted_rows: np.ndarray,
    first_row: int,
    one_hot_block: np.ndarray,
) -> None:
    """Like `sort_rows`, for keys that are those of the rows from `first_row` on.

    Each loop also prefetches half of those rows of `one_hot_block`, so that reading main memory
    overlaps with sorting. A faster rate would stall on the memory's bandwidth.
    """
    middle_row = first_row + len(cell_keys) // 2
    for row in range(len(cell_keys)):
        _replace_key_by_position(cell_keys, cell_bounds, row)
        prefetch_row(one_hot_block[as_unsigned(first_row + (row >> 1))])
    for row in range(len(cell_keys)):
        sorted_rows[cell_keys[row]] = first_row + row
        prefetch_row(one_hot_block[as_unsigned(middle_row + (row >> 1))])


@jit_internal
def _replace_key_by_position(cell_keys: np.ndarray, cell_bounds: np.ndarray, row: int) -> None:
    key = cell_keys[row]
    position = cell_bounds[key] - 1
    cell_keys[row] = position
    cell_bounds[key] = position


@jit_noinline
def find_largest_cell(cell_bounds: np.ndarray, cell_count: int, shift: int) -> int:
    """Return the first cell with the most rows."""
    largest_cell = 0
    largest_size = 0
    for cell in range(cell_count):
        cell_size = get_cell_size(cell_bounds, cell, shift)
        if cell_size > largest_size:
            largest_cell = cell
            largest_size = cell_size
    return largest_cell
