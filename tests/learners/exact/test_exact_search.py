"""Both exact solvers against brute force and each other, and the proofs of unfinished searches."""

import pytest
from support.factories import SCORES, make_random_cases, make_random_constraints
from support.reference_search import ReferenceSearch

import repro
from repro.learners.parent_sets import generator

DYNAMIC_PROGRAMMING = repro.Exact("dynamic-programming")
BRANCH_AND_CUT = repro.Exact("branch-and-cut")


@pytest.fixture
def disable_warm_start(monkeypatch):
    """Make the order search yield its start graph, since it would otherwise find the optimum."""

    def yield_start_graph(self, scorer, constraints, rng, start):
        yield start

    monkeypatch.setattr(repro.Order, "__call__", yield_start_graph)


@pytest.mark.usefixtures("disable_warm_start")
@pytest.mark.parametrize("seed", range(16))
def test_both_methods_match_brute_force(seed):
    variable_count = 5 if seed in (0, 1, 5) else 3 + seed % 2
    cases = make_random_cases(seed, variable_count, 300 if seed < 9 else 30)
    score = SCORES[seed % 4]
    constraints = make_random_constraints(seed, variable_count)
    optimum = ReferenceSearch(cases, score, **constraints).find_optimal_score()
    for learner in (DYNAMIC_PROGRAMMING, BRANCH_AND_CUT):
        result = repro.learn(cases, learner, score=score, **constraints)
        assert result.score == pytest.approx(optimum, abs=1e-5)
        assert result.proof.proven
        assert result.proof.upper_bound == pytest.approx(optimum, abs=1e-5)
        assert result.proof.max_parents == min(
            constraints.get("max_parents", 9), variable_count - 1
        )


@pytest.mark.usefixtures("disable_warm_start")
@pytest.mark.parametrize(("seed", "variable_count"), list(enumerate([*range(10, 17), 20])))
def test_methods_agree_on_larger_problems(seed, variable_count):
    cases = make_random_cases(seed, variable_count, 300)
    constraints = make_random_constraints(seed, variable_count)
    options = {"score": SCORES[seed % 4], "max_parents": 2, **constraints}
    expected = repro.learn(cases, DYNAMIC_PROGRAMMING, **options).score
    assert repro.learn(cases, BRANCH_AND_CUT, **options).score == pytest.approx(expected, abs=1e-5)


@pytest.mark.usefixtures("disable_warm_start")
@pytest.mark.parametrize("score", [repro.Hierarchical(), repro.QNML(), repro.K2(arc_penalty=2.0)])
def test_methods_agree_under_scores_with_priors(score):
    cases = make_random_cases(1, 14, 500)
    options = {"score": score, "max_parents": 3}
    expected = repro.learn(cases, DYNAMIC_PROGRAMMING, **options).score
    assert repro.learn(cases, BRANCH_AND_CUT, **options).score == pytest.approx(expected, abs=1e-5)


@pytest.mark.usefixtures("disable_warm_start")
@pytest.mark.parametrize("checkpoint_count", [0, 3, 12, 24])
def test_interrupted_search_gives_valid_bound_and_no_proof(checkpoint_count):
    cases = make_random_cases(3, 18, 3000)
    options = {"score": "bdeu", "max_parents": 3}
    countdown = iter(range(checkpoint_count))

    def interrupt_search(step):
        if next(countdown, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(repro.Interrupted) as exception_info:
        repro.learn(cases, BRANCH_AND_CUT, progress=interrupt_search, **options)
    result = exception_info.value.result
    optimum = repro.learn(cases, DYNAMIC_PROGRAMMING, **options).score
    assert not result.proof.proven
    assert result.score - 1e-6 <= optimum <= result.proof.upper_bound < 0


def test_result_at_time_limit_is_not_proven():
    result = repro.learn(make_random_cases(0, 30, 500), "exact", max_parents=3, time_limit=0)
    assert result.stopped == "time limit"
    assert not result.proof.proven
    assert result.score < result.proof.upper_bound


def test_result_at_memory_limit_is_not_proven(monkeypatch):
    monkeypatch.setattr(generator, "MAX_BYTES", 0)
    result = repro.learn(make_random_cases(0, 8, 300), "exact")
    assert not result.proof.proven
    assert result.score < result.proof.upper_bound


def test_dynamic_programming_rejects_too_many_variables():
    with pytest.raises(repro.InputError, match="at most 25 variables, not 26"):
        repro.learn(make_random_cases(0, 26, 100), DYNAMIC_PROGRAMMING, max_parents=1)
