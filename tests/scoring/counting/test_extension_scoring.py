"""Sweeps in chunks of rows against sweeps over all rows at once."""

import numpy as np
import pytest
from support.factories import make_random_cases

import repro
from repro.model.cases import Cases
from repro.scoring.counting import extension_scoring


@pytest.mark.parametrize("score", ["bdeu", "hierarchical"])
@pytest.mark.parametrize("is_sorted", [False, True], ids=["shuffled", "sorted"])
@pytest.mark.parametrize("variable_count", [12, 90], ids=["one block", "two blocks"])
def test_chunked_sweep_is_bit_identical(variable_count, is_sorted, score, monkeypatch):
    cases = make_random_cases(0, variable_count, 70_001, 5)
    if is_sorted:  # The first chunk then lacks most cells, and may lack the largest.
        codes = cases.codes[:, np.lexsort(cases.codes[3::-1])]
        cases = Cases(cases.nodes, cases.states, np.ascontiguousarray(codes))
    chunked_scorer = repro.Scorer(cases, score)
    monkeypatch.setattr(extension_scoring, "MIN_CHUNKED_ROWS", cases.rows + 1)
    unchunked_scorer = repro.Scorer(cases, score)
    cell_sizes = chunked_scorer.engine.sweep.cell_sizes
    cell_sizes[:] = 0
    for child, *parents in [(0, 1), (2, 0, 1), (0, 1, 2, 3), (5, 6, 7), (4, 0, 1, 2, 3, 5)]:
        expected = unchunked_scorer.gains(child, parents)
        assert np.array_equal(chunked_scorer.gains(child, parents), expected)
    assert cell_sizes.any()
