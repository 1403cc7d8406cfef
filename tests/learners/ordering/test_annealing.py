"""The incrementally updated ordering state against one derived from the ordering alone."""

import numpy as np
import pytest
from support.factories import SCORES, make_random_cases

from repro.jit.bitsets import pack_bits
from repro.jit.decorators import jit_kernel
from repro.learners.ordering.annealing import anneal_regions
from repro.learners.ordering.index import build_candidate_index
from repro.learners.ordering.insertion import find_best_key
from repro.learners.ordering.state import create_ordering_state, initialize_ordering_state
from repro.learners.parent_sets.candidates import find_best_families
from repro.learners.parent_sets.enumeration import FamilyBatch, ParentSetEnumerator
from repro.learners.parent_sets.generator import CandidateGenerator
from repro.model.constraints import build_constraints
from repro.scoring.scorer import Scorer


def create_generator(seed, variable_count):
    """Return a generator with candidates of several parents, and the required arcs 0 -> 1 -> 4."""
    cases = make_random_cases(seed, variable_count, 300)
    constraints = build_constraints(cases.nodes, required=[(0, 1), (1, 4)])
    generator = CandidateGenerator(Scorer(cases, SCORES[seed]), constraints, max_extensions=8)
    for _ in range(2):
        families = FamilyBatch(generator.candidates.children, generator.candidates.parents)
        generator.extend_families(ParentSetEnumerator(constraints).list_neighbor_families(families))
        generator.merge_pending_candidates()
    return generator


def select_families(candidates, keys):
    return find_best_families(candidates, pack_bits(keys < keys[:, None]))


def score_keys(candidates, keys):
    return candidates.scores[select_families(candidates, keys)].sum()


@jit_kernel
def find_key_from_initial_state(index, state, variable):
    initialize_ordering_state(index, state)
    return find_best_key(index, state, variable)


@pytest.mark.parametrize(("seed", "variable_count"), list(enumerate([6, 12, 30, 70])))
def test_annealed_state_is_consistent_with_its_ordering(seed, variable_count):
    generator = create_generator(seed, variable_count)
    candidates = generator.candidates
    variables = np.arange(variable_count)
    index = build_candidate_index(candidates)
    regions = np.array_split(variables, 2)
    rng = np.random.default_rng(seed)

    states = anneal_regions(
        generator.pool, generator.constraints, index, variables, regions, 100, 10.0, rng
    )

    for state in states:
        for name in ("best", "accepted"):
            families, keys = getattr(state, name)[:-1].reshape(2, -1)
            assert keys[0] < keys[1] < keys[4]
            assert families.tolist() == select_families(candidates, keys).tolist()
            assert state.scores[name][0] == pytest.approx(score_keys(candidates, keys))
        assert state.scores["best"][0] >= score_keys(candidates, variables) - 1e-6


@pytest.mark.parametrize(("seed", "variable_count"), list(enumerate([6, 12, 20, 30])))
def test_best_key_scores_as_high_as_any_legal_position(seed, variable_count):
    candidates = create_generator(seed, variable_count).candidates
    index = build_candidate_index(candidates)
    rng = np.random.default_rng(seed)
    order = rng.permutation(variable_count)
    order[np.isin(order, [0, 1, 4])] = [0, 1, 4]

    for variable in range(variable_count):
        state = create_ordering_state(index, order, order, 1, rng)
        best_key = find_key_from_initial_state(index, state, variable)

        keys = state.keys[:-1].copy()
        scores = {}
        for key in [best_key, *(state.keys + 1)]:
            keys[variable] = key
            if keys[0] < keys[1] < keys[4]:
                scores[key] = score_keys(candidates, keys)
        assert scores[best_key] == pytest.approx(max(scores.values()), abs=1e-5)
