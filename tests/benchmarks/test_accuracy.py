"""The measures of the accuracy benchmark, and the default score's accuracy on known truths."""

import math

import numpy as np
import pandas as pd
import pytest

import repro
from repro.benchmarks import accuracy
from repro.benchmarks.datasets import BenchmarkDataset

METHODS = {
    "default": accuracy.Method("order", "hierarchical"),
    "BIC": accuracy.Method("order", "bic"),
}


def test_summary_averages_samples_and_skips_problems_without_a_run():
    records = [
        ("A", 1, "default", 2, 10, 1),
        ("A", 2, "default", 4, 10, 1),
        ("A", 1, "MIIC", 6, 5, 2),
        ("A", 2, "MIIC", 6, 5, 0),
        ("B", 1, "default", 100, 50, 40),
    ]
    columns = ["network", "seed", "method", "shd", "directed", "reversed"]
    runs = pd.DataFrame(records, columns=columns).assign(variables=5, size=500)
    summary = accuracy.build_summary_table(runs, "").frame
    assert summary.loc["MIIC"].tolist() == pytest.approx([0.5, 1, 0, 0, 10, 20])
    assert accuracy.build_network_table(runs, "").frame["default"].tolist() == [3, 100, 103]


def test_default_makes_fewer_errors_than_bic():
    runs = []
    for network in ("child", "insurance", "alarm", "hailfinder"):
        runs += accuracy.measure_recovery(BenchmarkDataset.from_network(network, 1000), METHODS)
    totals = pd.DataFrame(runs).groupby("method")["shd"].sum()
    assert totals["default"] < totals["BIC"]


@pytest.mark.parametrize("probability", [0.5, 0.02], ids=["balanced", "rare"])
def test_default_links_few_independent_columns(probability):
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.random((500, 30)) < probability) for _ in range(8)]
    default_count, bic_count = (
        sum(len(repro.learn(frame, "hc", score=score, quiet=True).dag.arcs) for frame in frames)
        for score in ("hierarchical", "bic")
    )
    assert 3 * default_count < bic_count


def test_cross_validation_estimates_the_entropy():
    coins = np.random.default_rng(0).integers(2, size=(2000, 2))
    table = pd.DataFrame({"first": coins[:, 0], "copy": coins[:, 0], "second": coins[:, 1]})
    log_likelihood = accuracy.cross_validate(table, "hierarchical", seed=0)
    assert log_likelihood == pytest.approx(-2 * math.log(2), abs=0.005)
