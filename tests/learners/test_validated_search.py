"""Links that come only from coarse bins of a third variable are not reported."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import repro


def get_links(result):
    return {frozenset(arc) for arc in result.dag.arcs}


def build_links(*pairs):
    return {frozenset(pair.split()) for pair in pairs}


def simulate_drug(row_count, seed, effect=0.0):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=row_count)
    drug = rng.random(row_count) < expit(2 * z - 2)
    death = rng.random(row_count) < expit(2 * z - 3 + effect * drug)
    return pd.DataFrame({"age": 50 + 15 * z, "drug": drug, "death": death})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("row_count", [20_000, 60_000])
def test_drug_is_linked_to_death_only_if_it_has_an_effect(row_count, seed):
    expected = build_links("age drug", "age death")
    result = repro.learn(simulate_drug(row_count, seed))
    assert get_links(result) == expected
    assert "unbinned values of 'age'" in result.encoding.notices[-1]
    result = repro.learn(simulate_drug(row_count, seed, effect=0.4))
    assert get_links(result) == expected | build_links("drug death")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("length", "correlation"), [(3, 0.9), (6, 0.8), (4, 0.98)])
def test_gaussian_chain_has_no_other_links(length, correlation, seed):
    rng = np.random.default_rng(seed)
    columns = [rng.normal(size=20_000)]
    for _ in range(length - 1):
        noise = rng.normal(size=20_000)
        columns.append(correlation * columns[-1] + np.sqrt(1 - correlation**2) * noise)
    frame = pd.DataFrame(dict(enumerate(np.exp(columns))))
    expected = {frozenset([index, index + 1]) for index in range(length - 1)}
    assert get_links(repro.learn(frame)) == expected


@pytest.mark.parametrize("seed", range(2))
def test_many_effects_of_one_measurement_are_not_linked(seed):
    rng = np.random.default_rng(seed)
    cause = rng.normal(size=10_000)
    frame = pd.DataFrame((cause + 0.5 * rng.normal(size=(10, 10_000))).T).assign(cause=cause)
    assert get_links(repro.learn(frame)) == {frozenset(["cause", index]) for index in range(10)}


def test_search_until_time_limit_is_repeated_after_the_arc_check():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=5000)
    frame = pd.DataFrame((cause + 0.5 * rng.normal(size=(6, 5000))).T).assign(cause=cause)
    bounded = repro.learn(frame)
    assert bounded.removed_links

    def interrupt_continuation(step):
        if step.iteration > 100:  # Only the unbounded search has so many rounds.
            raise KeyboardInterrupt

    learner = repro.Order(moves=1, rounds=60, patience=1000, until_time_limit=True)
    with pytest.raises(repro.Interrupted) as interruption:
        repro.learn(frame, learner, time_limit=600, progress=interrupt_continuation)
    result = interruption.value.result
    assert result.trace[-1].iteration > 100  # A later removal would have restarted the trace.
    assert get_links(result) == get_links(bounded)


@pytest.mark.parametrize("seed", range(2))
def test_effects_of_two_measurements_and_u_shaped_effects_are_not_linked(seed):
    rng = np.random.default_rng(seed)
    a, b, first_noise, second_noise = rng.normal(size=(4, 20_000))
    frame = pd.DataFrame({"a": a, "b": b, "x": a + b + first_noise, "y": a + b + second_noise})
    assert get_links(repro.learn(frame)) == build_links("a x", "b x", "a y", "b y")
    frame = pd.DataFrame({"a": a, "x": a**2 + first_noise, "y": a**2 + second_noise})
    assert get_links(repro.learn(frame)) == build_links("a x", "a y")


def test_near_copies_keep_one_link_to_their_effect():
    rng = np.random.default_rng(0)
    weight = rng.normal(size=5000)
    frame = pd.DataFrame({"kg": weight, "lb": weight + rng.normal(0, 0.02, 5000)})
    frame["ill"] = rng.random(5000) < expit(weight)
    assert sum("ill" in link for link in get_links(repro.learn(frame))) == 1


def test_bootstrap_does_not_support_the_link():
    bootstrap = repro.bootstrap(simulate_drug(20_000, seed=0), replicates=20, jobs=1)
    assert bootstrap.link("drug", "death").strength <= 0.2
    assert bootstrap.link("age", "death").strength == 1


@pytest.mark.parametrize("missing", ["fill", "state", "drop"])
def test_link_is_removed_if_ages_are_missing(missing):
    frame = simulate_drug(20_000, seed=1)
    frame.loc[::20, "age"] = np.nan
    assert frozenset(["drug", "death"]) not in get_links(repro.learn(frame, missing=missing))


def test_required_arc_stays_and_start_arc_is_removed():
    frame = simulate_drug(20_000, seed=0)
    assert ("drug", "death") in repro.learn(frame, required=[("drug", "death")]).dag.arcs
    result = repro.learn(frame, "hc", start=[("drug", "death")], count_effort=True)
    assert get_links(result) == build_links("age drug", "age death")
    assert result.settings["start"] == [["drug", "death"]]
    assert result.settings["forbidden"] == []
    assert result.score == pytest.approx(repro.score(frame, result.dag))
    assert [step.iteration for step in result.trace] == list(range(len(result.trace)))
    assert result.trace[result.effort.it].score == result.score


def test_proof_states_its_restriction():
    result = repro.learn(simulate_drug(20_000, seed=0), "exact")
    assert [set(pair) for pair in result.removed_links] == [{"drug", "death"}]
    assert "unbinned values" in str(result)


@pytest.mark.parametrize("stop", ["time limit", "interrupted"])
def test_search_that_stops_early_is_checked_too(stop):
    def learn_complete_graph(scorer, constraints, rng, start):
        for parent, child in [(0, 1), (0, 2), (1, 2)]:
            if constraints.can_add(start, parent, child):
                start.add(parent, child)
        yield start
        raise KeyboardInterrupt

    time_limit = 0 if stop == "time limit" else None
    try:
        result = repro.learn(simulate_drug(20_000, 0), learn_complete_graph, time_limit=time_limit)
    except repro.Interrupted as interruption:
        result = interruption.result
    assert result.stopped == stop
    assert get_links(result) == build_links("age drug", "age death")
