"""The search that `learn` runs on the cases, and `bootstrap` on each resample."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from repro.learners.base import BaseLearner, Learner, check_time_limit
from repro.learners.driver import Step
from repro.learners.problem import SearchOutcome, SearchProblem
from repro.learners.validated_search import run_validated_search
from repro.model.cases import Cases


def run_search(
    problem: SearchProblem,
    cases: Cases,
    learner: Learner,
    rng: np.random.Generator,
    *,
    fill_seed: int = 0,
    count_effort: bool = False,
    progress: Callable[[Step], object] | None = None,
) -> SearchOutcome:
    """Run `learner` on `cases`. The time limit and Ctrl-C set `stopped`, and raise nothing."""
    check_time_limit(learner, problem.time_limit)

    def search(learner: Learner, problem: SearchProblem) -> SearchOutcome:
        if not cases.is_complete:
            from repro.learners.structural_em import StructuralEm  # It imports all of inference.

            structural_em = StructuralEm(problem, cases, fill_seed, count_effort, progress)
            return structural_em.run_learner(learner, rng)
        driver = problem.create_driver(cases, count_effort, progress)
        driver.run_learner(learner, rng)
        effort = driver.measure_effort()
        return SearchOutcome(driver.trace, effort, driver.stopped, driver.report.proof)

    first_search = partial(search, learner)
    last_search = None
    if cases.fine_values and isinstance(learner, BaseLearner) and learner.requires_time_limit:
        # The arc check needs time for its repeated searches, so only the last one is unbounded.
        last_search = first_search
        first_search = partial(search, replace(learner, until_time_limit=False))  # type: ignore[call-arg]
    return run_validated_search(first_search, problem, cases, progress, last_search)
