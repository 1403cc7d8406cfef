"""MMPC against its slow reference: the forward phase, the backward phase and the symmetry rule."""

import numpy as np
import pytest
from support.factories import make_random_cases
from support.reference_search import find_cpc, run_forward_phase, run_mmpc

import repro
from repro.learners.constraint_based import likelihood_cache, subset_scan
from repro.learners.constraint_based.mmpc import find_cpc_sets, learn_skeleton
from repro.model.cases import Cases
from repro.scoring import scheduler


def make_cases(seed):
    row_count = (60, 400)[seed % 2]
    return make_random_cases(seed, 8, row_count, 2 + seed % 3)


def make_hub_cases(seed):
    """Variable 0 has seven noisy children, some of them weak, so that its scans are long."""
    rng = np.random.default_rng(seed)
    hub = rng.integers(2, size=900)
    arities = [2, *rng.choice([2, 2, 3], 7)]
    children = [
        np.where(rng.random(900) < rng.uniform(0.15, 0.5), hub, rng.integers(arity, size=900))
        for arity in arities[1:]
    ]
    states = [tuple(range(arity)) for arity in arities]
    return Cases(tuple(range(8)), states, np.array([hub, *children], dtype=np.uint16))


def list_cpc_sets(cases, alpha=0.05):
    is_candidate = find_cpc_sets(repro.Scorer(cases, "bic"), alpha)
    return [set(np.flatnonzero(row).tolist()) for row in is_candidate]


@pytest.mark.parametrize("seed", range(16))
def test_skeleton_matches_reference(seed):
    cases = make_cases(seed)
    assert set(learn_skeleton(repro.Scorer(cases)).arcs) == run_mmpc(cases)


@pytest.mark.parametrize("seed", range(16))
def test_cpc_sets_match_reference(seed):
    """The max-min choice decides the CPC more often than the skeleton, which symmetry prunes."""
    cases = make_cases(seed)
    assert list_cpc_sets(cases) == [find_cpc(cases, target) for target in range(8)]


@pytest.mark.parametrize(("seed", "alpha"), [(0, 0.05), (1, 0.05), (2, 0.001), (3, 0.4)])
def test_cpc_of_hub_matches_reference(seed, alpha):
    cases = make_hub_cases(seed)
    cpc = list_cpc_sets(cases, alpha)[0]
    assert len(cpc) > 3
    assert cpc == find_cpc(cases, 0, alpha)


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (likelihood_cache, "CAPACITY", 8),
        (subset_scan, "MAX_SMALL_TABLE_CELLS", 40),
        (scheduler, "WORK_PER_CHECKPOINT", 1000),
    ],
)
def test_cpc_sets_do_not_depend_on_capacities(module, name, value, monkeypatch):
    """A full cache, tables too large to keep, and frequent checkpoints change no result."""
    problems = [*map(make_hub_cases, range(6)), *map(make_cases, range(6))]
    expected = list(map(list_cpc_sets, problems))
    monkeypatch.setattr(module, name, value)
    assert list(map(list_cpc_sets, problems)) == expected


def test_untestable_and_constant_variables_match_reference():
    cases = make_random_cases(3, 6, 300)
    extra_codes = np.array([np.arange(300) % 70, np.zeros(300)], dtype=np.uint16)
    states = [*cases.states, tuple(range(70)), (0,)]
    cases = Cases(tuple(range(8)), states, np.concatenate([cases.codes, extra_codes]))
    assert list_cpc_sets(cases) == [find_cpc(cases, target) for target in range(8)]


def test_backward_phase_removes_false_positives_of_forward_phase():
    removed_count = 0
    for cases in map(make_cases, range(1, 12, 2)):
        for target, cpc in enumerate(list_cpc_sets(cases)):
            forward_cpc = run_forward_phase(cases, target)
            assert cpc <= forward_cpc
            removed_count += len(forward_cpc - cpc)
    assert removed_count > 0


def test_symmetry_rule_drops_edge_that_only_one_end_keeps():
    one_sided_count = 0
    for cases in map(make_cases, range(6)):
        cpc_sets = list_cpc_sets(cases)
        skeleton = learn_skeleton(repro.Scorer(cases))
        for target, cpc in enumerate(cpc_sets):
            for member in cpc:
                is_mutual = target in cpc_sets[member]
                assert skeleton.has_arc(member, target) == is_mutual
                one_sided_count += not is_mutual
    assert one_sided_count > 0


@pytest.mark.parametrize("seed", range(8))
def test_union_skeleton_matches_reference(seed):
    cases = make_cases(seed)
    skeleton = learn_skeleton(repro.Scorer(cases), symmetry="union")
    assert set(skeleton.arcs) == run_mmpc(cases, symmetry="union")


@pytest.mark.parametrize("learner_class", [repro.Tabu, repro.AcoB, repro.Mmabc])
def test_union_rule_lets_learner_score_higher_on_asia(learner_class):
    cases = repro.load_network("asia").sample(5000, seed=0)
    intersection = repro.learn(cases, learner_class(skeleton=True), score="k2")
    union = repro.learn(cases, learner_class(skeleton=True, symmetry="union"), score="k2")
    assert union.score > intersection.score
    with pytest.raises(repro.InputError, match="symmetry"):
        learner_class(symmetry="or")
