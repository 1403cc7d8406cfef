"""How time and memory scale with the size of the data set and with the number of jobs."""

import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial
from timeit import timeit

import numpy as np
import pandas as pd

from repro.api.learn import learn
from repro.benchmarks.datasets import BenchmarkDataset
from repro.benchmarks.throughput import measure_min_seconds, run_independent_loops
from repro.plotting.tables import Table

ROUND_COUNT = 3


def measure_growth(datasets: Iterable[BenchmarkDataset], learner: str, score: str) -> pd.DataFrame:
    """Return each search's time and peak allocated memory, and their ratios to the previous row."""
    table_rows = {}
    for dataset in datasets:
        run_search = partial(learn, dataset.cases, learner, score=score)
        seconds = measure_min_seconds(run_search, repeat_count=2)
        tracemalloc.start()
        run_search()
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        table_rows[learner, score, dataset.network.name.upper(), dataset.row_count] = {
            "milliseconds": 1000 * seconds,
            "megabytes": peak_bytes / 1e6,
        }
    frame = pd.DataFrame.from_dict(table_rows, "index")
    frame = frame.rename_axis(["learner", "score", "network", "cases"])
    return frame.join((frame / frame.shift()).add_prefix("factor in "))


def measure_parallel_speedups(workloads: dict[str, Callable[[int], object]]) -> Table:
    """Time each workload, a function of the number of jobs, with one job and with two.

    The last row is a baseline that shares no data, and so shows what a second core can give.
    """
    workloads = workloads | {"baseline: the bare counting loop": run_independent_loops}
    min_seconds = []
    for workload in workloads.values():
        # The two settings are interleaved, because a machine's speed drifts. Round 0 is a warm-up.
        rounds = [
            [timeit(partial(workload, job_count), number=1) for job_count in (1, 2)]
            for _ in range(1 + ROUND_COUNT)
        ]
        min_seconds.append(np.min(rounds[1:], axis=0))
    frame = pd.DataFrame(min_seconds, list(workloads), ["seconds with 1", "seconds with 2"])
    frame["times faster"] = frame["seconds with 1"] / frame["seconds with 2"]
    return Table(frame.rename_axis("work"), digits=2)
