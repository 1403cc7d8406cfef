"""Estimation of a network's conditional probability tables from cases."""

from typing import Literal, get_args

import numpy as np

from repro._support.errors import build_unknown_name_error
from repro._support.parameters import format_parameter
from repro._support.validation import check_range
from repro.model.arcs import index_nodes
from repro.model.cases import Cases
from repro.model.dag import DAG
from repro.model.network import DiscreteNetwork, check_table_size
from repro.scoring.counting.dense_tables import count_family_table

EstimationMethod = Literal["bayes", "mle"]


def estimate_parameters(
    cases: Cases, dag: DAG, method: EstimationMethod = "bayes", ess: float = 1.0, seed: int = 0
) -> DiscreteNetwork:
    """Return the network on `dag` with probabilities estimated from `cases`.

    Parameters
    ----------
    cases : Cases
        If values are missing, the counts are those that EM expects. Variables that `dag` lacks
        are ignored.
    dag : DAG
        The structure.
    method : {"bayes", "mle"}, default "bayes"
        The posterior mean under a BDeu prior, or the maximum likelihood estimate.
    ess : float, default 1.0
        The equivalent sample size of that prior.
    seed : int, default 0
        The seed of any random draws in EM.

    Returns
    -------
    DiscreteNetwork

    Raises
    ------
    InputError
        If an argument is invalid, `cases` lacks a node of `dag`, or a table would be too large.
    """
    methods = get_args(EstimationMethod)
    if method not in methods:
        raise build_unknown_name_error(format_parameter("method"), method, methods)
    check_range("ess", ess, 1e-6, 1e6)
    node_indexes = index_nodes(cases.nodes)
    for node in dag.nodes:
        if node not in node_indexes:
            raise build_unknown_name_error("column", node, node_indexes)

    states = {node: cases.states[node_indexes[node]] for node in dag.nodes}
    families = {node: (*parents, node) for node, parents in dag.parents.items()}
    shapes = {node: [len(states[member]) for member in families[node]] for node in dag.nodes}
    for node, shape in shapes.items():
        check_table_size(node, shape)

    prior_count = float(ess) if method == "bayes" else 0.0
    variables = np.array([node_indexes[node] for node in dag.nodes])
    expected_counts = {}
    if not set(cases.incomplete_variables).isdisjoint(variables):
        subset = cases.select_subset(variables)
        from repro.inference.em import run_em  # Slow to import, and complete cases need none.

        expected_counts = run_em(subset, dag, prior_count, seed, exclude_skipped=True).counts

    codes = np.ascontiguousarray(cases.codes)
    tables = {}
    for node, family in families.items():
        if expected_counts:
            counts = expected_counts[node]
        else:
            family_variables = [node_indexes[member] for member in family]
            counts = count_family_table(codes, family_variables, shapes[node])
        counts += prior_count / counts.size
        tables[node] = _normalize_counts(counts)
    return DiscreteNetwork(dag, states, tables)


def _normalize_counts(counts: np.ndarray) -> np.ndarray:
    """Scale `counts` to sum to 1 along the last axis. A row of zeros becomes uniform."""
    totals = counts.sum(axis=-1, keepdims=True)
    uniform = np.full(counts.shape, 1 / counts.shape[-1])
    return np.divide(counts, totals, out=uniform, where=totals > 0)
