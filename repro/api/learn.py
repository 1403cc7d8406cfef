"""`repro.learn`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from repro import __version__
from repro._support.errors import InputError
from repro._support.notices import log_notice
from repro._support.validation import check_count, check_range
from repro.api.docstrings import append_table_option_docs
from repro.api.interrupted import Interrupted
from repro.api.result import Result
from repro.api.search import run_search
from repro.api.summary import describe_removed_links
from repro.learners.base import Learner
from repro.learners.driver import Step
from repro.learners.problem import SearchProblem
from repro.learners.registry import describe_learner, resolve_learner
from repro.model.arcs import Arc, Node, list_arcs, list_tiers
from repro.model.cases import Cases
from repro.model.dag import DAG
from repro.preprocessing.fit_encoding import fit_encoding
from repro.preprocessing.frames import Table
from repro.preprocessing.options import TableOptions
from repro.scoring.scores import Score, resolve_score


@append_table_option_docs
def learn(
    cases: Table | Cases,
    learner: str | Learner = "order",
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
    jobs: int = 1,
    **table: Unpack[TableOptions],
) -> Result:
    """Learn the structure of a Bayesian network from a table of cases.

    Parameters
    ----------
    cases : pandas or polars DataFrame, or Arrow table
        One row for each case and one column for each variable. Numeric columns are binned, and
        with missing values the learner runs within structural EM, as the table options specify.
    learner : str, learner object or generator function, default "order"
        A name such as "order", "exact", "hc" or "aco-b2"; a learner with its parameters, such as
        ``repro.AcoB(ants=20)``; or a generator function ``(scorer, constraints, rng, start)``
        that yields graphs. One that yields a `CPDAG`, as "pc" does, sets the result itself.
    score : {"hierarchical", "bic", "qnml", "bdeu", "k2"} or score object, default "hierarchical"
        The score to maximize. ``repro.BDeu(ess=10)`` sets an equivalent sample size.
    seed : int, default 0
        The random seed. The same table and seed give the same graph.
    start : DAG or iterable of (parent, child), optional
        The initial graph. The result never scores lower, unless `Result.removed_links` has one of
        its arcs or `Result.has_explicit_cpdag`. By default, the required arcs.
    max_parents : int, optional
        The maximum number of parents of a variable. By default there is no limit.
    required : iterable of (parent, child), optional
        Arcs that the graph must contain.
    forbidden : iterable of (parent, child), optional
        Arcs that the graph must not contain.
    tiers : iterable of lists of column names, optional
        No arc leads from a tier to an earlier one. Columns in no tier are unconstrained.
    time_limit : float, optional
        The wall time in seconds after which the search returns its best graph so far.
    max_evaluations : int, optional
        The budget of family scores, counted as TEst is: repeats count, and a gain is two. The
        search stops after the step that exceeds it, on any machine alike. Implies `count_effort`.
    count_effort : bool, default False
        Count the family scores that the learner requests (TEst, DEst and NVars in the ACO-B
        paper), for ``result.effort``.
    progress : callable, optional
        Called with the latest step of the trace, after each iteration and during long ones.
    jobs : int, default 1
        The number of threads of the "order" search. The graph is the same for any number, unless
        `time_limit` stops the search. A search that counts its effort uses one thread.
    **table
        The table options, such as `bins`, `drop` and `missing`. ``help(repro.learn)`` lists them.

    Returns
    -------
    Result
        The best graph, its score, and the record of the search.

    Raises
    ------
    InputError
        If the table or an argument is invalid, or the constraints contradict each other.
    Interrupted
        On Ctrl-C. Its `result` has the best graph so far.

    See Also
    --------
    bootstrap : Estimate how stable each link is.

    Examples
    --------
    >>> import repro
    >>> cases = repro.load_network("asia").sample(5000)
    >>> result = repro.learn(cases, max_parents=3, tiers=[["smoke"], ["lung", "bronc"]])
    >>> result.dag.parents["dysp"]
    ('bronc', 'either')
    >>> result.score > repro.score(cases, [])
    True
    """
    learner = resolve_learner(learner)
    score = resolve_score(score)
    check_count("seed", seed)
    check_count("jobs", jobs, minimum=1)
    if time_limit is not None:
        check_range("time_limit", time_limit, 0)
    if max_evaluations is not None:
        check_count("max_evaluations", max_evaluations)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function that takes a step, not {progress!r}")
    _reject_learner_parameters(learner, table.keys())

    encoded_cases, encoding = fit_encoding(cases, **table)
    required_arcs, forbidden_arcs, tier_lists = encoding.remove_dropped_columns(
        list_arcs(required), list_arcs(forbidden), list_tiers(tiers)
    )
    problem = SearchProblem(
        score,
        required_arcs,
        forbidden_arcs,
        tier_lists,
        max_parents,
        start,
        time_limit,
        max_evaluations,
        jobs=jobs,
    )
    rng = np.random.default_rng(seed)
    outcome = run_search(
        problem,
        encoded_cases,
        learner,
        rng,
        fill_seed=encoding.fill_seed,
        count_effort=count_effort,
        progress=progress,
    )

    if outcome.removed_links:
        notice = describe_removed_links(outcome.removed_links)
        encoding = replace(encoding, notices=(*encoding.notices, notice))
        if not table.get("quiet"):
            log_notice(notice)

    result = Result(
        dag=outcome.trace[-1].dag,
        score=outcome.trace[-1].score,
        trace=outcome.trace,
        effort=outcome.effort,
        settings=_build_settings(learner, problem, seed, outcome.trace[0]),
        stopped=outcome.stopped,
        cases=encoded_cases,
        encoding=encoding,
        proof=outcome.proof,
        removed_links=tuple(link.pair for link in outcome.removed_links),
    )
    if result.stopped == "interrupted":
        raise Interrupted(result)
    return result


def _reject_learner_parameters(learner: Learner, keywords: Iterable[str]) -> None:
    """Raise `InputError` if one of `keywords` is a parameter of `learner`, not a table option."""
    learner_parameters = getattr(learner, "__dataclass_fields__", ())
    for keyword in sorted(keywords):
        if keyword in learner_parameters:
            raise InputError(
                f"{keyword} is a parameter of the learner: "
                f"pass repro.{type(learner).__name__}({keyword}=...)"
            )


def _build_settings(
    learner: Learner, problem: SearchProblem, seed: int, first_step: Step
) -> dict[str, Any]:
    """Return `Result.settings`. Its keys are part of the format of result.json."""
    return {
        **describe_learner(learner),
        "score": type(problem.score).__name__.lower(),
        **vars(problem.score),
        "seed": int(seed),
        "start": None if problem.start is None else list_arcs(first_step.dag.arcs),
        "max_parents": None if problem.max_parents is None else int(problem.max_parents),
        "required": problem.required,
        "forbidden": problem.forbidden,
        "tiers": problem.tiers,
        "time_limit": problem.time_limit,
        "max_evaluations": problem.max_evaluations,
        "version": __version__,
    }
