"""Branch and cut against dynamic programming, on random family scores that no data would give."""

import highspy
import numpy as np
import pytest
from support.factories import make_random_cases

import repro
from repro.jit.bitsets import pack_bits
from repro.learners.exact import branch_and_cut, relaxation
from repro.learners.exact.branching import ArcBrancher
from repro.learners.exact.cut_separation import Cuts
from repro.learners.exact.dynamic_programming import solve_dynamic_program
from repro.learners.parent_sets.candidates import build_candidates, find_best_families
from repro.model.graph import Graph
from repro.scoring.scorer import Scorer


def make_random_candidates(seed, variable_count, scale):
    """Return families whose scores grow with their size, and are not score-equivalent."""
    rng = np.random.default_rng(seed)
    is_parent = rng.random((variable_count, 25, variable_count)) < 3 / variable_count
    is_parent[:, 0] = False
    is_parent[np.arange(variable_count), :, np.arange(variable_count)] = False
    scores = scale * (is_parent.sum(axis=2) ** 0.5 + rng.random((variable_count, 25)) - 20)
    children = np.repeat(np.arange(variable_count), 25)
    parents = pack_bits(is_parent.reshape(-1, variable_count))
    return build_candidates(children, parents, scores.ravel())[0]


def check_search(seed, variable_count, scale=1.0):
    """Check the graph, and the incumbent and the bound at every checkpoint."""
    candidates = make_random_candidates(seed, variable_count, scale)
    scorer = Scorer(make_random_cases(0, variable_count, 20), repro.BIC())

    def compute_score(graph):
        graph.to_dag(tuple(range(variable_count)))  # Raises if there is a cycle.
        return candidates.scores[find_best_families(candidates, graph.bits)].sum()

    optimum = compute_score(solve_dynamic_program(scorer, candidates))
    bounds = []
    scores = []
    scorer.scheduler.on_checkpoint = lambda graph: scores.append(compute_score(graph))
    start = Graph.from_bits(np.zeros((variable_count, 1), dtype=np.int64))
    graph = branch_and_cut.solve_branch_and_cut(scorer, candidates, start, bounds.append)
    assert compute_score(graph) == pytest.approx(optimum, abs=1e-5)
    assert scores == sorted(scores)
    assert bounds == sorted(bounds, reverse=True)
    assert optimum <= bounds[-1] < bounds[0]


@pytest.mark.parametrize("scale", [0.01, 1.0, 1e6])
@pytest.mark.parametrize("seed", range(4))
def test_search_matches_dynamic_programming(seed, scale):
    check_search(seed, 7 + seed, scale)


@pytest.mark.parametrize("seed", range(4))
def test_branching_alone_matches_dynamic_programming(seed, monkeypatch):
    def find_no_cuts(selection, tight_cuts, rng):
        return Cuts.create_empty(5), np.zeros(0)

    monkeypatch.setattr(branch_and_cut, "find_violated_cuts", find_no_cuts)
    check_search(seed, 5)


def test_early_branching_matches_dynamic_programming(monkeypatch):
    monkeypatch.setattr(branch_and_cut, "MIN_GAP_REDUCTION", 0.5)
    monkeypatch.setattr(branch_and_cut, "MAX_STALLED_ROOT_ROUNDS", 1)
    monkeypatch.setattr(branch_and_cut, "DEEP_CUT_VIOLATION", np.inf)
    brancher_calls = []
    split_families = ArcBrancher.split_families

    def record_call(*arguments):
        brancher_calls.append(arguments)
        return split_families(*arguments)

    monkeypatch.setattr(ArcBrancher, "split_families", record_call)
    for seed in range(4):
        check_search(seed, 8)
    assert len(brancher_calls) > 10


def test_unsolved_linear_programs_keep_the_search_exact(monkeypatch):
    def stop_simplex_early(self):
        self._run_checkpoint()
        self._highs.setOptionValue("simplex_iteration_limit", 6)
        self._highs.run()
        return highspy.HighsModelStatus.kUnknown

    monkeypatch.setattr(relaxation.Relaxation, "_run_simplex", stop_simplex_early)
    check_search(0, 5)
