import json
from itertools import count

import numpy as np
import pandas as pd
import pytest
from support.incomplete import copy_with_noise, get_links, make_hub_frame, remove_cells
from support.tables import make_independent_frame

import repro
from repro.learners.em_schedule import plan_rounds
from repro.preprocessing.fit_encoding import fit_encoding
from repro.scoring.scores import SCORES

ASIA = repro.load_network("asia")


@pytest.fixture(scope="module")
def frame():
    return remove_cells(ASIA.sample(400), 0.2, 0)


@pytest.mark.parametrize(
    ("row_count", "leaf_count", "missing_rate", "seed"),
    [(5000, 12, 0.3, 0), (5000, 12, 0.3, 1), (2000, 6, 0.5, 2), (3000, 4, 0.7, 3)],
)
def test_incomplete_hub_leaves_no_arc_between_leaves(row_count, leaf_count, missing_rate, seed):
    hub_frame = make_hub_frame(row_count, leaf_count, missing_rate, seed)
    result = repro.learn(hub_frame, quiet=True)
    assert get_links(result.dag) == {frozenset(["hub", leaf]) for leaf in hub_frame.columns[1:]}


def test_bootstrap_does_not_back_links_between_leaves():
    bootstrap = repro.bootstrap(make_hub_frame(2000, 5, 0.3, 0), "hc", 8, jobs=1, quiet=True)
    assert get_links(bootstrap.averaged()) == {
        frozenset(["hub", f"leaf{index}"]) for index in range(5)
    }


def test_bootstrap_strength_reflects_only_observed_pairs():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=600)
    complete_frame = pd.DataFrame({"x": x, "y": copy_with_noise(x, 0.38, rng)})
    incomplete_frame = remove_cells(complete_frame, 0.7, 0)
    complete_strength, incomplete_strength, pair_strength = (
        repro.bootstrap(table, "hc", 16, jobs=1, quiet=True).link("x", "y").strength
        for table in (complete_frame, incomplete_frame, incomplete_frame.dropna())
    )
    assert incomplete_strength <= pair_strength + 0.15 < complete_strength


def test_mostly_missing_column_keeps_rows_and_gets_no_chance_arcs():
    arc_count = 0
    for seed in range(20):
        small_frame = make_independent_frame(40, "abc", seed)
        small_frame.loc[8:, "c"] = None
        result = repro.learn(small_frame, "hc", quiet=True)
        assert result.cases.rows == 40
        arc_count += sum("c" in arc for arc in result.dag.arcs)
    assert arc_count <= 1


def test_imputed_mediator_keeps_chain_ends_nonadjacent():
    rng = np.random.default_rng(0)
    chain = pd.DataFrame({"a": rng.integers(2, size=3000)})
    chain["b"] = copy_with_noise(chain["a"], 0.1, rng)
    chain["c"] = copy_with_noise(chain["b"], 0.1, rng)
    chain["b"] = chain["b"].mask(chain.index % 2 == 0)
    assert get_links(repro.learn(chain, "hc").dag) == {frozenset("ab"), frozenset("bc")}


def test_recovers_most_of_a_network():
    network = repro.load_network("child")
    result = repro.learn(remove_cells(network.sample(2000, seed=5), 0.3, 5), "tabu", score="bic")
    assert len(get_links(result.dag) ^ get_links(network.dag)) <= 4


@pytest.mark.parametrize("score", SCORES)
def test_result_score_equals_score_function(frame, score):
    result = repro.learn(frame, "hc", score=score, fill_seed=3)
    assert result.score == repro.score(frame, result.dag, score, fill_seed=3)
    assert result.trace[0].score == repro.score(frame, [], score, fill_seed=3)
    assert result.trace[result.effort.it].dag == result.dag


