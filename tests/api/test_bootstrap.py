import _thread

import numpy as np
import pandas as pd
import pytest

import repro

CORRELATED_PAIR = pd.DataFrame(
    [(0, 0)] * 40 + [(1, 1)] * 40 + [(0, 1), (1, 0)] * 5, columns=["smoke", "cough"]
)


@pytest.fixture(scope="module")
def cases():
    return repro.load_network("asia").sample(3000)


def test_links_depend_on_seed_but_not_on_jobs(cases):
    serial = repro.bootstrap(cases, "hc", replicates=30, jobs=1).table
    assert serial.equals(repro.bootstrap(cases, "hc", replicates=30, jobs=2).table)
    assert not serial.equals(repro.bootstrap(cases, "hc", replicates=30, jobs=2, seed=1).table)


def test_replicates_and_jobs_may_be_positional():
    assert repro.bootstrap(CORRELATED_PAIR, "hc", 3, 1).replicates == 3


def test_default_jobs_ignores_the_environment_variable_of_studies(monkeypatch):
    monkeypatch.setenv("REPRO_JOBS", "invalid")
    assert repro.bootstrap(CORRELATED_PAIR, "hc", replicates=2).replicates == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"replicates": 0}, "replicates must be an integer from 1 to 100,000, not 0"),
        ({"replicates": 100_001}, "replicates must be an integer from 1 to 100,000, not 100001"),
        ({"jobs": 0}, "jobs must be an integer of at least 1, not 0"),
    ],
)
def test_invalid_count_raises_input_error(arguments, message):
    with pytest.raises(repro.InputError, match=message):
        repro.bootstrap(CORRELATED_PAIR, "hc", **arguments)


def test_fractions_match_cpdags_of_replicates(cases):
    cpdags = []

    def record_cpdags(scorer, constraints, rng, start):
        for graph in repro.HillClimbing()(scorer, constraints, rng, start):
            cpdags.append(graph.to_dag(scorer.cases.nodes).cpdag())
            yield graph

    bootstrap = repro.bootstrap(cases, record_cpdags, replicates=20, jobs=1)
    assert len({cpdag.nodes for cpdag in cpdags}) == 21  # Each resample has its own column order.
    for link in bootstrap.links:
        arc = (link.parent, link.child)
        votes = [1.0 for cpdag in cpdags[1:] if arc in cpdag.arcs]
        votes += [0.0 for cpdag in cpdags[1:] if arc[::-1] in cpdag.arcs]
        votes += [0.5 for cpdag in cpdags[1:] if {arc, arc[::-1]} & set(cpdag.edges)]
        assert link.strength == pytest.approx(len(votes) / 20)
        assert link.direction == pytest.approx(np.mean(votes))


def test_direction_is_undecided_without_constraints():
    bootstrap = repro.bootstrap(CORRELATED_PAIR, "hc", replicates=20)
    assert bootstrap.links == [("smoke", "cough", 1, 0.5, 0, 1)]
    assert "Undecided" in str(bootstrap)


@pytest.mark.parametrize(
    "constraints", [{"tiers": [["cough"], ["smoke"]]}, {"required": [("cough", "smoke")]}]
)
def test_constraints_decide_direction(constraints):
    iterators = {keyword: iter(items) for keyword, items in constraints.items()}
    bootstrap = repro.bootstrap(CORRELATED_PAIR, "hc", replicates=20, **iterators)
    assert bootstrap.links == [("cough", "smoke", 1, 1, 1, 0)]
    assert bootstrap.cpdag().arcs == bootstrap.averaged().arcs == (("cough", "smoke"),)


@pytest.mark.parametrize("learner", [repro.Eda(generations=3), repro.Ils(iterations=3)])
def test_stochastic_learner_does_not_link_constant_column(cases, learner):
    bootstrap = repro.bootstrap(cases[:300].assign(constant="x"), learner, replicates=10, jobs=1)
    assert "constant" in bootstrap.result.dag.nodes
    assert bootstrap.links
    assert [arc for arc in bootstrap.strengths if "constant" in arc] == []


def test_resamples_keep_declared_states_and_impute_again():
    arities = set()
    imputed_state_counts = []

    def record_cases(scorer, constraints, rng, start):
        columns = dict(zip(scorer.cases.nodes, scorer.cases.codes, strict=True))
        arities.add(tuple(sorted(scorer.cases.arities)))
        imputed_state_counts.append(len(set(columns["x"][columns["is_imputed"] == 1])))
        yield start

    x = pd.Categorical([*"ab" * 10, None], list("abc"))
    frame = pd.DataFrame({"x": x, "is_imputed": [0] * 20 + [1]})
    repro.bootstrap(frame, record_cases, replicates=60, jobs=1)
    assert arities == {(2, 3)}
    assert max(imputed_state_counts) > 1  # Copies of the incomplete row can differ.


def test_time_limit_applies_to_replicates(capsys):
    repro.bootstrap(CORRELATED_PAIR, "ils", replicates=3, time_limit=0)
    assert "3 of 3 searches on resamples were stopped by time_limit=0" in capsys.readouterr().err


def test_interrupt_keeps_finished_replicates():
    start_graphs = []

    def stop_in_fifth_search(scorer, constraints, rng, start):
        start_graphs.append(start)
        if len(start_graphs) == 5:
            _thread.interrupt_main()
        while len(start_graphs) >= 5:
            yield start
        yield start

    with pytest.raises(repro.Interrupted) as caught:
        repro.bootstrap(CORRELATED_PAIR, stop_in_fifth_search, jobs=1)
    assert caught.value.result.stopped == "interrupted"
    assert caught.value.bootstrap.replicates == 3


def test_exception_in_replicate_propagates():
    def raise_if_shuffled(scorer, constraints, rng, start):
        if scorer.cases.nodes[0] == "cough":
            raise ZeroDivisionError
        yield start

    with pytest.raises(ZeroDivisionError):
        repro.bootstrap(CORRELATED_PAIR, raise_if_shuffled, replicates=20, jobs=2)
