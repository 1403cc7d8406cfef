"""Counts one family's table in a single pass over the rows, if its cell keys fit into 16 bits.

The child is the most significant digit of a key, so the counts of the parent configurations are a
sum of contiguous slices.
"""

import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.decorators import as_unsigned, jit_internal, jit_noinline
from repro.jit.simd import CODES_PER_VECTOR, count_row_batch
from repro.scoring.counting.contingency import REPLICA_COUNT, ContingencyWorkspace
from repro.scoring.counting.score_terms import FamilyTables, ScoreTermTables, get_term

MAX_SMALL_TABLE_CELLS = 2**16


@jit_internal
def is_small_table(contingency: ContingencyWorkspace, cell_count: float) -> bool:
    """Return whether `sum_terms_of_small_table` can count a table of `cell_count` cells."""
    return cell_count <= min(MAX_SMALL_TABLE_CELLS, contingency.max_dense_cells)


@jit_noinline
def sum_terms_of_small_table(
    contingency: ContingencyWorkspace,
    terms: ScoreTermTables,
    child: int,
    parents: np.ndarray,
    tables: FamilyTables,
) -> float:
    """Return a family's score without its penalty. Its table must satisfy `is_small_table`."""
    cell_table, configuration_table = tables
    variables = contingency.family_variables
    variables[0] = child
    variable_count = 1
    configuration_count = 1
    for parent in iterate_bits(parents):
        variables[variable_count] = parent
        variable_count += 1
        configuration_count *= contingency.arities[parent]
    cell_count = configuration_count * contingency.arities[child]

    counts = contingency.cell_bounds
    count_keys(contingency, variables[:variable_count], cell_count)
    score = sum_terms(terms, cell_table, counts[:cell_count])
    _add_slices(counts, configuration_count, contingency.arities[child])
    return score - sum_terms(terms, configuration_table, counts[:configuration_count])


@jit_internal
def count_keys(contingency: ContingencyWorkspace, variables: np.ndarray, cell_count: int) -> None:
    """Set the first `cell_count` entries of `cell_bounds` to the table of `variables`."""
    codes = contingency.codes
    counts = contingency.cell_bounds
    row_count = codes.shape[1]
    has_replicas = cell_count < row_count
    replica_stride = cell_count if has_replicas else 0
    replica_count = REPLICA_COUNT if has_replicas else 1
    for cell in range(replica_count * cell_count):
        counts[cell] = 0
    batched_row_count = row_count - row_count % CODES_PER_VECTOR
    for first_row in range(0, batched_row_count, CODES_PER_VECTOR):
        count_row_batch(codes, contingency.arities, variables, counts, first_row, replica_stride)
    for row in range(batched_row_count, row_count):
        key = 0
        for variable in variables:
            key = key * contingency.arities[variable] + codes[variable, row]
        counts[key] += 1
    _add_slices(counts, cell_count, replica_count)


@jit_noinline
def _add_slices(counts: np.ndarray, length: int, slice_count: int) -> None:
    """Replace the first of `slice_count` consecutive slices of `counts` by the sum of all."""
    for index in range(1, slice_count):
        addends = counts[index * length :]
        for cell in range(length):
            counts[cell] += addends[cell]


@jit_noinline
def sum_terms(terms: ScoreTermTables, table_offset: int, counts: np.ndarray) -> float:
    """Return the sum of the terms of `counts`. The sum is exact, so its order does not matter."""
    # With two sums, an addition does not wait for the previous one.
    even_sum = 0.0
    odd_sum = get_term(terms, table_offset, counts[-1]) if len(counts) % 2 else 0.0
    for pair in range(len(counts) // 2):
        even_sum += get_term(terms, table_offset, counts[as_unsigned(2 * pair)])
        odd_sum += get_term(terms, table_offset, counts[as_unsigned(2 * pair + 1)])
    return even_sum + odd_sum