@pytest.mark.parametrize("learner", ["mmhc", "k2sn", repro.AcoB(ants=2, iterations=2)])
def test_any_learner_respects_constraints(frame, learner):
    constraints = {"required": [("asia", "dysp")], "forbidden": [("lung", "either")]}
    dag = repro.learn(frame, learner, max_parents=2, **constraints).dag
    assert ("asia", "dysp") in dag.arcs
    assert ("lung", "either") not in dag.arcs
    assert max(map(len, dag.parents.values())) <= 2
    assert frozenset(["bronc", "dysp"]) in get_links(dag)


def test_seeds_determine_result(frame):
    first, second = (repro.learn(frame, "k2sn", score="k2", seed=1) for _ in range(2))
    assert (first.dag, first.score) == (second.dag, second.score)
    assert repro.learn(frame, "k2sn", score="k2", seed=1, fill_seed=1).score != first.score


def test_bootstrap_does_not_depend_on_thread_count(frame):
    first, second = (repro.bootstrap(frame, "hc", 3, jobs).strengths for jobs in (1, 2))
    assert first == second


def test_result_never_scores_below_start(frame):
    result = repro.learn(frame, "hc", start=iter(ASIA.dag.arcs))
    assert result.score >= repro.score(frame, ASIA.dag) - 1e-6


def test_exact_claims_no_proof(frame):
    result = repro.learn(frame, "exact", max_parents=2)
    assert (result.proof.proven, result.proof.upper_bound) == (False, np.inf)
    assert "Not proven optimal" in str(result)
    assert not json.loads(json.dumps(result.to_dict()))["proof"]["proven"]


def test_limits_stop_search(frame):
    timed_out = repro.learn(frame, time_limit=0)
    assert timed_out.stopped == "time limit"
    assert timed_out.score == pytest.approx(repro.score(frame, timed_out.dag))
    exhausted = repro.learn(frame, max_evaluations=1000)
    assert exhausted.stopped == "evaluation limit"
    assert 1000 < exhausted.effort.test < 2000


@pytest.mark.parametrize("call_count", [0, 3, 20, 50])
def test_interrupt_keeps_graph_with_its_score(frame, call_count):
    calls = count()

    def interrupt(step):
        if next(calls) == call_count:
            raise KeyboardInterrupt

    with pytest.raises(repro.Interrupted) as interruption:
        repro.learn(frame, progress=interrupt)
    result = interruption.value.result
    assert result.stopped == "interrupted"
    assert result.score == pytest.approx(repro.score(frame, result.dag), rel=1e-3)


def test_few_missing_cells_need_one_round_on_one_copy():
    cases, _ = fit_encoding(remove_cells(ASIA.sample(1000), 0.005, 0))
    schedule = plan_rounds(cases)
    assert (len(schedule.rounds), schedule.copy_count) == (1, 1)


def test_result_fit_and_saved_model_equal_fit(frame, tmp_path):
    result = repro.learn(frame, "hc")
    expected = repro.fit(frame, result.dag)
    saved = repro.load_network(result.save(tmp_path) / "model.bif")
    for node, table in expected.tables.items():
        assert (result.fit().tables[node] == table).all()
        assert saved.tables[node] == pytest.approx(table)


def test_family_scores_count_each_case_once(tmp_path):
    hub_frame = make_hub_frame(1000, 2, 0.3, 0)
    repro.save_family_scores(hub_frame, tmp_path / "scores.jkl", "bic", max_parents=0)
    leaf_score = float((tmp_path / "scores.jkl").read_text().splitlines()[-1].split()[0])
    assert leaf_score == pytest.approx(repro.score(hub_frame[["leaf1"]], [], "bic"))


def test_study_runs_on_incomplete_cases(frame):
    study = repro.Study(cases={"survey": frame}, learners=["hc"], sizes=[300])
    (data_set,) = study.data_sets()
    run = study.run(jobs=1).iloc[0]
    arcs = [tuple(arc) for arc in json.loads(run["arcs"])]
    assert run["score"] == pytest.approx(repro.score(data_set.cases, arcs, "bic"), abs=0.01)
    assert run["kl"] > 0


def test_scorer_rejects_incomplete_cases(frame):
    with pytest.raises(repro.InputError, match="missing values"):
        repro.Scorer(fit_encoding(frame)[0])
