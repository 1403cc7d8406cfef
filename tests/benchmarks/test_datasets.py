"""The benchmark data sets."""

import pytest

import repro
from repro.benchmarks.datasets import BenchmarkDataset


def test_cases_give_published_score():
    """The value is from figures/benchmarks/peers/timing/data/climbing_runs.csv."""
    cases = BenchmarkDataset.from_network("asia", 200, seed=2).cases
    assert repro.learn(cases, "hc", score="bic").score == pytest.approx(-500.510914, abs=1e-6)


def test_constant_columns_and_unobserved_states_are_removed():
    dataset = BenchmarkDataset.from_network("alarm", 10)
    assert 0 < dataset.cases.shape[1] < 37
    assert set(dataset.true_dag.nodes) == set(dataset.cases)
    for _, column in dataset.cases.items():
        assert column.nunique() == len(column.cat.categories) > 1
