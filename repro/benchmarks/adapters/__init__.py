"""One adapter per library, which performs the benchmark tasks through that library's API.

An adapter is a module with ``prepare_trial(job)``. That does the untimed setup and returns a
`Trial`, or None if the library does not support the task. Each adapter runs in its own process.

PyBNesian needs Python 3.13, so this package must run on it. Apart from `bn_repro`, its modules may
import only pandas, NumPy and their own library.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import pandas as pd

REPLICATE_COUNT = 200  # for the task "bootstrap"
MISSING_FRACTION = 0.3  # of the cells, for the task "predict-missing"
# In "predict-parents", R bnlearn uses only the target's parents, which is its default.
PREDICTION_TASKS = ("predict", "predict-missing", "predict-parents")
# These learn a partially directed graph, whose undirected edges are listed in both directions.
CPDAG_TASKS = ("pc", "ges")

Arcs = list[tuple[str, str]]


class TrialResult(NamedTuple):
    """The wall time of one trial and, if its task learns a graph, the arcs."""

    seconds: float
    arcs: Arcs | None


Trial = Callable[[], TrialResult]  # Each call performs the job once.


@dataclass(frozen=True)
class Job:
    """A task with its inputs.

    Attributes
    ----------
    task : str
        A learner's name, or "miic", "mmpc", "bootstrap", "sample", "fit", "score", "compare" or
        "read", or one of `PREDICTION_TASKS`, which predict the first column from the others.
    score : str
        The peers know only "bic", "bdeu" and "k2".
    cases : DataFrame
        Categorical columns.
    true_arcs : list of tuple
        The graph that generated `cases`.
    comparison_arcs : list of tuple
        The graph that the task "compare" compares with the true one.
    bif_path : Path
        The network's file. It exists only for "read", "sample" and the prediction tasks.
    max_parents, time_limit : optional
        Passed to `repro.learn`. The peers ignore them.
    """

    task: str
    score: str
    cases: pd.DataFrame
    true_arcs: Arcs
    comparison_arcs: Arcs
    bif_path: Path
    max_parents: int | None = None
    time_limit: float | None = None


def list_cpdag_arcs(arcs: Iterable[Any], edges: Iterable[Any]) -> Arcs:
    """Return `arcs`, and each of the undirected `edges` in both directions."""
    return [*arcs, *(arc for first, second in edges for arc in ((first, second), (second, first)))]


def create_trial(
    function: Callable[[], Any], get_arcs: Callable[[Any], Iterable[Any]] | None = None
) -> Trial:
    """Return a trial that times `function`. `get_arcs`, which is not timed, receives its result."""

    def run_trial() -> TrialResult:
        start_time = perf_counter()
        result = function()
        seconds = perf_counter() - start_time
        return TrialResult(seconds, None if get_arcs is None else list(get_arcs(result)))

    return run_trial
