"""The paragraphs of a printed result."""

from collections.abc import Mapping, Sequence
from math import isfinite

import numpy as np

from repro._support.notices import format_count, format_names
from repro._support.parameters import format_parameter
from repro.learners.base import Proof
from repro.learners.problem import RemovedLink
from repro.model.arcs import Arc
from repro.model.cases import MISSING_CODE, Cases
from repro.model.cpdag import CPDAG
from repro.model.dag import DAG
from repro.scoring.scores import SCORES

PROOF_RESTRICTION = (
    "This holds among the graphs whose links the check against the unbinned values permitted."
)

INCONSISTENT_DIRECTIONS = (
    "No DAG has exactly these directed and undecided links. The score and the model are those of "
    "a DAG that keeps the directed ones."
)

UNPROVEN_WITH_MISSING_VALUES = (
    "Not proven optimal: with missing values, the search is exact only on imputed cases."
)
_MAX_LABEL_WIDTH = 60
_MAX_LISTED_LINKS = 8
_SCREENING_ROW_COUNT = 1000


def describe_search(
    learner_name: str, score_name: str, score: float, dag: DAG, row_count: int
) -> str:
    """Return the first line: the learner, the size of the problem and the score."""
    return (
        f"{learner_name} found {format_count(len(dag.arcs), 'arc')} among "
        f"{format_count(len(dag.nodes), 'variable')} in {format_count(row_count, 'row')}; "
        f"{SCORES[score_name].label} {score:,.2f}"
    )


def describe_early_stop(stopped: str, has_explicit_cpdag: bool = False) -> str:
    """Return the line for a search whose `Result.stopped` is set."""
    cause = "Interrupted" if stopped == "interrupted" else f"{stopped.capitalize()} reached"
    if has_explicit_cpdag:
        return f"{cause}: this is the latest graph, which may have links that more tests remove."
    return f"{cause}: this is the best graph so far."


def describe_proof(proof: Proof, score: float, variable_count: int, is_constrained: bool) -> str:
    """Return what `proof` shows about a graph with `score`, and for which graphs it holds."""
    search_space = "graph"
    if proof.max_parents < variable_count - 1:
        search_space += f" with at most {format_count(proof.max_parents, 'parent')} a variable"
    if is_constrained:
        search_space += " that satisfies the constraints"
    if proof.proven:
        return f"Proven ({proof.method}): no {search_space} scores higher."
    if not isfinite(proof.upper_bound):
        return "Not proven optimal, and no upper bound is known."
    return (
        f"Not proven optimal. No {search_space} scores above {proof.upper_bound:,.2f}, "
        f"which is {proof.upper_bound - score:,.2f} higher."
    )


def describe_removed_links(links: Sequence[RemovedLink]) -> str:
    """Return the notice on the links that came only from coarse bins."""
    labels = [f"{link.pair[0]!r} -- {link.pair[1]!r}" for link in links[:_MAX_LISTED_LINKS]]
    listing = ", ".join(labels)
    if len(links) > _MAX_LISTED_LINKS:
        listing += f" and {len(links) - _MAX_LISTED_LINKS:,} more"
    binned_nodes = dict.fromkeys(node for link in links for node in link.binned_nodes)
    return (
        f"removed {format_count(len(links), 'link')} that the unbinned values of "
        f"{format_names(binned_nodes)} explain: {listing}"
    )


def describe_graph(cpdag: CPDAG, fractions: Mapping[Arc, list[float]] | None = None) -> list[str]:
    """Return a paragraph each for the arcs, the undirected edges and the isolated nodes, if any.

    `fractions` has the values to print as percentages beside each arc and edge.
    """
    labels = {arc: f"{arc[0]} -> {arc[1]}" for arc in cpdag.arcs}
    labels |= {edge: f"{edge[0]} -- {edge[1]}" for edge in cpdag.edges}
    if fractions:
        width = min(max(map(len, labels.values())), _MAX_LABEL_WIDTH)
        for link, label in labels.items():
            percentages = [f"{fraction:4.0%}" for fraction in fractions[link]]
            labels[link] = "  ".join([label.ljust(width), *percentages])

    sections = {
        "Directed (by the data or your constraints; no proof of a cause):": cpdag.arcs,
        "Undecided (the data cannot tell the direction):": cpdag.edges,
    }
    paragraphs = [
        "\n  ".join([heading, *(labels[link] for link in links)])
        for heading, links in sections.items()
        if links
    ]
    linked_nodes = {node for link in labels for node in link}
    isolated_names = [str(node) for node in cpdag.nodes if node not in linked_nodes]
    if isolated_names:
        paragraphs.append(f"Linked to nothing: {', '.join(isolated_names)}")
    return paragraphs


def describe_duplicate_columns(dag: DAG, cases: Cases) -> list[str]:
    """Return a paragraph on adjacent variables that differ only in their state names, if any."""
    columns = dict(zip(cases.nodes, cases.codes, strict=True))
    pairs = [
        f"{parent} and {child}"
        for parent, child in dag.arcs
        if _is_duplicate(columns[parent], columns[child])
    ]
    if not pairs:
        return []
    return [
        "Duplicate columns, which split their links between them "
        f"(exclude one with {format_parameter('drop')}): {'; '.join(pairs)}"
    ]


def _is_duplicate(first: np.ndarray, second: np.ndarray) -> bool:
    """Test a prefix of the columns first, which rejects almost all pairs quickly."""
    prefix = slice(_SCREENING_ROW_COUNT)
    return _is_bijection(first[prefix], second[prefix]) and _is_bijection(first, second)


def _is_bijection(first: np.ndarray, second: np.ndarray) -> bool:
    """Return whether each of two uint16 columns determines the other, where both are observed."""
    is_observed = np.maximum(first, second) != MISSING_CODE
    pairs = np.unique((first.astype(np.int32) << 16 | second)[is_observed])
    return len(pairs) == len(np.unique(pairs >> 16)) == len(np.unique(pairs & 0xFFFF))
