"""Sorting, partitioning and recombining graphs."""

import numpy as np
import pytest

from repro.learners.ordering.graphs import (
    ScoredGraph,
    draw_regions,
    draw_topological_order,
    recombine_graphs,
)
from repro.model.graph import Graph


def create_scored_graph(arcs, scores):
    return ScoredGraph(Graph(len(scores), arcs).bits, np.array(scores, dtype=float))


def list_arcs(graph):
    return sorted(Graph.from_bits(graph.parents).arcs)


@pytest.mark.parametrize("seed", range(3))
def test_order_is_topological_and_regions_are_a_partition(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(150)
    arcs = labels[np.argwhere(np.triu(rng.random((150, 150)) < 0.01 * seed, 1))].tolist()
    graph = create_scored_graph(arcs, [0] * 150)

    order = draw_topological_order(graph, rng).tolist()
    regions = draw_regions(graph, 6, rng)

    assert sorted(order) == list(range(150))
    assert all(order.index(parent) < order.index(child) for parent, child in arcs)
    assert [len(region) for region in regions] == [25] * 6
    assert sorted(np.concatenate(regions)) == list(range(150))


def test_recombination_adopts_only_the_parts_that_gain():
    base = create_scored_graph([(0, 1), (2, 3)], [0, 0, 0, 0])
    donor = create_scored_graph([(1, 0), (3, 2)], [3, -2, 1, -9])
    result = recombine_graphs(base, [donor])
    assert list_arcs(result) == [(1, 0), (2, 3)]
    assert result.scores.tolist() == [3, -2, 0, 0]
    assert list_arcs(base) == [(0, 1), (2, 3)]


def test_recombination_rejects_a_cycle_between_donors():
    base = create_scored_graph([], [0, 0])
    donors = [create_scored_graph([(0, 1)], [0, 1]), create_scored_graph([(1, 0)], [1, 0])]
    assert list_arcs(recombine_graphs(base, donors)) == [(0, 1)]


def test_recombination_adopts_a_loss_that_makes_a_larger_gain_acyclic():
    base = create_scored_graph([(0, 1), (1, 2), (2, 3)], [0, 0, 0, 0])
    donor = create_scored_graph([(0, 1), (2, 3), (3, 0)], [5, 0, -1, 0])
    assert list_arcs(recombine_graphs(base, [donor])) == list_arcs(donor)
