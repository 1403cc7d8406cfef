"""Repeats a search until no arc of its graph comes only from coarse bins."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from time import perf_counter, process_time

from repro.learners.driver import Effort, Step
from repro.learners.explicit_cpdag import restrict_explicit_cpdag
from repro.learners.problem import RemovedLink, SearchOutcome, SearchProblem
from repro.learners.spurious_arcs import SpuriousArc, SpuriousArcFinder
from repro.model.arcs import Arc, convert_arcs_to_indexes, index_nodes
from repro.model.cases import Cases

# A binned variable with k effects offers k² spurious arcs, and a search shows only about k of
# them. Later searches are therefore restricted to the pairs that have passed the test.
_UNRESTRICTED_SEARCH_COUNT = 3
_SECONDS_AFTER_INTERRUPT = 0.5


def run_validated_search(
    search: Callable[[SearchProblem], SearchOutcome],
    problem: SearchProblem,
    cases: Cases,
    progress: Callable[[Step], object] | None = None,
    last_search: Callable[[SearchProblem], SearchOutcome] | None = None,
) -> SearchOutcome:
    """Call `search`, forbid the spurious arcs of its graph, and repeat until there are none.

    Parameters
    ----------
    search : callable
        Runs one whole search on `cases`. It is called once if no variable is binned.
    problem : SearchProblem
        The first problem. Later ones start from the last graph without its spurious arcs, and have
        the rest of its time and evaluations.
    cases : Cases
        The observed data, with their `fine_values`.
    progress : callable, optional
        Called with the latest step while arcs are tested.
    last_search : callable, optional
        Replaces `search` once a graph on binned variables has no spurious arc, and continues it.

    Returns
    -------
    SearchOutcome
        The last search, in which all earlier ones count as the first iteration.
    """
    start_time = perf_counter()
    start_cpu_time = process_time()
    outcome = search(problem)
    if not cases.fine_values:
        return outcome

    finder = SpuriousArcFinder(cases)
    removed_links: list[RemovedLink] = []
    passed_arcs: set[Arc] = set()
    for search_count in count(1):
        spurious_arcs, stopped = _check_outcome(finder, outcome, problem, progress)
        outcome = replace(outcome, stopped=stopped)
        is_restricted = stopped or search_count >= _UNRESTRICTED_SEARCH_COUNT
        if not spurious_arcs:
            if stopped or last_search is None:
                break
            search = last_search
            last_search = None
            is_restricted = False
        removed_links += [_describe_arc(arc, cases) for arc in spurious_arcs]
        removed_arcs = _list_both_directions(link.pair for link in removed_links)
        kept_arcs = set(outcome.trace[-1].dag.arcs).difference(removed_arcs)
        passed_arcs |= kept_arcs
        elapsed_seconds = perf_counter() - start_time
        next_problem = replace(
            _subtract_effort(problem, outcome, elapsed_seconds),
            forbidden=[*problem.forbidden, *removed_arcs],
            start=kept_arcs,
            allowed_arcs=_list_both_directions(passed_arcs) if is_restricted else None,
        )
        outcome = _join_outcomes(outcome, search(next_problem), elapsed_seconds)
        if stopped:
            break

    effort = replace(
        outcome.effort,
        seconds=perf_counter() - start_time,
        cpu_seconds=process_time() - start_cpu_time,
    )
    return replace(outcome, effort=effort, removed_links=tuple(removed_links))


def _check_outcome(
    finder: SpuriousArcFinder,
    outcome: SearchOutcome,
    problem: SearchProblem,
    progress: Callable[[Step], object] | None,
) -> tuple[list[SpuriousArc], str | None]:
    """Return the spurious arcs of the best graph, and `stopped`, which Ctrl-C may now set."""
    step = outcome.trace[-1]
    required = set(convert_arcs_to_indexes(problem.required, index_nodes(step.nodes)))
    if outcome.stopped != "interrupted":

        def report_progress() -> bool:
            if progress is not None:
                progress(step)
            return False

        try:
            return finder.find_spurious_arcs(step.graph, required, report_progress), outcome.stopped
        except KeyboardInterrupt:
            pass
    deadline = perf_counter() + _SECONDS_AFTER_INTERRUPT
    arcs = finder.find_spurious_arcs(step.graph, required, lambda: perf_counter() > deadline)
    return arcs, "interrupted"


def _describe_arc(arc: SpuriousArc, cases: Cases) -> RemovedLink:
    binned_nodes = [
        cases.nodes[variable] for variable in arc.given if variable in cases.fine_values
    ]
    return RemovedLink((cases.nodes[arc.parent], cases.nodes[arc.child]), tuple(binned_nodes))


def _list_both_directions(arcs: Iterable[Arc]) -> list[Arc]:
    return [arc for first, second in arcs for arc in ((first, second), (second, first))]


def _subtract_effort(
    problem: SearchProblem, outcome: SearchOutcome, elapsed_seconds: float
) -> SearchProblem:
    """Return `problem` with the time and the evaluations that `outcome` has left."""
    if outcome.stopped:
        return replace(problem, time_limit=0.0, max_evaluations=problem.max_evaluations and 0)
    if problem.time_limit is not None:
        problem = replace(problem, time_limit=max(problem.time_limit - elapsed_seconds, 0.0))
    if problem.max_evaluations is not None:
        remaining_evaluations = problem.max_evaluations - (outcome.effort.test or 0)
        problem = replace(problem, max_evaluations=max(remaining_evaluations, 0))
    return problem


def _join_outcomes(earlier: SearchOutcome, later: SearchOutcome, seconds: float) -> SearchOutcome:
    """Return `later`, with `earlier` as a first iteration that took `seconds`."""

    def add_count(name: str, record: Step | Effort) -> int | None:
        later_count = getattr(record, name)
        return None if later_count is None else later_count + getattr(earlier.effort, name)

    steps = [
        replace(
            step,
            iteration=step.iteration + 1,
            test=add_count("test", step),
            dest=add_count("dest", step),
            seconds=step.seconds + seconds,
        )
        for step in later.trace
    ]
    if len(steps) == 1:  # `later` stopped at its start graph, which has the arcs that passed.
        explicit_cpdag = restrict_explicit_cpdag(earlier.trace[-1].explicit_cpdag, steps[0].dag)
        steps = [replace(steps[0], explicit_cpdag=explicit_cpdag)]
    effort = replace(
        later.effort,
        it=later.effort.it + 1,
        test=add_count("test", later.effort),
        dest=add_count("dest", later.effort),
        seconds_to_best=later.effort.seconds_to_best + seconds,
    )
    stopped = earlier.stopped or later.stopped
    return replace(later, trace=[earlier.trace[0], *steps], effort=effort, stopped=stopped)
