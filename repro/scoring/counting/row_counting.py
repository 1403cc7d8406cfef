"""Counts every state of every variable at once, within a subset of the rows.

A row is stored one-hot, as one bit for each state, so counting is adding bit vectors. The states
are divided into blocks of 256. Bit b of a block's byte p represents its state 32 b + p.
"""

import numpy as np

from repro.jit.decorators import as_unsigned, jit_noinline
from repro.jit.simd import accumulate_rows, prefetch_row

STATES_PER_BLOCK = 256
BYTES_PER_BLOCK = STATES_PER_BLOCK // 8
MAX_CACHED_ROWS = 2**17  # a longer block is read from main memory
ROWS_PER_TILE = 512  # few enough to stay in the processor's cache while all variables are written
ROWS_PER_BATCH = 15  # the limit of `accumulate_rows`
MAX_LANE_COUNT = 255  # a lane counter is one byte
PREFETCH_DISTANCE = 60  # in rows


@jit_noinline
def build_one_hot_rows(
    codes: np.ndarray, state_offsets: np.ndarray, one_hot_rows: np.ndarray
) -> None:
    """Encode `codes` one-hot.

    Parameters
    ----------
    codes : ndarray of uint16, shape (variable_count, row_count)
    state_offsets : ndarray of int64, shape (variable_count + 1,)
        The index of each variable's first state.
    one_hot_rows : ndarray of uint8, shape (block_count, row_count, BYTES_PER_BLOCK)
        Output.
    """
    row_count = codes.shape[1]
    for block in range(len(one_hot_rows)):
        for row in range(row_count):
            for byte in range(BYTES_PER_BLOCK):
                one_hot_rows[block, row, byte] = 0
    for first_row in range(0, row_count, ROWS_PER_TILE):
        for variable in range(len(codes)):
            column = codes[variable, first_row : first_row + ROWS_PER_TILE]
            first_state = state_offsets[variable]
            for index in range(len(column)):
                state = first_state + column[index]
                state_block = as_unsigned(state >> 8)
                bit = (state >> 5) & 7
                one_hot_rows[state_block, as_unsigned(first_row + index), state & 31] |= 1 << bit


@jit_noinline
def count_states(
    one_hot_rows: np.ndarray,
    rows: np.ndarray,
    lane_counters: np.ndarray,
    state_counts: np.ndarray,
    should_reset: bool,
) -> None:
    """Count how many of `rows` are in each state.

    Parameters
    ----------
    one_hot_rows : ndarray of uint8, shape (block_count, row_count, BYTES_PER_BLOCK)
    rows : ndarray of uint32
        At least one row index.
    lane_counters : ndarray of uint8, shape (STATES_PER_BLOCK,)
        Scratch space, which is zero before and after the call.
    state_counts : ndarray of int32, at least of shape (block_count * STATES_PER_BLOCK,)
        The counts are added to it.
    should_reset : bool
        Whether to treat `state_counts` as zero at first.
    """
    for block in range(len(one_hot_rows)):
        block_counts = state_counts[block * STATES_PER_BLOCK : (block + 1) * STATES_PER_BLOCK]
        start = as_unsigned(0)
        while start < len(rows):
            flush_index = min(start + as_unsigned(MAX_LANE_COUNT), as_unsigned(len(rows)))
            while start < flush_index:
                stop = min(start + as_unsigned(ROWS_PER_BATCH), flush_index)
                if one_hot_rows.shape[1] > MAX_CACHED_ROWS:
                    distance = as_unsigned(PREFETCH_DISTANCE)
                    for row in rows[start + distance : stop + distance]:
                        prefetch_row(one_hot_rows[block, row])
                accumulate_rows(one_hot_rows[block], rows[start:stop], lane_counters)
                start = stop
            is_reset = should_reset and flush_index <= MAX_LANE_COUNT
            for lane in range(STATES_PER_BLOCK):
                previous_count = 0 if is_reset else block_counts[lane]
                block_counts[lane] = previous_count + lane_counters[lane]
                lane_counters[lane] = 0
