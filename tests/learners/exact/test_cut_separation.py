"""Cuts against their definition and all small DAGs, and separation of known violations."""

from itertools import permutations, product

import numpy as np
import pytest

from repro.jit.bitsets import pack_bits, unpack_bits
from repro.learners.exact.cut_separation import GROUP_COUNT, Cuts, Selection, find_violated_cuts


def make_selection(families):
    """Return the selection of (child, parents, weight) triples."""
    children, parent_sets, weights = zip(*families, strict=True)
    variables = np.arange(max(children) + 1)
    is_parent = np.array([np.isin(variables, parents) for parents in parent_sets])
    return Selection(np.array(children), is_parent, np.array(weights, dtype=float))


def make_random_selection(seed, variable_count):
    rng = np.random.default_rng(seed)
    families = []
    for child in range(variable_count):
        others = np.delete(np.arange(variable_count), child)
        for weight in rng.dirichlet(np.ones(3)):
            families.append((child, rng.choice(others, rng.integers(5), replace=False), weight))
    return make_selection(families)


def separate_cuts(selection):
    tight_cuts = Cuts.create_empty(selection.is_parent.shape[1])
    return find_violated_cuts(selection, tight_cuts, np.random.default_rng(0))


def is_covered(groups, rank, child, is_parent):
    parent_groups = set(groups[is_parent]) - {0}
    return groups[child] > 0 and (groups[child] in parent_groups or len(parent_groups) >= rank)


def test_no_dag_violates_a_cut_and_some_dag_meets_its_bound():
    groups = np.array(list(product(range(GROUP_COUNT + 1), repeat=5)), dtype=np.int8)
    group_counts = np.array([len(set(row) - {0}) for row in groups])
    for rank in (1, 2, 3):
        cuts = Cuts(groups, np.full(len(groups), rank)).select_cuts(group_counts >= rank)
        covered_counts = []
        # More parents never uncover a family, so the complete DAGs are the worst case.
        for positions in map(np.array, permutations(range(5))):
            parents = pack_bits(positions < positions[:, None])
            covered_families = cuts.find_covered_families(np.arange(5), parents)
            covered_counts.append(unpack_bits(covered_families, 5).sum(axis=1))
        assert np.array_equal(np.max(covered_counts, axis=0), cuts.compute_upper_bounds())


@pytest.mark.parametrize(("seed", "variable_count"), [(0, 6), (1, 9), (2, 12), (3, 70)])
def test_separated_cuts_match_their_definition(seed, variable_count):
    selection = make_random_selection(seed, variable_count)
    cuts, violations = separate_cuts(selection)
    assert len(violations) > 0
    families = list(zip(selection.children, selection.is_parent, strict=True))
    expected = np.array(
        [
            [is_covered(groups, rank, *family) for family in families]
            for groups, rank in zip(*cuts, strict=True)
        ]
    )
    covered_families = cuts.find_covered_families(
        selection.children, pack_bits(selection.is_parent)
    )
    assert np.array_equal(unpack_bits(covered_families, len(families)), expected)
    expected_violations = expected @ selection.weights - cuts.compute_upper_bounds()
    assert violations == pytest.approx(expected_violations, abs=1e-3)
    assert all(len(set(groups) - {0}) >= rank for groups, rank in zip(*cuts, strict=True))


def test_dag_violates_no_cut():
    _, violations = separate_cuts(make_selection([(0, [], 1), (1, [0], 1), (2, [0, 1], 1)]))
    assert len(violations) == 0


@pytest.mark.parametrize("length", [2, 3, 150])
def test_cycle_of_any_length_is_separated(length):
    cycle = [(child, [(child + 1) % length], 1) for child in range(length)]
    cuts, _ = separate_cuts(make_selection([*cycle, (length, [0], 1)]))
    assert [1] * length + [0] in cuts.groups[cuts.ranks == 1].tolist()


def test_rank_2_separates_selection_that_satisfies_all_cluster_cuts():
    families = [(0, [1, 2], 0.5), (1, [0, 2], 0.5), (2, [0, 1], 0.5)]
    cuts, violations = separate_cuts(
        make_selection(families + [(child, [], 0.5) for child in range(3)])
    )
    assert set(cuts.ranks) == {2}
    assert violations == pytest.approx(0.5, abs=1e-3)
