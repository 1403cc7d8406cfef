"""What the order search does with whole graphs: sort, partition and recombine them."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from repro.jit.reachability import has_path
from repro.learners.parent_sets.enumeration import list_members
from repro.scoring.scores import SCORE_TOLERANCE


class ScoredGraph(NamedTuple):
    """A graph's parent bitsets, of shape (variable_count, word_count), and its family scores."""

    parents: np.ndarray
    scores: np.ndarray


def draw_topological_order(graph: ScoredGraph, rng: np.random.Generator) -> np.ndarray:
    """Return the variables in a random order in which parents precede their children."""
    variable_count = len(graph.scores)
    children, parents = list_members(graph.parents)
    child_lists = _build_adjacency_lists(variable_count, parents, children)
    parent_counts = np.bincount(children, minlength=variable_count).tolist()
    ready = [variable for variable, count in enumerate(parent_counts) if count == 0]
    order = []
    for fraction in rng.random(variable_count).tolist():
        order.append(ready.pop(int(fraction * len(ready))))
        for child in child_lists[order[-1]]:
            parent_counts[child] -= 1
            if parent_counts[child] == 0:
                ready.append(child)
    return np.array(order)


def draw_regions(
    graph: ScoredGraph, region_count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Partition the variables at random into equal parts that tend to be connected in `graph`."""
    variable_count = len(graph.scores)
    if region_count == 1:
        return [np.arange(variable_count)]
    children, parents = rng.permutation(np.stack(list_members(graph.parents)), axis=1)
    roots = rng.permutation(variable_count).tolist()
    components = _iterate_components(variable_count, children, parents, roots)
    return np.array_split(np.concatenate(list(components)), region_count)


def recombine_graphs(base: ScoredGraph, donors: Iterable[ScoredGraph]) -> ScoredGraph:
    """Return `base` with those of the donors' changes that raise its score and keep it acyclic.

    A connected set of the variables whose parents a donor has changed is adopted as a whole.
    """
    result = ScoredGraph(base.parents.copy(), base.scores.copy())
    for donor in donors:
        changed = np.flatnonzero((donor.parents != base.parents).any(axis=1))
        gains = donor.scores[changed] - result.scores[changed]
        roots = np.flatnonzero(gains > SCORE_TOLERANCE).tolist()
        if not roots:
            continue
        children, parents = list_members(donor.parents[changed] ^ base.parents[changed])
        is_link = np.isin(parents, changed, kind="table")
        parent_slots = changed.searchsorted(parents[is_link])
        for part in _iterate_components(len(changed), children[is_link], parent_slots, roots):
            _adopt_families(result, donor, changed[part])
        # A part that gains may be acyclic only together with one that loses.
        _adopt_families(result, donor, changed)
    return result


def _adopt_families(graph: ScoredGraph, donor: ScoredGraph, variables: np.ndarray) -> None:
    """Copy the families of `variables` into `graph`, if that gains and creates no cycle."""
    if math.fsum(donor.scores[variables] - graph.scores[variables]) <= SCORE_TOLERANCE:
        return
    previous_parents = graph.parents[variables]
    graph.parents[variables] = donor.parents[variables]
    # A cycle would pass through a variable that has a new parent.
    has_new_parent = (graph.parents[variables] & ~previous_parents).any(axis=1)
    scratch = np.empty((2, graph.parents.shape[1]), dtype=np.int64)
    for variable in variables[has_new_parent].tolist():
        if has_path(graph.parents, variable, variable, scratch):
            graph.parents[variables] = previous_parents
            return
    graph.scores[variables] = donor.scores[variables]


def _build_adjacency_lists(
    node_count: int, sources: np.ndarray, targets: np.ndarray
) -> list[list[int]]:
    adjacency_lists: list[list[int]] = [[] for _ in range(node_count)]
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        adjacency_lists[source].append(target)
    return adjacency_lists


def _iterate_components(
    node_count: int, first_ends: np.ndarray, second_ends: np.ndarray, roots: Iterable[int]
) -> Iterator[list[int]]:
    """Yield the connected components that contain `roots`, each in depth-first order."""
    neighbor_lists = _build_adjacency_lists(
        node_count, np.append(first_ends, second_ends), np.append(second_ends, first_ends)
    )
    is_visited = [False] * node_count
    for root in roots:
        component = []
        stack = [root]
        while stack:
            node = stack.pop()
            if not is_visited[node]:
                is_visited[node] = True
                component.append(node)
                stack += neighbor_lists[node]
        if component:
            yield component
