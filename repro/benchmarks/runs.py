"""The table of benchmark runs: one row per data set, task, score and library.

Its columns, as published in figures/benchmarks, are:

- ``task``, ``score``: the job.
- ``network``, ``size``, ``variables``, ``most_states``: the data set's network, row count, variable
  count and maximum arity.
- ``contender``, ``seconds``, ``ended``: the library, wall time and termination of a `Timing`.
- ``reached``, ``shd``: the learned graph's score and structural Hamming distance, if there is one.
  A partially directed graph has no score.
"""

from collections.abc import Iterable
from itertools import product
from typing import Any

import pandas as pd

from repro.api.score import score as score_dag
from repro.benchmarks.adapters import CPDAG_TASKS
from repro.benchmarks.datasets import BenchmarkDataset
from repro.benchmarks.runner import COMPILED_PEERS, BenchmarkRunner, Timing
from repro.metrics.structure import compare
from repro.model.cpdag import CPDAG
from repro.model.dag import DAG
from repro.scoring.scores import SCORES

DATASET_COLUMNS = ["network", "variables", "most_states", "size"]
JOB_COLUMNS = ["task", "score", *DATASET_COLUMNS]
SCORE_LABELS = {name: score.label for name, score in SCORES.items()}


def run_benchmarks(
    runner: BenchmarkRunner,
    datasets: Iterable[BenchmarkDataset],
    tasks: Iterable[str],
    scores: Iterable[str] = ("bic",),
    peers: tuple[str, ...] = COMPILED_PEERS,
    timeout: float = 60,
    max_slowdown: float = 1.5,
) -> pd.DataFrame:
    """Return the runs of every combination, as `BenchmarkRunner.measure_libraries` times them."""
    runs = []
    for dataset, task, score in product(datasets, tasks, scores):
        job = dataset.create_job(task, score, runner.directory)
        for timing in runner.measure_libraries(job, peers, timeout, max_slowdown):
            runs.append(score_benchmark_run(timing, dataset, task, score))
    return pd.DataFrame(runs)


def score_benchmark_run(
    timing: Timing, dataset: BenchmarkDataset, task: str, score: str
) -> dict[str, Any]:
    """Return the row for `timing`. This package's scorer scores every library's graph."""
    run = {
        "task": task,
        "score": score,
        **dataset.get_metadata(),
        "contender": timing.library,
        "seconds": timing.seconds,
        "ended": timing.termination,
    }
    if timing.arcs is not None and task in CPDAG_TASKS:
        links = set(timing.arcs)
        arcs = tuple(arc for arc in links if arc[::-1] not in links)
        edges = tuple(edge for edge in links.difference(arcs) if edge[0] < edge[1])
        run["shd"] = compare(CPDAG(dataset.true_dag.nodes, arcs, edges), dataset.true_dag).shd
    elif timing.arcs is not None:
        dag = DAG(dataset.cases, timing.arcs)
        run["reached"] = score_dag(dataset.cases, dag, score)
        run["shd"] = compare(dag, dataset.true_dag).shd
    return run
