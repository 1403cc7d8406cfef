"""Enumerates the conditioning sets of one pair of variables, and derives their tables.

A *scan* conditions on one fixed variable together with each subset of a pool, in the order of a
binary counter whose last digit changes fastest. One pass over the rows counts a table that also has
as many of the pool's last variables as fit. The tables of the following subsets are its marginals.

The table at *depth* d has the selected variables among ``pool[:d]``, and all of ``pool[d:]``. Its
axes are the tested variable, the target, the pool's variables in reverse, and the fixed variable.
"""

from typing import NamedTuple

import numpy as np

from repro.jit.bitsets import create_bitsets, test_bit, toggle_bit
from repro.jit.decorators import jit_internal, jit_noinline, jit_record
from repro.scoring.counting.joint_tables import count_joint_table, sum_over_axis
from repro.scoring.counting.small_tables import MAX_SMALL_TABLE_CELLS
from repro.scoring.engine import Engine, consume_work_budget, get_arity, get_row_count

CURSOR_DTYPE = np.dtype(
    [
        ("target", np.int64),
        ("variable", np.int64),
        ("fixed_variable", np.int64),
        ("pool_size", np.int64),
        ("cell_count", np.int64),  # of the current subset's table
        ("counted_depth", np.int64),  # the depth of the table that was counted from the rows
        ("valid_depth", np.int64),  # the tables from `counted_depth` to this one are up to date
    ]
)

FRAME_DTYPE = np.dtype(
    [
        ("start", np.int64),  # in `SubsetScan.counts`
        ("cell_count", np.int64),
        ("stride", np.int64),  # of the axis of the pool's variable at this depth
    ]
)


@jit_record
class SubsetScan(NamedTuple):
    """The state of a scan among n variables. Kernels modify its arrays in place.

    Attributes
    ----------
    cursor : ndarray of CURSOR_DTYPE, shape (1,)
    pool : ndarray of int64, shape (n,)
        The first ``pool_size`` entries are the variables whose subsets are enumerated.
    conditioning_set : ndarray, shape (word_count,)
        The fixed variable and the current subset.
    frames : ndarray of FRAME_DTYPE, shape (n,)
        The table at each depth.
    counts : ndarray of uint32, shape (2 * max_counted_cells,)
        The tables. Each marginal follows its source, and is at most half as large.
    axes, axis_bitset : ndarray, shape (n,) and (word_count,)
        The workspaces of `count_joint_table`.
    max_tested_cells : int
        A subset whose table has more cells than this is skipped.
    max_counted_cells : int
        The size limit of any table in `counts`.
    """

    cursor: np.ndarray
    pool: np.ndarray
    conditioning_set: np.ndarray
    frames: np.ndarray
    counts: np.ndarray
    axes: np.ndarray
    axis_bitset: np.ndarray
    max_tested_cells: int
    max_counted_cells: int


def create_subset_scan(variable_count: int, row_count: int, max_tested_cells: int) -> SubsetScan:
    """Return the state for scans on cases of the given size."""
    # Summing a table with more cells than rows takes longer than counting the rows again.
    max_counted_cells = min(row_count, MAX_SMALL_TABLE_CELLS)
    return SubsetScan(
        cursor=np.zeros(1, dtype=CURSOR_DTYPE),
        pool=np.empty(variable_count, dtype=np.int64),
        conditioning_set=create_bitsets(bit_count=variable_count),
        frames=np.empty(variable_count, dtype=FRAME_DTYPE),
        counts=np.empty(2 * max_counted_cells, dtype=np.uint32),
        axes=np.empty(variable_count, dtype=np.int64),
        axis_bitset=create_bitsets(bit_count=variable_count),
        max_tested_cells=max_tested_cells,
        max_counted_cells=max_counted_cells,
    )


@jit_internal
def start_scan(
    engine: Engine, scan: SubsetScan, target: int, variable: int, fixed_variable: int
) -> bool:
    """Start a scan with an empty pool. Return False if even the smallest table is too large."""
    cell_count = get_arity(engine, target) * get_arity(engine, variable)
    cell_count *= get_arity(engine, fixed_variable)
    if cell_count > scan.max_tested_cells:
        return False
    cursor = scan.cursor[0]
    cursor.target = target
    cursor.variable = variable
    cursor.fixed_variable = fixed_variable
    cursor.cell_count = cell_count
    cursor.counted_depth = 0
    cursor.valid_depth = -1
    cursor.pool_size = 0
    for word in range(len(scan.conditioning_set)):
        scan.conditioning_set[word] = 0
    toggle_bit(scan.conditioning_set, fixed_variable)
    return True


