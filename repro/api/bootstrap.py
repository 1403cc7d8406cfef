"""`repro.bootstrap`."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Unpack

from joblib import cpu_count

from repro._support.notices import log_notice
from repro._support.parameters import format_argument
from repro._support.validation import check_count
from repro.api.bootstrap_result import Bootstrap
from repro.api.docstrings import append_table_option_docs
from repro.api.interrupted import Interrupted
from repro.api.learn import learn
from repro.api.replicates import ReplicateRunner
from repro.api.result import Result
from repro.learners.base import Learner
from repro.learners.driver import Step
from repro.learners.problem import SearchProblem
from repro.learners.registry import resolve_learner
from repro.model.arcs import Arc, Node
from repro.model.cases import Cases
from repro.model.cpdag import CPDAG
from repro.model.dag import DAG
from repro.preprocessing.frames import Table
from repro.preprocessing.options import TableOptions
from repro.scoring.scores import Score, resolve_score

MAX_REPLICATES = 100_000


@append_table_option_docs
def bootstrap(
    cases: Table | Cases,
    learner: str | Learner = "order",
    replicates: int = 200,
    jobs: int | None = None,
    *,
    score: str | Score = "hierarchical",
    seed: int = 0,
    start: DAG | Iterable[Arc] | None = None,
    max_parents: int | None = None,
    required: Iterable[Arc] = (),
    forbidden: Iterable[Arc] = (),
    tiers: Iterable[Iterable[Node]] = (),
    time_limit: float | None = None,
    max_evaluations: int | None = None,
    count_effort: bool = False,
    progress: Callable[[Step], object] | None = None,
    **table: Unpack[TableOptions],
) -> Bootstrap:
    """Estimate how stable each link is, by learning again from resamples of the cases.

    Each resample draws the rows with replacement, shuffles the columns, keeps the bins and runs
    its own structural EM on any missing values. Links are counted in each resample's CPDAG.

    Parameters
    ----------
    cases : DataFrame
        One row for each case and one column for each variable.
    learner : str, learner object or generator function, default "order"
        As in `learn`.
    replicates : int, default 200
        The number of resamples, at most 100,000.
    jobs : int, optional
        The number of threads, which does not affect the result. By default, one for each core.
    score : {"hierarchical", "bic", "qnml", "bdeu", "k2"} or score object, default "hierarchical"
        The score to maximize.
    seed : int, default 0
        The random seed of the resamples and of the searches.
    start : DAG or iterable of (parent, child), optional
        The initial graph of every search.
    max_parents : int, optional
        The maximum number of parents of a variable. By default there is no limit.
    required : iterable of (parent, child), optional
        Arcs that every graph must contain.
    forbidden : iterable of (parent, child), optional
        Arcs that no graph may contain.
    tiers : iterable of lists of column names, optional
        No arc leads from a tier to an earlier one.
    time_limit : float, optional
        The maximum wall time of each search, in seconds.
    max_evaluations : int, optional
        The budget of family scores of each search, as in `learn`.
    count_effort : bool, default False
        As in `learn`, for the search on the original cases only.
    progress : callable, optional
        As in `learn`, for the search on the original cases only.
    **table
        The table options, such as `bins`, `drop` and `missing`. ``help(repro.bootstrap)`` lists
        them.

    Returns
    -------
    Bootstrap
        The result on the original cases, each link's strength, and the averaged network.

    Raises
    ------
    InputError
        If the table or an argument is invalid, or the constraints contradict each other.
    Interrupted
        On Ctrl-C. Its `bootstrap` has the finished replicates, or is None if there are none.

    References
    ----------
    Friedman, Goldszmidt and Wyner (1999). Data analysis with Bayesian networks: a bootstrap
    approach. Proceedings of the 15th Conference on Uncertainty in Artificial Intelligence.

    Examples
    --------
    >>> import repro
    >>> cases = repro.load_network("asia").sample(2000)
    >>> bootstrap = repro.bootstrap(cases, "hc", replicates=20)
    >>> bootstrap.link("bronc", "dysp").strength
    1.0
    >>> network = repro.fit(cases, bootstrap.averaged())
    """
    check_count("replicates", replicates, minimum=1, maximum=MAX_REPLICATES)
    thread_count = cpu_count() if jobs is None else jobs
    check_count("jobs", thread_count, minimum=1)
    result = learn(
        cases,
        learner,
        score=score,
        seed=seed,
        start=start,
        max_parents=max_parents,
        required=required,
        forbidden=forbidden,
        tiers=tiers,
        time_limit=time_limit,
        max_evaluations=max_evaluations,
        count_effort=count_effort,
        progress=progress,
        jobs=thread_count,
        **table,
    )
    # The arcs and tiers come from the result, because `learn` has consumed any iterators.
    problem = SearchProblem(
        resolve_score(score),
        max_parents=max_parents,
        start=result.settings["start"],
        time_limit=time_limit,
        max_evaluations=max_evaluations,
        jobs=1,  # The threads each run a replicate.
        **result.structural_constraints,
    )
    runner = ReplicateRunner(
        result.cases, problem, resolve_learner(learner), seed, result.encoding.fill_seed
    )
    try:
        runner.run_replicates(replicates, thread_count, quiet=table.get("quiet", False))
    except KeyboardInterrupt:
        result = replace(result, stopped="interrupted")
        partial_bootstrap = _count_links(result, runner.cpdags) if runner.cpdags else None
        raise Interrupted(result, partial_bootstrap) from None
    if runner.timed_out_indexes:
        log_notice(
            f"{len(runner.timed_out_indexes):,} of {replicates:,} searches on resamples were "
            f"stopped by {format_argument('time_limit', time_limit)}"
        )
    return _count_links(result, runner.cpdags)


def _count_links(result: Result, cpdags: list[CPDAG]) -> Bootstrap:
    arc_counts = Counter(arc for cpdag in cpdags for arc in cpdag.arcs)
    edge_counts = Counter(frozenset(edge) for cpdag in cpdags for edge in cpdag.edges)
    return Bootstrap(result, len(cpdags), arc_counts, edge_counts)
