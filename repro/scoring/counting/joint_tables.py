"""Counts the joint table of several variables, and sums it over one of its axes.

A table is a flat array of uint32 in C order: its first variable is the most significant.
"""

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.bitsets import toggle_bit
from repro.jit.decorators import as_unsigned, jit_internal, jit_noinline
from repro.jit.simd import intersect_bitmaps
from repro.scoring.counting.bitmaps import (
    BitmapWorkspace,
    find_next_configuration,
    should_use_bitmaps,
    start_traversal,
)
from repro.scoring.counting.contingency import ContingencyWorkspace
from repro.scoring.counting.small_tables import count_keys

MIN_VECTOR_LENGTH = 8  # A loop over fewer counts is not worth vectorizing.


@jit_noinline
def count_joint_table(
    bitmaps: BitmapWorkspace,
    contingency: ContingencyWorkspace,
    variables: np.ndarray,
    bitset: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count the rows in each cell of a table that satisfies `is_small_table`.

    Parameters
    ----------
    bitmaps : BitmapWorkspace
    contingency : ContingencyWorkspace
    variables : ndarray of int64
        The distinct variable of each axis.
    bitset : ndarray of int64, shape (word_count,)
        Scratch space.
    counts : ndarray of uint32, shape (cell_count,)
        Output.
    """
    if should_use_bitmaps(bitmaps, 1.0 * len(counts), 1, len(contingency.cell_keys)):
        _count_by_bitmaps(bitmaps, contingency, variables, bitset, counts)
        return
    count_keys(contingency, variables, len(counts))
    for cell in range(len(counts)):
        counts[cell] = contingency.cell_bounds[cell]


@jit_internal
def _count_by_bitmaps(
    bitmaps: BitmapWorkspace,
    contingency: ContingencyWorkspace,
    variables: np.ndarray,
    parents: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Traverse the table as the family of its first variable. `parents` is overwritten."""
    for cell in range(len(counts)):
        counts[cell] = 0
    for word in range(len(parents)):
        parents[word] = 0
    strides = contingency.family_variables  # by variable
    child = variables[0]
    stride = len(counts)
    for variable in variables:
        stride //= contingency.arities[variable]
        strides[variable] = stride
        if variable != child and contingency.arities[variable] > 1:
            toggle_bit(parents, variable)

    child_depth = start_traversal(bitmaps, contingency, child, parents)
    configuration_mask = bitmaps.row_masks[child_depth]
    remaining_row_count = len(contingency.cell_keys)
    while remaining_row_count:
        last_cell_size = find_next_configuration(bitmaps, child_depth)
        remaining_row_count -= last_cell_size
        cell = 0
        for depth, parent in enumerate(iterate_bits(parents)):
            frame = bitmaps.stack[depth]
            cell += (frame.next_state - 1 - frame.first_state) * strides[parent]
        last_state = contingency.state_offsets[child + 1] - 1
        for state in range(contingency.state_offsets[child], last_state):
            bitmap = bitmaps.state_bitmaps[as_unsigned(state)]
            cell_size = intersect_bitmaps(configuration_mask, bitmap, None)
            counts[cell] = cell_size
            last_cell_size -= cell_size
            cell += strides[child]
        counts[cell] = last_cell_size


@jit_noinline
def sum_over_axis(counts: np.ndarray, arity: int, stride: int, marginal: np.ndarray) -> None:
    """Sum `counts` over its axis of `arity` states, whose cells are `stride` apart.

    The output `marginal` has ``len(counts) // arity`` cells, and does not overlap `counts`.
    """
    block_count = len(marginal) // stride
    if stride >= MIN_VECTOR_LENGTH:
        for block in range(block_count):
            sums = marginal[block * stride :]
            for code in range(arity):
                addends = counts[(block * arity + code) * stride :]
                for cell in range(stride):
                    sums[cell] = addends[cell] + (sums[cell] if code else 0)
        return
    for cell in range(stride):
        for block in range(block_count):
            total = 0
            for code in range(arity):
                total += counts[as_unsigned((block * arity + code) * stride + cell)]
            marginal[as_unsigned(block * stride + cell)] = total