@jit_internal
def extend_pool(engine: Engine, scan: SubsetScan, variable: int) -> None:
    """Append `variable` to the pool of a new scan, unless it is constant or never fits."""
    cursor = scan.cursor[0]
    arity = get_arity(engine, variable)
    if arity > 1 and cursor.cell_count * arity <= scan.max_tested_cells:
        scan.pool[cursor.pool_size] = variable
        cursor.pool_size += 1


@jit_noinline
def select_next_subset(engine: Engine, scan: SubsetScan) -> bool:
    """Advance to the next subset whose table is small enough. Return False if none is left."""
    cursor = scan.cursor[0]
    for depth in range(cursor.pool_size - 1, -1, -1):
        member = scan.pool[depth]
        arity = get_arity(engine, member)
        if test_bit(scan.conditioning_set, member):
            toggle_bit(scan.conditioning_set, member)
            cursor.cell_count //= arity
        elif cursor.cell_count * arity <= scan.max_tested_cells:
            toggle_bit(scan.conditioning_set, member)
            cursor.cell_count *= arity
            cursor.valid_depth = min(cursor.valid_depth, depth)
            return True
    return False


@jit_noinline
def compute_subset_table(engine: Engine, scan: SubsetScan) -> int:
    """Compute the current subset's table, and return its start in `scan.counts`.

    It must have at most `scan.max_counted_cells` cells.
    """
    cursor = scan.cursor[0]
    if cursor.valid_depth < cursor.counted_depth:
        _count_source_table(engine, scan)
    for depth in range(cursor.valid_depth, cursor.pool_size):
        source = scan.frames[depth]
        frame = scan.frames[depth + 1]
        arity = get_arity(engine, scan.pool[depth])
        if test_bit(scan.conditioning_set, scan.pool[depth]):
            frame.start = source.start
            frame.cell_count = source.cell_count
            frame.stride = source.stride * arity
            continue
        frame.start = source.start + source.cell_count
        frame.cell_count = source.cell_count // arity
        frame.stride = source.stride
        marginal = scan.counts[frame.start : frame.start + frame.cell_count]
        sum_over_axis(scan.counts[source.start : frame.start], arity, source.stride, marginal)
        consume_work_budget(engine, source.cell_count)
    cursor.valid_depth = cursor.pool_size
    return scan.frames[cursor.pool_size].start


@jit_internal
def _count_source_table(engine: Engine, scan: SubsetScan) -> None:
    """Count the table at the smallest depth at which it has at most `max_counted_cells` cells."""
    cursor = scan.cursor[0]
    scan.axes[0] = cursor.variable
    scan.axes[1] = cursor.target
    axis_count = 2
    counted_depth = cursor.pool_size
    cell_count = cursor.cell_count
    stride = get_arity(engine, cursor.fixed_variable)
    for depth in range(cursor.pool_size - 1, -1, -1):
        member = scan.pool[depth]
        is_selected = test_bit(scan.conditioning_set, member)
        extended_count = cell_count if is_selected else cell_count * get_arity(engine, member)
        if counted_depth == depth + 1 and extended_count <= scan.max_counted_cells:
            counted_depth = depth
            cell_count = extended_count
        elif is_selected:
            stride *= get_arity(engine, member)
        else:
            continue
        scan.axes[axis_count] = member
        axis_count += 1
    scan.axes[axis_count] = cursor.fixed_variable

    axes = scan.axes[: axis_count + 1]
    counts = scan.counts[:cell_count]
    count_joint_table(engine.sweep.bitmaps, engine.contingency, axes, scan.axis_bitset, counts)
    consume_work_budget(engine, 2 * get_row_count(engine))
    cursor.counted_depth = counted_depth
    cursor.valid_depth = counted_depth
    frame = scan.frames[counted_depth]
    frame.start = 0
    frame.cell_count = cell_count
    frame.stride = stride
