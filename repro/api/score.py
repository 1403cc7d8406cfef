"""`repro.score`."""

from collections.abc import Iterable
from typing import Unpack

from repro.api.docstrings import append_table_option_docs
from repro.inference.observed_score import compute_observed_score
from repro.model.arcs import Arc
from repro.model.cases import Cases
from repro.model.dag import DAG
from repro.model.graph import convert_to_graph
from repro.preprocessing.fit_encoding import fit_encoding
from repro.preprocessing.frames import Table
from repro.preprocessing.options import TableOptions
from repro.scoring.scores import Score, resolve_score


@append_table_option_docs
def score(
    cases: Table | Cases,
    dag: DAG | Iterable[Arc],
    score: str | Score = "hierarchical",
    **table: Unpack[TableOptions],
) -> float:
    """Compute the score of a graph on a table of cases.

    With missing values it is the score of the observed values: their log-likelihood, maximized by
    EM, minus the score's penalty. ``Result.score`` is the same quantity.

    Parameters
    ----------
    cases : DataFrame
        One row for each case. Every column is scored, including those that have no arc.
    dag : DAG or iterable of (parent, child)
        The graph, or its arcs.
    score : {"hierarchical", "bic", "qnml", "bdeu", "k2"} or score object, default "hierarchical"
        The score to compute. ``repro.BDeu(ess=10)`` sets an equivalent sample size.
    **table
        The table options, such as `bins`, `drop` and `missing`. ``help(repro.score)`` lists them.

    Returns
    -------
    float
        A natural logarithm. Higher is better.

    Raises
    ------
    InputError
        If the table or an argument is invalid, or the arcs name an unknown column or form a cycle.

    Examples
    --------
    >>> import repro
    >>> network = repro.load_network("asia")
    >>> cases = network.sample(1000)
    >>> repro.score(cases, network.dag) > repro.score(cases, [("smoke", "lung")])
    True
    """
    encoded_cases, encoding = fit_encoding(cases, **table)
    graph = convert_to_graph(dag, encoded_cases.nodes)
    return compute_observed_score(encoded_cases, graph, resolve_score(score), encoding.fill_seed)
