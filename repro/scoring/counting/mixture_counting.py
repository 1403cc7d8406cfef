"""Counts one family's table for the hierarchical score, whose terms depend on the child's state."""

import numpy as np

from repro.jit.decorators import as_signed, as_unsigned, jit_internal, jit_noinline
from repro.jit.simd import intersect_bitmaps
from repro.scoring.counting.bitmaps import (
    BitmapWorkspace,
    build_state_bitmaps,
    find_next_configuration,
    start_traversal,
)
from repro.scoring.counting.contingency import (
    ContingencyWorkspace,
    count_cells,
    get_cell_size,
    split_by_parents,
    split_cells,
)
from repro.scoring.counting.mixture_terms import (
    CONFIGURATION_TABLE,
    FAMILY_SUM,
    MixtureTerms,
    add_mixture_term,
    collect_mixture_sums,
    set_child_priors,
)


@jit_noinline
def prepare_child(
    bitmaps: BitmapWorkspace, contingency: ContingencyWorkspace, mixture: MixtureTerms, child: int
) -> None:
    """Count the states of `child` and set their priors, unless that has been done."""
    build_state_bitmaps(bitmaps, contingency, child)
    first_state = contingency.state_offsets[child]
    set_child_priors(mixture, contingency.state_totals, first_state, contingency.arities[child])


@jit_noinline
def sum_mixture_terms(
    bitmaps: BitmapWorkspace,
    contingency: ContingencyWorkspace,
    mixture: MixtureTerms,
    child: int,
    parents: np.ndarray,
    use_bitmaps: bool,
) -> float:
    """Return a family's score without its penalty."""
    prepare_child(bitmaps, contingency, mixture, child)
    if use_bitmaps:
        _add_terms_by_bitmaps(bitmaps, contingency, mixture, child, parents)
    else:
        _add_terms_by_rows(contingency, mixture, child, parents)
    return collect_mixture_sums(mixture, FAMILY_SUM, 1)


@jit_internal
def _add_terms_by_bitmaps(
    bitmaps: BitmapWorkspace,
    contingency: ContingencyWorkspace,
    mixture: MixtureTerms,
    child: int,
    parents: np.ndarray,
) -> None:
    child_depth = start_traversal(bitmaps, contingency, child, parents)
    remaining_row_count = len(contingency.cell_keys)
    while remaining_row_count:
        configuration_size = find_next_configuration(bitmaps, child_depth)
        remaining_row_count -= configuration_size
        add_mixture_term(mixture, FAMILY_SUM, CONFIGURATION_TABLE, configuration_size)
        for state in range(contingency.state_offsets[child], contingency.state_offsets[child + 1]):
            bitmap = bitmaps.state_bitmaps[as_unsigned(state)]
            cell_size = intersect_bitmaps(bitmaps.row_masks[child_depth], bitmap, None)
            add_mixture_term(mixture, FAMILY_SUM, state, cell_size)


@jit_internal
def _add_terms_by_rows(
    contingency: ContingencyWorkspace, mixture: MixtureTerms, child: int, parents: np.ndarray
) -> None:
    configuration_count = split_by_parents(contingency, parents)
    count_cells(contingency.cell_keys, contingency.cell_bounds, configuration_count, 0)
    for configuration in range(configuration_count):
        configuration_size = get_cell_size(contingency.cell_bounds, configuration, 0)
        add_mixture_term(mixture, FAMILY_SUM, CONFIGURATION_TABLE, configuration_size)

    cell_count = split_cells(contingency, configuration_count, child, contingency.max_dense_cells)
    count_cells(contingency.cell_keys, contingency.cell_bounds, cell_count, 0)
    # A sparse table's keys do not show the child's state, so each cell takes it from a row.
    cell_codes = contingency.cell_bounds[cell_count + 1 :]
    for row in range(len(contingency.cell_keys)):
        cell_codes[contingency.cell_keys[row]] = contingency.codes[child, row]
    for cell in range(cell_count):
        cell_size = get_cell_size(contingency.cell_bounds, cell, 0)
        if cell_size:
            state = contingency.state_offsets[child] + as_signed(cell_codes[cell])
            add_mixture_term(mixture, FAMILY_SUM, state, cell_size)
