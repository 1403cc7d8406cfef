"""Family scores and gains against known values and their formulas."""

import numpy as np
import pandas as pd
import pytest
from support import reference
from support.factories import SCORES, make_frame, make_random_cases

import repro
from repro.model.cases import Cases
from repro.preprocessing.fit_encoding import fit_encoding


def compute_k2_bdeu_and_bic(frame, child, parents):
    cases, _ = fit_encoding(frame)
    return [repro.Scorer(cases, score).family(child, parents) for score in ("k2", "bdeu", "bic")]


def test_scores_with_an_unobserved_configuration():
    frame = make_frame("ABC", "000 000 011 011 102 100")
    expected = [-6.068426, -6.290089, -8.553332]
    assert compute_k2_bdeu_and_bic(frame, 2, [0, 1]) == pytest.approx(expected)


def test_scores_with_an_unobserved_state():
    frame = make_frame("AX", "0a 0a 0b 1b")
    frame["X"] = frame["X"].cat.set_categories(list("abc"))
    expected = [-4.499810, -5.156589, -4.682131]
    assert compute_k2_bdeu_and_bic(frame, 1, [0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("score", "forward", "backward"),
    [("bdeu", -9.480917, -9.480917), ("bic", -8.756065, -8.756065), ("k2", -8.748305, -8.812843)],
)
def test_scores_of_an_arc_and_its_reverse(score, forward, backward):
    frame = make_frame("AB", "00 00 00 01 11 11")
    assert repro.score(frame, [("A", "B")], score) == pytest.approx(forward)
    assert repro.score(frame, [("B", "A")], score) == pytest.approx(backward)


def test_k2_with_seventy_parents():
    frame = pd.DataFrame(np.column_stack([np.eye(70, dtype=int), np.arange(70) % 2]))
    assert compute_k2_bdeu_and_bic(frame, 70, range(70))[0] == pytest.approx(-48.520303)


@pytest.mark.parametrize("seed", range(24))
def test_family_scores_and_gains_match_the_formulas(seed):
    rng = np.random.default_rng(seed)
    variable_count, max_arity = [(6, 2), (9, 5), (70, 3), (8, 60)][seed // 4 % 4]
    row_count = int(rng.choice([1, 7, 64, 300, 1100]))
    cases = make_random_cases(seed, variable_count, row_count, max_arity)
    score = SCORES[seed % 4]
    scorer = repro.Scorer(cases, score)
    for parent_count in (0, 1, 2, 3, 5):
        child, *parents = rng.permutation(variable_count)[: parent_count + 1].tolist()
        family_score = reference.compute_family_score(cases, score, child, parents)
        assert scorer.family(child, parents) == pytest.approx(family_score, rel=1e-9, abs=1e-9)
        gains = scorer.gains(child, parents)
        for candidate in rng.permutation(variable_count)[:6]:
            if candidate in (child, *parents):
                assert gains[candidate] == -np.inf
                continue
            expected = reference.compute_family_score(cases, score, child, [*parents, candidate])
            assert family_score + gains[candidate] == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("score", SCORES)
def test_counts_larger_than_the_term_tables(score):
    cases = make_random_cases(0, 4, 70_000, 2)
    scorer = repro.Scorer(cases, score)
    expected = reference.compute_family_score(cases, score, 0, [1, 2])
    assert scorer.family(0, [1]) + scorer.gains(0, [1])[2] == pytest.approx(expected, rel=1e-9)
    assert scorer.family(0, [1, 2]) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("score", ["k2", repro.BDeu(3), "hierarchical", "qnml"])
def test_score_is_bit_identical_by_any_code_path_and_row_order(score):
    cases = make_random_cases(1, 9, 500, 6)
    reversed_cases = Cases(cases.nodes, cases.states, cases.codes[:, ::-1])
    sweep_scorer = repro.Scorer(cases, score)
    family_scorer = repro.Scorer(cases, score)
    for candidate in range(1, 8):
        parents = list(range(1, candidate))
        gain = sweep_scorer.gains(0, parents)[candidate]
        expected = family_scorer.family(0, [*parents, candidate])
        assert sweep_scorer.family(0, parents) + gain == expected
        assert repro.Scorer(reversed_cases, score).family(0, [*parents, candidate]) == expected


@pytest.mark.parametrize("row_count", [3839, 140_000], ids=["lane overflow", "prefetching"])
def test_sweep_over_large_cells_matches_single_families(row_count):
    cases = make_random_cases(2, 30, row_count, 30)
    sweep_scorer = repro.Scorer(cases, "k2")
    family_scorer = repro.Scorer(cases, "k2")
    for parents in ([], [1]):
        scores = sweep_scorer.family(0, parents) + sweep_scorer.gains(0, parents)[2:]
        expected = [family_scorer.family(0, [*parents, candidate]) for candidate in range(2, 30)]
        assert scores.tolist() == expected


@pytest.mark.parametrize(("child", "parents"), [(4, []), (0, [-1]), (1, [1]), (0, ["a"])])
def test_invalid_family_raises_input_error(child, parents):
    scorer = repro.Scorer(make_random_cases(0, 4, 20))
    for method in (scorer.family, scorer.gains):
        with pytest.raises(repro.InputError):
            method(child, parents)


def test_graph_of_another_size_raises_input_error():
    scorer = repro.Scorer(make_random_cases(0, 4, 20))
    with pytest.raises(repro.InputError, match="graph has 5 variables, but the cases have 4"):
        scorer.total(repro.Graph(5))


@pytest.mark.parametrize("index", [4, -1, 1.0, 2**70, None, np.True_])
def test_invalid_index_raises_input_error_after_valid_calls(index):
    scorer = repro.Scorer(make_random_cases(0, 4, 20), count_effort=True)
    scorer.family(0, [1])
    scorer.gains(0, [1], [2])
    effort = scorer.get_effort()
    for method, arguments in [
        (scorer.family, (0, [index])),
        (scorer.family, (index, [])),
        (scorer.gains, (0, iter([index]))),
        (scorer.gains, (0, [], iter([2, index]))),
    ]:
        with pytest.raises(repro.InputError, match="variables are numbered 0 to 3"):
            method(*arguments)
    assert scorer.get_effort() == effort


@pytest.mark.parametrize("variable_count", [5, 64, 70])
def test_gains_are_computed_and_charged_only_for_candidates(variable_count):
    cases = make_random_cases(0, variable_count, 50)
    last = variable_count - 1
    all_gains = repro.Scorer(cases).gains(1, [2])
    assert np.flatnonzero(np.isinf(all_gains)).tolist() == [1, 2]
    scorer = repro.Scorer(cases, count_effort=True)
    assert np.isneginf(scorer.gains(1, [2], [])).all()
    gains = scorer.gains(np.int8(1), {2}, np.array([last, 0, 0, 1, 2]))
    assert np.flatnonzero(np.isfinite(gains)).tolist() == [0, last]
    assert gains[[0, last]].tolist() == all_gains[[0, last]].tolist()
    assert scorer.get_effort()[:2] == (4, 3)


def test_population_scores_and_effort_match_total_across_cache_growth():
    cases = make_random_cases(0, 12, 50)
    has_arc = np.triu(np.random.default_rng(0).random((600, 12, 12)) < 0.5, 1)
    graphs = [repro.Graph(12, np.argwhere(flags).tolist()) for flags in has_arc]
    scorer = repro.Scorer(cases, count_effort=True)
    initial_cache = scorer.engine.cache
    reference = repro.Scorer(cases, count_effort=True)
    assert scorer.score_population(iter(graphs)).tolist() == list(map(reference.total, graphs))
    assert scorer.get_effort() == reference.get_effort()
    assert scorer.engine.cache is not initial_cache
    assert scorer.score_population([]).shape == (0,)


def test_self_loop_raises_input_error():
    scorer = repro.Scorer(make_random_cases(0, 4, 20))
    graph = repro.Graph(4, [(2, 2)])
    for method in (scorer.total, scorer.families):
        with pytest.raises(repro.InputError, match="variable 2 is its own parent"):
            method(graph)
    with pytest.raises(repro.InputError, match="variable 2 is its own parent"):
        scorer.score_population([repro.Graph(4), graph])
