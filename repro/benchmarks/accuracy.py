"""How well learners recover a known graph, ignore noise and predict held-out cases."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from repro.api.bootstrap import bootstrap
from repro.api.learn import learn
from repro.benchmarks.datasets import BenchmarkDataset
from repro.benchmarks.runner import BenchmarkRunner
from repro.metrics.structure import classify_edges, compare
from repro.model.cpdag import CPDAG
from repro.model.dag import DAG
from repro.plotting.tables import Table
from repro.preprocessing.fit_encoding import fit_encoding
from repro.scoring.scores import Score

DEFAULT = "default"
MIIC = "MIIC"
PROBLEM_COLUMNS = ["network", "variables", "size"]
FOLD_COUNT = 5


class Method(NamedTuple):
    """The arguments of `learn` that define a column of the tables."""

    learner: str
    score: str | Score


def measure_recovery(
    dataset: BenchmarkDataset, methods: Mapping[str, Method]
) -> list[dict[str, Any]]:
    """Return a run for each of `methods`, with its errors on `dataset`."""
    return [
        _build_run(dataset, label, learn(dataset.cases, learner, score=score).cpdag)
        for label, (learner, score) in methods.items()
    ]


def measure_miic(runner: BenchmarkRunner, dataset: BenchmarkDataset) -> dict[str, Any]:
    """Return the run of pyAgrum's MIIC, with its wall time and that of the default learner."""
    timing = runner.measure_peer("pyAgrum", dataset.create_job("miic", "bic", runner.directory))
    if timing is None or timing.arcs is None:
        raise RuntimeError(f"pyAgrum is not installed, or failed on {dataset.network.name}")
    default_job = dataset.create_job("order", "hierarchical", runner.directory)
    return {
        **_build_run(dataset, MIIC, DAG(dataset.cases, timing.arcs).cpdag()),
        "seconds": timing.seconds,
        "default_seconds": runner.measure_bn_repro(default_job).seconds,
    }


def _build_run(dataset: BenchmarkDataset, method: str, cpdag: CPDAG) -> dict[str, Any]:
    true_cpdag = dataset.true_dag.cpdag()
    difference = compare(cpdag, true_cpdag)
    return {
        "network": dataset.network.name.upper(),
        "variables": len(dataset.network.dag.nodes),
        "size": dataset.row_count,
        "seed": dataset.seed,
        "method": method,
        "shd": difference.shd,
        "added": difference.added,
        "deleted": difference.deleted,
        "directed": len(cpdag.arcs),
        "reversed": Counter(classify_edges(cpdag, true_cpdag).values())["reversed"],
    }


def average_samples(runs: pd.DataFrame, metric: str = "shd") -> pd.DataFrame:
    """Return the mean of `metric` over the samples: a row per problem, and a column per method."""
    return runs.pivot_table(metric, PROBLEM_COLUMNS, "method", sort=False)


def build_network_table(runs: pd.DataFrame, caption: str) -> Table:
    """Return each network's SHD, summed over the sample sizes, and their total."""
    frame = average_samples(runs).groupby(["network", "variables"], sort=False).sum()
    frame.loc[("total", ""), :] = frame.sum()
    is_lowest = frame.eq(frame.min(axis="columns"), axis="index")
    return Table(frame.rename_axis(columns=None), caption, bold=is_lowest)


def build_summary_table(runs: pd.DataFrame, caption: str) -> Table:
    """Compare the default with each method, on the problems that the method was run on."""
    shd = average_samples(runs)
    reversed_counts = average_samples(runs, "reversed")
    directed_counts = average_samples(runs, "directed")
    table_rows = {}
    for method in shd.columns.drop(DEFAULT):
        is_shared = shd[method].notna()
        advantages = (shd[method] - shd[DEFAULT])[is_shared]
        reversed_shares = reversed_counts[is_shared].sum() / directed_counts[is_shared].sum()
        table_rows[method] = {
            "our SHD ÷ its": shd[DEFAULT][is_shared].sum() / shd[method].sum(),
            "our wins": (advantages > 0).sum(),
            "ties": (advantages == 0).sum(),
            "losses": (advantages < 0).sum(),
            "our % reversed": 100 * reversed_shares[DEFAULT],
            "its % reversed": 100 * reversed_shares[method],
        }
    frame = pd.DataFrame.from_dict(table_rows, "index")
    return Table(frame.rename_axis("against"), caption, digits=2)


def count_false_arcs(
    cases: pd.DataFrame, score: str | Score, replicate_count: int
) -> tuple[int, int]:
    """Return the arc counts of the learned graph, and of the bootstrap's averaged network."""
    outcome = bootstrap(cases, replicates=replicate_count, score=score, quiet=True)
    return len(outcome.result.dag.arcs), len(outcome.averaged().arcs)


def cross_validate(table: pd.DataFrame, score: str | Score, seed: int) -> float:
    """Return the held-out log-likelihood per case, over `FOLD_COUNT` folds.

    The whole table is encoded first, so that every fold has the same bins and knows every state.
    """
    cases, _ = fit_encoding(table, quiet=True)
    columns = zip(cases.nodes, cases.states, cases.codes.view(np.int16), strict=True)
    frame = pd.DataFrame(
        {node: pd.Categorical.from_codes(codes, states) for node, states, codes in columns}
    )
    folds = np.random.default_rng(seed).permutation(len(frame)) % FOLD_COUNT
    log_likelihood = 0.0
    for fold in range(FOLD_COUNT):
        network = learn(frame[folds != fold], score=score, quiet=True).fit()
        log_likelihood += network.log_likelihood(frame[folds == fold])
    return log_likelihood / len(frame)
