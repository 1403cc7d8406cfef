"""The public colonies and `learn_skeleton`, as a variant's author uses them."""

import numpy as np
import pytest

import repro


@pytest.fixture(scope="module")
def cases():
    return repro.load_network("child").sample(300, seed=0)


def run_ants(scorer, constraints, rng, graph):
    colony = repro.AntColony.from_search(scorer, constraints, rng, graph)
    for iteration in range(1, 21):
        graphs = colony.send_ants()
        if iteration % 10 == 0:
            for ant_graph in graphs:
                colony.update_best_graph(*repro.HillClimbing()(scorer, constraints, rng, ant_graph))
        colony.update_global_pheromone()
        yield colony.best


def test_ant_loop_with_external_local_search_equals_built_in_learner(cases):
    options = {"score": "k2", "count_effort": True, "max_parents": 3}
    built_in = repro.learn(cases, repro.AcoB(iterations=20), **options)
    variant = repro.learn(cases, run_ants, **options)
    assert [(step.graph, step.test, step.dest) for step in variant.trace] == [
        (step.graph, step.test, step.dest) for step in built_in.trace
    ]


def test_colonies_from_table_follow_learn_with_same_seed(cases):
    ants = repro.AntColony(cases, seed=3)
    ants.run_local_searches(ants.send_ants())
    expected = repro.learn(cases, repro.AcoB(iterations=1), score="k2", seed=3)
    assert ants.best.to_dag(ants.nodes) == expected.dag
    bees = repro.BeeColony(cases, score="bic", seed=3)
    bees.send_employed()
    bees.send_onlookers()
    bees.send_scout()
    expected = repro.learn(cases, repro.Mmabc(iterations=1), score="bic", seed=3)
    assert bees.best.to_dag(bees.nodes) == expected.dag


def test_pheromone_edits_steer_next_ant(cases):
    colony = repro.AntColony(cases, repro.AcoB(q0=1))
    first_arc = colony.trace_ant_path()[0]
    reversed_arc = first_arc[::-1]
    colony.pheromone[:] = 1e-3
    colony.pheromone[reversed_arc] = 1
    assert colony.trace_ant_path()[0] == reversed_arc
    colony.pheromone = np.ones((20, 20))
    assert colony.trace_ant_path()[0] == first_arc


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_invalid_pheromone_raises_input_error(cases, value):
    colony = repro.AntColony(cases)
    colony.pheromone[0, 1] = value
    with pytest.raises(repro.InputError, match="pheromone must be from 0"):
        colony.send_ants()


@pytest.mark.parametrize("graph", [repro.Graph(20, [(0, 1), (1, 0)]), repro.Graph(3), None])
def test_illegal_graph_raises_input_error(cases, graph):
    ants = repro.AntColony(cases)
    with pytest.raises(repro.InputError, match="the graph"):
        ants.update_best_graph(graph)
    with pytest.raises(repro.InputError, match="the graph"):
        ants.run_local_searches([graph])
    with pytest.raises(repro.InputError, match="the result of move"):
        repro.BeeColony(cases).send_employed(lambda *_: graph)


def test_custom_move_is_kept_only_if_it_improves_source(cases):
    colony = repro.BeeColony(cases)
    candidate = colony.sources[colony.scores.argsort()[10]]
    candidate_score = colony.scorer.total(candidate)
    previous_scores = colony.scores.copy()
    colony.send_employed(lambda *_: candidate)
    assert colony.scores == pytest.approx(np.maximum(previous_scores, candidate_score))
    assert colony.scores == pytest.approx(colony.scorer.score_population(colony.sources))
    assert colony.trials.tolist() == (previous_scores >= candidate_score).tolist()


def test_settings_of_another_learner_raise_input_error(cases):
    with pytest.raises(repro.InputError, match=r"settings must be repro\.AcoB"):
        repro.AntColony(cases, repro.Mmabc())


@pytest.mark.parametrize("symmetry", ["intersection", "union"])
def test_learn_skeleton_names_edges_of_bees_skeleton(cases, symmetry):
    colony = repro.BeeColony(cases, repro.Mmabc(alpha=0.01, symmetry=symmetry))
    skeleton = repro.learn_skeleton(cases, alpha=0.01, symmetry=symmetry)
    expected = [
        (colony.nodes[first], colony.nodes[second]) for first, second in colony.skeleton.arcs
    ]
    assert skeleton == repro.CPDAG(colony.nodes, (), tuple(expected))
    assert 2 * len(skeleton.edges) == len(expected)
