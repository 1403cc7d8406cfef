"""The quality of the default learner."""

from itertools import islice

import numpy as np
import pandas as pd
import pytest
from support.factories import SCORES, make_frame, make_random_cases, make_random_constraints

import repro
from repro.learners.problem import SearchProblem


@pytest.mark.parametrize("seed", range(8))
def test_order_reaches_optimum(seed):
    cases = make_random_cases(seed, 14, 500)
    options = {"score": SCORES[seed % 4], "max_parents": 3, **make_random_constraints(seed, 14)}
    optimum = repro.learn(cases, "exact", **options).score
    assert repro.learn(cases, **options).score == pytest.approx(optimum, abs=1e-5)


def test_order_finds_parents_that_help_only_jointly():
    xor_frame = make_frame("ABC", 20 * "000 011 101 110 ")
    assert repro.learn(xor_frame, "hc").dag.arcs == ()
    assert len(repro.learn(xor_frame).dag.arcs) == 2


def test_order_improves_on_hill_climbing_with_many_variables():
    cases = make_random_cases(0, 140, 300)
    result = repro.learn(cases, repro.Order(rounds=3, moves=10), score="k2")
    assert result.trace[1].dag == repro.learn(cases, "hc", score="k2").dag
    assert result.score > result.trace[1].score
    assert result.score == repro.score(cases, result.dag.arcs, "k2")


def test_order_finds_parents_that_help_only_jointly_among_other_variables():
    cases = repro.load_network("alarm").sample(1000)
    first, second = np.random.default_rng(0).integers(2, size=(2, 1000))
    xor_frame = pd.DataFrame({"A": first, "B": second, "C": first ^ second}, dtype="category")
    arcs = repro.learn(cases.join(xor_frame), score="bic").dag.arcs
    assert len([arc for arc in arcs if set(arc) <= set("ABC")]) == 2


def test_until_time_limit_continues_the_default_search():
    driver = SearchProblem(repro.BIC()).create_driver(make_random_cases(0, 20, 300))

    def start_search(learner):
        rng = np.random.default_rng(0)
        return learner(driver.scorer, driver.constraints, rng, driver.trace[0].graph)

    default_graphs = list(start_search(repro.Order(rounds=3)))
    graphs = list(islice(start_search(repro.Order(rounds=3, until_time_limit=True)), 12))
    assert len(default_graphs) == 4
    assert graphs[:4] == default_graphs
    assert len(graphs) == 12


def test_until_time_limit_is_stopped_by_the_limit():
    learner = repro.Order(until_time_limit=True)
    result = repro.learn(make_random_cases(0, 3, 50), learner, time_limit=0.1)
    assert result.stopped == "time limit"


@pytest.mark.parametrize("limits", [{}, {"max_evaluations": 10**9}])
def test_until_time_limit_requires_a_time_limit(limits):
    with pytest.raises(repro.InputError, match="never stop; set time_limit"):
        repro.learn(make_random_cases(0, 3, 50), repro.Order(until_time_limit=True), **limits)


def test_study_refuses_until_time_limit_before_its_first_run():
    with pytest.raises(repro.InputError, match="never stop"):
        repro.Study(networks="asia", sizes=[100], learners=repro.Order(until_time_limit=True))
