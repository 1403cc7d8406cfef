"""Joint tables, their marginals and their G² tests, against NumPy and the test's definition."""

import numpy as np
import pytest
from support import reference
from support.factories import make_random_cases

import repro
from repro.jit.bitsets import create_bitsets
from repro.jit.decorators import jit_kernel
from repro.scoring.counting.joint_tables import count_joint_table, sum_over_axis
from repro.scoring.independence import create_likelihood_terms
from repro.scoring.table_statistics import run_table_test


@jit_kernel
def call_count_joint_table(engine, variables, bitset, counts):
    count_joint_table(engine.sweep.bitmaps, engine.contingency, variables, bitset, counts)


@jit_kernel
def call_sum_over_axis(counts, arity, stride, marginal):
    sum_over_axis(counts, arity, stride, marginal)


@jit_kernel
def call_run_table_test(terms, counts, variable_arity, target_arity, scratch):
    return run_table_test(terms, counts, variable_arity, target_arity, scratch)


def draw_table(seed):
    """Return cases, 2 to 5 variables and their table. Bitmaps count only the smaller tables."""
    cases = make_random_cases(seed, 6, 700, 5)
    variables = np.random.default_rng(seed).permutation(6)[: 2 + seed % 4]
    table = np.zeros(cases.arities[variables], dtype=np.uint32)
    np.add.at(table, tuple(cases.codes[variables]), 1)
    return cases, variables, table


@pytest.mark.parametrize("seed", range(16))
def test_joint_table_matches_numpy(seed):
    cases, variables, expected = draw_table(seed)
    counts = np.full(expected.size, 99, dtype=np.uint32)
    engine = repro.Scorer(cases, "bic").engine
    call_count_joint_table(engine, variables, create_bitsets(bit_count=6) - 1, counts)
    assert counts.tolist() == expected.ravel().tolist()


@pytest.mark.parametrize("seed", range(8))
def test_marginals_match_numpy(seed):
    _, _, table = draw_table(seed)
    for axis, arity in enumerate(table.shape):
        marginal = np.full(table.size // arity, 99, dtype=np.uint32)
        call_sum_over_axis(table.ravel(), arity, table.strides[axis] // table.itemsize, marginal)
        assert marginal.tolist() == table.sum(axis=axis).ravel().tolist()


@pytest.mark.parametrize("seed", range(16))
def test_table_test_matches_definition(seed):
    cases, variables, table = draw_table(seed)
    variable, target, *given = variables.tolist()
    terms = create_likelihood_terms(repro.Scorer(cases, "bic"))
    scratch = np.empty(4 * table.size, dtype=np.uint32)
    statistic, degrees_of_freedom, log_likelihood, parameter_count = call_run_table_test(
        terms, table.ravel(), *table.shape[:2], scratch
    )
    expected = reference.run_g_test(cases, target, variable, given)
    assert (statistic, degrees_of_freedom) == pytest.approx(expected[:2], abs=1e-7)
    totals = np.broadcast_to(table.sum(axis=1, keepdims=True), table.shape)
    counts = table[table > 0]
    assert log_likelihood == pytest.approx(counts @ np.log(counts / totals[table > 0]))
    assert parameter_count == len(counts) - np.count_nonzero(table.sum(axis=1))
