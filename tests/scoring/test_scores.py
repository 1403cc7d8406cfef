"""The hierarchical score, qNML and the structure prior, against their definitions."""

import itertools
import math

import numpy as np
import pytest
from support import reference
from support.factories import make_frame, make_random_cases

import repro
from repro.model.cases import Cases
from repro.scoring.counting import mixture_terms

SCORES = [
    repro.Hierarchical(),
    repro.Hierarchical(arc_penalty=0.5, parameter_penalty=0),
    repro.QNML(),
    repro.QNML(arc_penalty="auto"),
    repro.BIC(arc_penalty=2),
    repro.BDeu(3, arc_penalty="auto"),
    repro.K2(arc_penalty=1.5),
]
# The variable count, row count and maximum arity: for bitmaps, sorted rows and sparse tables.
SHAPES = [(6, 1, 2), (6, 3000, 2), (9, 300, 5), (70, 64, 3), (8, 7, 60), (8, 1100, 60)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("score", SCORES, ids=repr)
def test_family_score_matches_formula_and_sweep(score, shape):
    rng = np.random.default_rng(shape)
    cases = make_random_cases(0, *shape)
    for parent_count in (0, 1, 2, 4):
        child, candidate, *parents = rng.permutation(shape[0])[: parent_count + 2].tolist()
        expected = reference.compute_family_score(cases, score, child, [*parents, candidate])
        actual = repro.Scorer(cases, score).family(child, [*parents, candidate])
        assert actual == pytest.approx(expected, rel=1e-9, abs=1e-8)
        scorer = repro.Scorer(cases, score)
        gain = scorer.gains(child, parents)[candidate]
        assert scorer.family(child, parents) + gain == pytest.approx(actual, rel=1e-15)


@pytest.mark.parametrize("row_count", [1000, 1100, 2500, 70_000])
def test_hierarchical_score_does_not_depend_on_memoization(row_count, monkeypatch):
    cases = make_random_cases(0, 4, row_count, 2)
    memoized_gains = repro.Scorer(cases, "hierarchical").gains(0, [])
    monkeypatch.setattr(mixture_terms, "MAX_MEMOIZED_TERMS", 0)
    scorer = repro.Scorer(cases, "hierarchical")
    assert scorer.gains(0, []).tolist() == memoized_gains.tolist()
    expected = reference.compute_family_score(cases, repro.Hierarchical(), 0, [1])
    assert scorer.family(0, [1]) == pytest.approx(expected, rel=1e-12)


def test_hierarchical_score_of_one_case_is_log_share_of_its_state():
    # The weights are sqrt(1 + 1) and sqrt(0 + 1), whatever the concentration.
    cases = Cases(("A",), [("a", "b")], np.zeros((1, 1), dtype=np.uint16))
    expected = math.log(math.sqrt(2) / (math.sqrt(2) + 1)) - 0.25
    assert repro.Scorer(cases, "hierarchical").family(0, []) == pytest.approx(expected)


@pytest.mark.parametrize(("case_count", "state_count"), [(50, 2), (12, 4), (5, 7)])
def test_regret_approximates_exact_normalizing_sum(case_count, state_count):
    normalizer = 0.0
    for counts in itertools.product(range(case_count + 1), repeat=state_count):
        if sum(counts) == case_count:
            likelihood = math.prod(
                (count / case_count) ** count / math.factorial(count) for count in counts
            )
            normalizer += math.factorial(case_count) * likelihood
    codes = np.zeros((1, case_count), dtype=np.uint16)  # The log-likelihood is 0.
    cases = Cases(("A",), [tuple(range(state_count))], codes)
    penalty = -repro.Scorer(cases, "qnml").family(0, [])
    assert penalty == pytest.approx(math.log(normalizer), abs=0.1)


@pytest.mark.parametrize("score", SCORES, ids=repr)
def test_score_equivalence_is_as_documented(score):
    frame = make_frame("ABC", "000 001 000 011 112 110 122 121 000 012")
    chain = repro.score(frame, [("A", "B"), ("B", "C")], score)
    reversed_chain = repro.score(frame, [("C", "B"), ("B", "A")], score)
    is_equivalent = not isinstance(score, repro.Hierarchical | repro.K2)
    assert (chain == pytest.approx(reversed_chain)) == is_equivalent


@pytest.mark.parametrize("max_arity", [3, 30])
@pytest.mark.parametrize("score", SCORES, ids=repr)
def test_exact_search_prunes_no_optimal_family(score, max_arity):
    cases = make_random_cases(3, 4, 200, max_arity)
    scorer = repro.Scorer(cases, score)
    best_score = max(
        sum(
            max(
                scorer.family(child, parents)
                for parent_count in range(position + 1)
                for parents in itertools.combinations(order[:position], parent_count)
            )
            for position, child in enumerate(order)
        )
        for order in itertools.permutations(range(4))
    )
    assert repro.learn(cases, "exact", score=score).score == pytest.approx(best_score)


@pytest.mark.parametrize("value", [-1, "high", None, True, math.nan, math.inf])
def test_invalid_penalty_raises_input_error(value):
    with pytest.raises(repro.InputError, match="arc_penalty must be a number"):
        repro.BDeu(arc_penalty=value)
    with pytest.raises(repro.InputError, match="parameter_penalty must be a number"):
        repro.Hierarchical(parameter_penalty=value)
